/* The figures of the sweeps: each level's latency and capacity, and the cost of bypassing L1. */
#include "figures.h"

#include "analysis/mode_difference.h"
#include "base/alloc.h"
#include "base/stats.h"
#include "results/curves.h"

#include <stdlib.h>
#include <string.h>

struct report_sweep {
    struct headlines *headlines;
    const struct page_section *section;
    const struct table *rows;
    const struct read_curve *read;
};

/* Over a tenth of disturbed rows leaves too much of a curve unseen. */
static bool is_curve_disturbed(const struct read_curve *read)
{
    return 10 * read->disturbed_rows > read->disturbed_rows + read->curve.count;
}

static bool is_named(const struct level *level)
{
    return level->kind != LEVEL_UNSURE && level->kind != LEVEL_UNNAMED;
}

static bool is_main(const struct report_sweep *sweep)
{
    return sweep->section == &sweep->headlines->page->section[1];
}

/* A level is noisy if most rows of its plateau are, or most rows of the whole curve. */
static enum trust trust_of(const struct report_sweep *sweep, const struct level *level)
{
    const struct read_curve *read = sweep->read;
    size_t noisy = 0;
    for (size_t i = level->first; i <= level->last; i++)
        noisy += row_trust(sweep->rows, read->curve.points[i].row) == TRUST_NOISY;
    return 2 * noisy > level->last - level->first + 1 || 2 * read->noisy_rows > read->curve.count
               ? TRUST_NOISY
               : TRUST_OK;
}

/* The sizes of a plateau share addresses, so their errors do not average out: the interval is no
 * narrower than that of a typical row. */
static struct reading latency_of(const struct report_sweep *sweep, const struct level *level,
                                 const char *column, double value)
{
    size_t count = level->last - level->first + 1;
    double *own_pct = alloc_array(count, sizeof *own_pct);
    struct stats scatter = {0};
    for (size_t i = 0; own_pct && i < count; i++) {
        const struct curve_point *point = &sweep->read->curve.points[level->first + i];
        own_pct[i] = fmax(point->ci95_pct, 0);
        stats_add(&scatter, table_number(sweep->rows, point->row, column));
    }
    double of_a_row = own_pct ? value * stats_median(own_pct, count) / 100 : NAN;
    free(own_pct);
    return reading_within(value, fmax(stats_ci95(&scatter), of_a_row), trust_of(sweep, level));
}

/* Whether a size between the level's plateau and the next one was disturbed. The edge, or a whole
 * level, may then lie among the rows that are missing. */
static bool is_edge_disturbed(const struct report_sweep *sweep, const struct level *level)
{
    const struct read_curve *read = sweep->read;
    bool is_last = level + 1 == read->levels.level + read->levels.count;
    double from = read->curve.points[level->last].ws_bytes;
    double to = is_last ? INFINITY : read->curve.points[level[1].first].ws_bytes;
    for (size_t row = 0; read->disturbed_rows > 0 && row < sweep->rows->row_count; row++) {
        double bytes = table_number(sweep->rows, row, COL(ws_bytes));
        if (bytes > from && bytes < to && row_trust(sweep->rows, row) == TRUST_DISTURBED &&
            rows_agree(sweep->rows, row, read->setup_row, COL(memory)) &&
            rows_agree(sweep->rows, row, read->setup_row, COL(mode)))
            return true;
    }
    return false;
}

/* The interval runs from the next smaller size that was measured to the next larger one. */
static struct reading edge_at(const struct report_sweep *sweep, const struct level *level,
                              double bytes)
{
    const struct curve *curve = &sweep->read->curve;
    double low = NAN, high = NAN;
    for (size_t i = 0; i < curve->count; i++) {
        double size = curve->points[i].ws_bytes;
        low = size < bytes ? fmax(low, size) : low;
        high = size > bytes ? fmin(high, size) : high;
    }
    return reading_between(bytes, low, high,
                           is_edge_disturbed(sweep, level) ? TRUST_DISTURBED
                                                           : trust_of(sweep, level));
}

static const struct headline_level *keep_level(const struct report_sweep *sweep,
                                               const struct level *level)
{
    struct headlines *headlines = sweep->headlines;
    struct headline_level *all =
        resize_array(headlines->levels, headlines->level_count + 1, sizeof *all);
    if (!all)
        return NULL;
    headlines->levels = all;
    struct headline_level *kept = &all[headlines->level_count++];
    *kept = (struct headline_level){.section = sweep->section,
                                    .is_mixed = level->kind == LEVEL_MIXED,
                                    .is_memory =
                                        level->kind == LEVEL_MEMORY || level->kind == LEVEL_SLOWER,
                                    .reported_bytes = level->reported_bytes};
    const char *memory = sweep->read->curve.memory;
    bool is_plain = is_main(sweep) || strncmp(level->name, memory, strlen(memory)) == 0;
    TEXT_APPEND(kept->memory, "%s", memory);
    TEXT_APPEND(kept->name, "%s", level->name);
    TEXT_APPEND(kept->key, "%s%s%s", is_plain ? "" : memory, is_plain ? "" : "_", level->name);
    return kept;
}

static void add(const struct report_sweep *sweep, enum quantity quantity, struct phrase key,
                struct phrase meaning, struct reading reading)
{
    struct figures *figures = &sweep->headlines->figures;
    figures_add(figures, (struct figure){quantity, reading, .key = key.text,
                                         .meaning = figures_text(figures, "%s", meaning.text)});
}

static void add_level(const struct report_sweep *sweep, const struct level *level)
{
    const struct headline_level *kept = keep_level(sweep, level);
    if (!kept)
        return;
    struct phrase name = phrase_of(is_main(sweep)                          ? "%s"
                                   : strcmp(kept->name, kept->memory) == 0 ? "%s memory"
                                                                           : "%s, for %s memory",
                                   kept->name, kept->memory);
    const double latencies[] = {level->latency_cycles, level->latency_ns};
    for (enum quantity unit = 0; quantity_is_latency(unit); unit++) {
        const char *column = quantity_infos[unit].column;
        if (!isnan(latencies[unit]))
            add(sweep, unit, phrase_of("%s_%s", kept->key, column),
                phrase_of("Latency of %s", name.text),
                latency_of(sweep, level, column, latencies[unit]));
    }
    if (kept->is_memory)
        return;
    add(sweep, QUANTITY_BYTES, phrase_of("%s_fits_bytes", kept->key),
        phrase_of("The largest working set that keeps the latency of %s", name.text),
        edge_at(sweep, level, level->fits_bytes));
    add(sweep, QUANTITY_BYTES, phrase_of("%s_halfway_bytes", kept->key),
        phrase_of("Where latency is half-way to the level after %s", name.text),
        edge_at(sweep, level, level->halfway_bytes));
}

static void add_bypass(const struct report_sweep *sweep, const struct read_curve *cg)
{
    const struct levels *levels = &sweep->read->levels;
    struct differences differences;
    mode_difference_find(&sweep->read->curve, levels, &cg->curve, &differences);
    for (const struct level *level = levels->level; level < levels->level + levels->count;
         level++) {
        struct reading cost = reading_of(NAN, TRUST_INCONCLUSIVE);
        for (const struct difference *at = differences.at; at < differences.at + differences.count;
             at++)
            if (strcmp(at->level, level->name) == 0 && at->verdict != VERDICT_INCONCLUSIVE)
                cost = reading_within(at->cycles, level->latency_cycles * at->ci95_pct / 100,
                                      TRUST_OK);
        if (is_curve_disturbed(cg))
            cost.trust = TRUST_DISTURBED;
        if (is_named(level))
            add(sweep, QUANTITY_CYCLES, phrase_of("%s_bypass_cost_cycles", level->name),
                phrase_of("What bypassing L1 adds to a load from %s: cg less ca", level->name),
                cost);
    }
}

static void add_setup(struct report_sweep *sweep, const struct curves *curves, size_t setup)
{
    /* The base mode speaks for the setup even if disturbed rows have cost it levels: cg, which
     * has no L1, must not stand in for it. */
    sweep->read = NULL;
    for (const struct read_curve *read = curves->curve; read < curves->curve + curves->count;
         read++)
        if (read->setup == setup && (!sweep->read || strcmp(read->curve.mode, "ca") == 0))
            sweep->read = read;
    if (!sweep->read)
        return;
    const struct curve *curve = &sweep->read->curve;
    if (is_curve_disturbed(sweep->read)) {
        figures_withhold(
            sweep->headlines, sweep->section,
            phrase_of(is_main(sweep) ? "the levels" : "the levels of %s memory", curve->memory)
                .text);
        return;
    }
    for (size_t i = 0; i < sweep->read->levels.count; i++)
        if (is_named(&sweep->read->levels.level[i]))
            add_level(sweep, &sweep->read->levels.level[i]);
    for (const struct read_curve *read = curves->curve; read < curves->curve + curves->count;
         read++)
        if (read->setup == setup && !strcmp(curve->mode, "ca") && !strcmp(read->curve.mode, "cg"))
            add_bypass(sweep, read);
}

void figures_of_levels(struct headlines *headlines, const struct page_section *section)
{
    struct report_sweep sweep = {headlines, section, &section->result.rows, NULL};
    struct curves curves = {0};
    if (curves_from_rows(sweep.rows, &curves))
        for (size_t setup = 0; setup < curves.setup_count; setup++)
            add_setup(&sweep, &curves, setup);
    curves_free(&curves);
}

void headlines_put_levels(const struct headlines *headlines, const struct page_section *section,
                          struct table *table)
{
    static const char *const latencies[] = {COL(latency_cycles), COL(latency_ns)};
    static const char *const sizes[] = {COL(fits_bytes), COL(halfway_bytes)};
    for (size_t i = 0; i < headlines->level_count; i++) {
        const struct headline_level *level = &headlines->levels[i];
        if ((section && level->section != section) || !table_add_row(table))
            continue;
        table_put_text(table, COL(memory), level->memory);
        table_put_text(table, COL(level), level->name);
        for (size_t c = 0; c < COUNT_OF(latencies); c++)
            table_put_real(
                table, latencies[c],
                figures_get(&headlines->figures, "%s_%s", level->key, latencies[c]).value, 1);
        for (size_t c = 0; c < COUNT_OF(sizes); c++)
            table_put(table, sizes[c],
                      figures_get(&headlines->figures, "%s_%s", level->key, sizes[c]).value);
        table_put(table, COL(reported_bytes), level->reported_bytes);
    }
}
