/* What a table of levels does not show: why a name or a capacity is missing, and what to do. */
#include "findings.h"

#include "analysis/clock_change.h"
#include "base/alloc.h"
#include "base/units.h"
#include "levels_summary.h"

#include <stdlib.h>

static struct phrase latency_text(const struct curve *curve, double latency)
{
    return phrase_of("%.*f %s", latency < 100 ? 1 : 0, latency,
                     isnan(curve->points->latency_cycles) ? "ns" : "cycles");
}

static struct size_text size_at(const struct curve *curve, size_t point)
{
    return units_size(curve->points[point].ws_bytes);
}

static void note_edge(struct result *result, const struct curve *curve, const struct level *level,
                      const char *name)
{
    if (level->edge_doubt == EDGE_IN_GAP && isnan(level->fits_bytes))
        result_say(result,
                   "The largest set that fits %s is between %s and %s; measure sizes in between.",
                   name, size_at(curve, level->last).text, size_at(curve, level->last + 1).text);
    else if (level->edge_doubt == EDGE_IN_GAP)
        result_say(result, "%s has no half-way size: there are too few sizes between %s and %s.",
                   name, size_at(curve, level->last).text, size_at(curve, level[1].first).text);
    else if (level->edge_doubt == EDGE_LONG_CLIMB)
        result_say(result,
                   "%s has no half-way size: latency climbs all the way from %s to %s, so there "
                   "may be a level in between that this curve does not resolve.",
                   name, size_at(curve, level->last).text, size_at(curve, level[1].first).text);
}

static void note_end_rise(struct result *result, const struct read_curve *read, const char *name)
{
    const struct curve *curve = &read->curve;
    const struct level *level = &read->levels.level[read->levels.count - 1];
    result_say(
        result, "Past %s, latency rises by %.0f%% over %s, to %s at %s, where the range ends.",
        size_at(curve, level->last).text,
        100 * (read->levels.end_latency / level_latency(level) - 1), name,
        latency_text(curve, read->levels.end_latency).text, size_at(curve, curve->count - 1).text);
}

void levels_summary_note_edges(struct result *result, const struct setup *setup)
{
    size_t shown = setup_is_side_by_side(setup) ? 1 : setup->count;
    for (size_t at = 0; at < shown; at++) {
        const struct read_curve *read = setup->curve[at];
        for (size_t i = 0; i < read->levels.count; i++) {
            struct phrase name = phrase_of("%s", read->levels.level[i].name);
            if (shown > 1 && *read->curve.mode)
                TEXT_APPEND(name.text, " of %s", read->curve.mode);
            note_edge(result, &read->curve, &read->levels.level[i], name.text);
            if (i + 1 == read->levels.count && read->levels.end_latency > 0)
                note_end_rise(result, read, name.text);
        }
    }
}

static void say_notes(struct result *result, const char *const *notes, size_t count,
                      unsigned wanted)
{
    for (size_t i = 0; i < count; i++)
        if (notes[i] && wanted & 1U << i)
            result_say(result, "%s", notes[i]);
}

void levels_summary_note_names(struct result *result, const struct curves *curves)
{
    static const char *const of_kinds[] = {
        [LEVEL_MIXED] =
            "L2-mixed is no cache: it is a mix of hits in the far L2 partition and misses.",
        [LEVEL_SLOWER] =
            "DRAM-slow is a further step within DRAM, usually from address translation.",
        [LEVEL_UNNAMED] = ("With --evict or a sequential chain, a plateau need not be one level of "
                           "the hierarchy, so it is named after the setting."),
    };
    static const char *const of_doubts[] = {
        [NAME_STARTS_LATE] = "The range starts too late to tell which level \"plateau\" is; sweep "
                             "from 1K to four times the last cache.",
        [NAME_ENDS_EARLY] = "The range ends too early to tell what a level named \"beyond\" is; "
                            "sweep to four times the last cache.",
        [NAME_AMBIGUOUS] = "A level named \"beyond\" has slower sizes behind it, but the curve "
                           "does not tell whether a cache or address translation ends there.",
        [NAME_IN_ZOOM] =
            "The range shows so little of the level named \"plateau\" or \"beyond\" that it "
            "may be only a stair within an edge; a wider range tells.",
    };
    unsigned kinds = 0, doubts = 0;
    bool hides_capacity = false;
    for (const struct read_curve *read = curves->curve; read < curves->curve + curves->count;
         read++) {
        for (size_t i = 0; i < read->levels.count; i++) {
            kinds |= 1U << read->levels.level[i].kind;
            doubts |= 1U << read->levels.level[i].name_doubt;
        }
        hides_capacity |= read->levels.count > 1 && !read->curve.shows_capacity;
    }
    say_notes(result, of_kinds, COUNT_OF(of_kinds), kinds);
    say_notes(result, of_doubts, COUNT_OF(of_doubts), doubts);
    if (hides_capacity)
        result_say(result,
                   "Capacities need a random chain with one node per line, and no --evict.");
}

struct phrase levels_summary_why_none(const struct read_curve *read)
{
    const struct curve *curve = &read->curve;
    if (curve->count == 0)
        return phrase_of("every row is disturbed; measure again on an idle device");
    if (read->levels.sizes < LEVELS_MIN_SIZES)
        return phrase_of("it has %zu distinct size%s, and levels need %d; sweep a range such as "
                         "--ws 4K:256M",
                         read->levels.sizes, read->levels.sizes == 1 ? "" : "s", LEVELS_MIN_SIZES);
    size_t last = curve->count - 1;
    return phrase_of("latency goes from %s at %s to %s at %s, with neither a long plateau nor a "
                     "clear edge; sweep a wider range",
                     latency_text(curve, curve_latency(curve->points)).text, size_at(curve, 0).text,
                     latency_text(curve, curve_latency(&curve->points[last])).text,
                     size_at(curve, last).text);
}

static void warn_of_disagreement(struct result *result, const struct read_curve *read)
{
    const struct disagreement *found = &read->levels.disagreement;
    result_warn(result,
                "repeats of a size disagree at %zu of %zu sizes, such as %s and %s at %s, so no "
                "level is given there; if the rows are of several curves, tell them apart by a "
                "mode or run_id column, or by files",
                found->sizes, read->levels.sizes, latency_text(&read->curve, found->low).text,
                latency_text(&read->curve, found->high).text, units_size(found->ws_bytes).text);
}

/* No processor finishes a dependent load within a cycle, nor within 0.4 ns. */
static bool is_too_fast(const struct level *level)
{
    return level->latency_cycles < 1 || level->latency_ns < 0.4;
}

static void warn_of_curves(struct result *result, const struct curves *curves)
{
    const struct read_curve *mixed = NULL, *relative = NULL;
    for (const struct read_curve *read = curves->curve + curves->count; read-- > curves->curve;) {
        mixed = read->levels.disagreement.sizes > 0 ? read : mixed;
        relative = read->levels.count > 0 && is_too_fast(read->levels.level) ? read : relative;
    }
    if (mixed)
        warn_of_disagreement(result, mixed);
    if (relative)
        result_warn(result,
                    "a level of %s is faster than any dependent load; check the unit, and that "
                    "the latencies are absolute, with nothing subtracted",
                    latency_text(&relative->curve, level_latency(relative->levels.level)).text);
}

void levels_summary_warn_of_clock(struct result *result, const struct curves *curves)
{
    struct clock_range *ranges = alloc_array(curves->setup_count, sizeof *ranges);
    for (size_t i = 0; ranges && i < curves->count; i++)
        clock_range_add(&ranges[curves->curve[i].setup], &curves->curve[i].curve);
    for (size_t i = 0; ranges && i < curves->setup_count; i++) {
        if (!clock_range_is_wide(ranges[i]))
            continue;
        result_warn(result,
                    "the clock went %s during a run, so each level is given at the fastest clock "
                    "that it had; lock the clock and measure again",
                    clock_range_course(ranges[i]).text);
        break;
    }
    free(ranges);
}

void levels_summary_warn(struct result *result, const struct curves *curves)
{
    size_t disturbed = 0;
    size_t incomplete = 0;
    size_t noisy = 0;
    size_t total = 0;
    for (size_t i = 0; i < curves->count; i++) {
        const struct read_curve *read = &curves->curve[i];
        disturbed += read->disturbed_rows;
        incomplete += read->incomplete_rows;
        noisy += read->noisy_rows;
        total += read->curve.count + read->disturbed_rows + read->incomplete_rows;
    }
    if (disturbed > 0)
        result_warn(result,
                    "left out as disturbed: %zu of %zu rows; measure again on an idle device",
                    disturbed, total);
    if (incomplete > 0)
        result_warn(result, "left out for an empty latency or clock cell: %zu of %zu rows",
                    incomplete, total);
    if (noisy > 0)
        result_warn(result, "kept, though noisy or drifted: %zu of %zu rows", noisy, total);
    warn_of_curves(result, curves);
}
