#include "addresses.h"

#include "experiments/homes/homes.h"

#include <inttypes.h>
#include <math.h>

static bool has_two_homes(const struct homes *homes)
{
    return homes->verdict == HOMES_RULE || homes->verdict == HOMES_NO_RULE;
}

static struct size_text size_of(const struct homes *homes, size_t lines)
{
    return units_size((double)(lines * homes->times.line_bytes));
}

static uint64_t address_mask(const struct homes *homes)
{
    return homes->rule.mask * homes->times.line_bytes;
}

/* Rounded down, so that a few wrong lines never read as 100. */
static double predicted_pct(const struct home_rule *rule)
{
    return floor(1e4 * (double)rule->predicted_lines / (double)rule->checked_lines) / 100;
}

static void put_conclusion(struct table *table, const struct homes *homes)
{
    static const char *const words[] = {"rule", "no rule", "one partition"};
    const struct home_rule *rule = &homes->rule;
    double line_bytes = has_two_homes(homes) ? (double)homes->times.line_bytes : NAN;
    table_put_text(table, COL(verdict),
                   homes->verdict < COUNT_OF(words) ? words[homes->verdict] : "inconclusive");
    table_put(table, COL(grain_bytes), (double)rule->grain_lines * line_bytes);
    table_put_text(table, COL(address_mask),
                   rule->fits ? phrase_of("0x%" PRIx64, address_mask(homes)).text : NULL);
    table_put(table, COL(page_bytes), rule->fits ? (double)rule->block_lines * line_bytes : NAN);
    table_put(table, COL(predicted_pct), has_two_homes(homes) ? predicted_pct(rule) : NAN);
}

static void put_sides(struct table *rows, const struct homes *homes, const struct home_run *lines)
{
    bool is_known = lines->side != HOME_UNKNOWN;
    int near = lines->side == 1, far = !near;
    bool has_far = is_known && homes->times.sm_count == 2;
    table_put(rows, COL(near_sm), is_known ? (double)homes->times.sms[near] : NAN);
    table_put(rows, COL(far_sm), has_far ? (double)homes->times.sms[far] : NAN);
    table_put(rows, COL(near_cycles), is_known ? lines->points[near].latency_cycles : NAN);
    table_put(rows, COL(far_cycles), has_far ? lines->points[far].latency_cycles : NAN);
    table_put(rows, COL(near_ci95_pct), is_known ? lines->points[near].ci95_pct : NAN);
    table_put(rows, COL(far_ci95_pct), has_far ? lines->points[far].ci95_pct : NAN);
}

static bool add_row(const struct device_run *run, const struct homes *homes,
                    const struct home_run *lines)
{
    const struct atomic_times *times = &homes->times;
    struct table *rows = rows_add(run);
    table_put(rows, COL(offset_bytes), (double)atomic_times_offset_bytes(times, lines->first_line));
    table_put(rows, COL(lines), (double)lines->lines);
    table_put(rows, COL(partition),
              lines->side == HOME_UNKNOWN ? NAN : (double)homes->partitions[lines->side]);
    rows_put_point(run, &lines->points[0]);
    put_sides(rows, homes, lines);
    table_put_text(rows, COL(role), lines->first_line < times->page_lines ? "fit" : "check");
    table_put(rows, COL(predicted_lines), homes->rule.fits ? (double)lines->predicted_lines : NAN);
    put_conclusion(rows, homes);
    table_put_text(rows, COL(mode), mode_infos[ATOMIC_MODE].name);
    table_put(rows, COL(sm), times->sms[0]);
    table_put(rows, COL(clock_mhz), lines->points[0].clock_mhz);
    table_put_text(rows, COL(kind), MAP_ADDRESSES_KIND);
    return rows_end(run);
}

static void add_finding(const struct device_run *run, const struct homes *homes)
{
    const struct home_rule *rule = &homes->rule;
    struct table *table = result_finding(run->result, "homes", NULL);
    if (!table || !table_add_row(table))
        return;
    put_conclusion(table, homes);
    table_put(table, COL(lines), has_two_homes(homes) ? (double)rule->checked_lines : NAN);
    table_put(table, COL(predicted_lines),
              has_two_homes(homes) ? (double)rule->predicted_lines : NAN);
    table_put(table, COL(near_cycles), homes->near.count ? homes->near.mean : NAN);
    table_put(table, COL(near_ci95_pct), homes_ci95_pct(homes, &homes->near));
    table_put(table, COL(far_cycles), homes->far.count ? homes->far.mean : NAN);
    table_put(table, COL(far_ci95_pct), homes_ci95_pct(homes, &homes->far));
    rows_end_finding(run, table);
}

/* The interval is rounded up, so that it never reads as narrower than it is. */
static struct phrase latency_text(const struct homes *homes, const struct stats *cycles)
{
    return phrase_of("%.1f cycles (±%.1f%%)", cycles->mean,
                     ceil(10 * homes_ci95_pct(homes, cycles)) / 10);
}

/* "bit 12", or "bits 12, 13 and 16". */
static struct phrase bits_text(uint64_t mask)
{
    struct phrase text = phrase_of("bit%s %d", mask & (mask - 1) ? "s" : "", __builtin_ctzll(mask));
    while (mask &= mask - 1)
        phrase_add(&text, mask & (mask - 1) ? ", " : " and ", "%d", __builtin_ctzll(mask));
    return text;
}

static void say_rule(struct result *result, const struct homes *homes)
{
    const struct home_rule *rule = &homes->rule;
    result_say(
        result,
        "An atomic takes %s if its line's home is the SM's own partition of L2, and %s if it "
        "is the other. These are means from SM %d, in partition %d, and SM %d, in partition "
        "%d. Lines share their home in aligned blocks of %s.",
        latency_text(homes, &homes->near).text, latency_text(homes, &homes->far).text,
        homes->times.sms[0], homes->partitions[0], homes->times.sms[1], homes->partitions[1],
        size_of(homes, rule->grain_lines).text);
    if (!rule->fits) {
        result_say(
            result,
            "No parity of address bits gives the home, in a page of %s or a part of one. The "
            "best for one page predicts %.2f%% of the lines in %d others.",
            size_of(homes, homes->times.page_lines).text, predicted_pct(rule), ATOMIC_PAGES - 1);
        return;
    }
    result_say(result,
               "Within each aligned %s, two lines have the same home if they have the same parity "
               "of address %s (mask 0x%" PRIx64 "). Which home that is depends on the physical "
               "address, so time one line to learn it.",
               size_of(homes, rule->block_lines).text, bits_text(address_mask(homes)).text,
               address_mask(homes));
    result_say(
        result,
        "The rule was found on one page. It predicts %zu of %zu lines (%.2f%%) in %d others.",
        rule->predicted_lines, rule->checked_lines, predicted_pct(rule), ATOMIC_PAGES - 1);
}

static void say_conclusion(struct result *result, const struct homes *homes)
{
    static const char *const doubts[] = {
        [HOMES_DISTURBED] = "some lines were timed beside other work; measure when the GPU is idle",
        [HOMES_UNCLEAR_PARTITIONS] = "it is not clear whether L2 has a second partition; l2chase "
                                     "map shows for which SMs",
        [HOMES_MANY_PARTITIONS] =
            "L2 has more than two partitions, and this method tells two apart",
        [HOMES_ALIKE] = "L2 has two partitions, but the time of an atomic does not show which is "
                        "a line's home",
    };
    if (has_two_homes(homes)) {
        say_rule(result, homes);
    } else if (homes->verdict == HOMES_ONE_PARTITION) {
        result_say(result,
                   "L2 has one partition, so all lines have the same home. An atomic from SM %d "
                   "takes %s.",
                   homes->times.sms[0], latency_text(homes, &homes->near).text);
    } else {
        result_warn(result, "the homes of lines are inconclusive: %s", doubts[homes->verdict]);
        result->status = STATUS_UNTRUSTED;
    }
}

bool map_addresses_measure(const struct device_run *run)
{
    run->result->shown = "offset_bytes,lines,partition,latency_cycles,ci95_pct,status,role";
    result_progress(run->result, "lines", 0, 1);
    struct homes homes;
    bool ok = homes_find(&homes, run->context);
    struct home_run lines = {0};
    for (size_t line = 0; ok && line < homes.times.line_count; line += lines.lines) {
        lines = homes_run_from(&homes, line);
        ok = add_row(run, &homes, &lines);
    }
    if (ok) {
        rows_introduce(run);
        add_finding(run, &homes);
        say_conclusion(run->result, &homes);
    }
    homes_free(&homes);
    return ok;
}
