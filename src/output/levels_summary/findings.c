/* Turns curves into the findings `levels` and `verdict`, and their summary. */
#include "findings.h"

#include "base/alloc.h"
#include "device/modes.h"
#include "levels_summary.h"

#include <stdlib.h>

enum { MAX_SHOWN_SETUPS = 16 };

/* Copies the columns that identify a setup from one of its rows. */
static void put_setup(struct table *table, const struct table *rows, size_t row)
{
    for (size_t i = 0; i < COLUMN_IDS; i++) {
        const struct column_spec *spec = &column_specs[i];
        int column = column_describes_setup(spec) ? table_find(rows, spec->name) : -1;
        if (column >= 0)
            table_put_cell(table, &rows->columns[column], row);
    }
}

void levels_summary_put_level(struct table *table, const struct level *level, int decimals)
{
    table_put_text(table, COL(level), level->name);
    table_put_real(table, COL(latency_cycles), level->latency_cycles, decimals);
    table_put_real(table, COL(latency_ns), level->latency_ns, decimals);
    table_put(table, COL(fits_bytes), level->fits_bytes);
    table_put(table, COL(halfway_bytes), level->halfway_bytes);
    table_put(table, COL(reported_bytes), level->reported_bytes);
}

static void put_levels(struct table *table, const struct table *rows, const struct read_curve *read)
{
    for (size_t i = 0; i < read->levels.count && table_add_row(table); i++) {
        table_put_text(table, COL(mode), read->curve.mode);
        levels_summary_put_level(table, &read->levels.level[i], 2);
        put_setup(table, rows, read->setup_row);
    }
}

static void put_differences(struct table *table, const struct setup *setup, size_t other)
{
    struct differences differences = setup_differences(setup, other);
    for (size_t i = 0; i < differences.count && table_add_row(table); i++) {
        const struct difference *difference = &differences.at[i];
        table_put_text(table, COL(mode), setup->curve[other]->curve.mode);
        table_put_text(table, COL(base_mode), setup->curve[0]->curve.mode);
        table_put_text(table, COL(level), difference->level);
        table_put_text(table, COL(verdict), verdict_word(difference->verdict));
        table_put(table, COL(difference_cycles), difference->cycles);
        table_put(table, COL(difference_ns), difference->ns);
        table_put(table, COL(difference_pct), difference->pct);
        table_put_real(table, COL(ci95_pct), difference->ci95_pct, 2);
        table_put(table, COL(pairs), (double)difference->pairs);
        put_setup(table, setup->rows, setup->curve[0]->setup_row);
    }
}

static int by_setup_and_mode(const void *left, const void *right)
{
    const struct read_curve *a = *(const struct read_curve *const *)left;
    const struct read_curve *b = *(const struct read_curve *const *)right;
    if (a->setup != b->setup)
        return a->setup > b->setup ? 1 : -1;
    return curves_mode_order(&a->curve, &b->curve);
}

static void show_setup(struct result *result, const struct setup *setup,
                       const struct curves *curves)
{
    if (setup->curve[0]->levels.count == 0 && setup->count == 1)
        return;
    if (curves->setup_count > 1)
        levels_summary_show_heading(result, setup, curves);
    levels_summary_show_levels(result, setup);
    for (size_t other = 1; other < setup->count; other++)
        levels_summary_say_verdict(result, setup, other);
    levels_summary_note_edges(result, setup);
}

static bool add_setups(struct result *result, const struct table *rows, const struct curves *curves,
                       const struct read_curve *const *sorted)
{
    bool has_pairs = curves->count > curves->setup_count;
    struct table *levels = result_finding(result, "levels", NULL);
    struct table *verdict = has_pairs ? result_finding(result, "verdict", NULL) : NULL;
    if (!levels || (has_pairs && !verdict))
        return false;
    for (size_t first = 0, end = 0; first < curves->count; first = end) {
        for (; end < curves->count && sorted[end]->setup == sorted[first]->setup; end++)
            put_levels(levels, rows, sorted[end]);
        struct setup setup = {rows, sorted + first, end - first};
        for (size_t other = 1; other < setup.count; other++)
            put_differences(verdict, &setup, other);
        if (sorted[first]->setup < MAX_SHOWN_SETUPS && setup.count <= MODE_COUNT)
            show_setup(result, &setup, curves);
    }
    if (curves->setup_count > MAX_SHOWN_SETUPS && levels->row_count > 0)
        result_say(result, "These are %d of %zu runs and settings; CSV and JSON have them all.",
                   MAX_SHOWN_SETUPS, curves->setup_count);
    return true;
}

bool levels_summary_add(struct result *result, const struct table *rows,
                        const struct curves *curves)
{
    const struct read_curve **sorted = alloc_array(curves->count, sizeof(struct read_curve *));
    if (!sorted)
        return false;
    for (size_t i = 0; i < curves->count; i++)
        sorted[i] = &curves->curve[i];
    qsort(sorted, curves->count, sizeof(struct read_curve *), by_setup_and_mode);
    bool is_done = add_setups(result, rows, curves, sorted);
    free(sorted);
    levels_summary_note_names(result, curves);
    levels_summary_warn_of_clock(result, curves);
    return is_done && error_status() == STATUS_OK;
}
