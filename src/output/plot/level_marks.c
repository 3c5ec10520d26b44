/* Writes the reading of a sweep beside its rows, where plots/sweep.gp finds it. */
#include "plot_table.h"

#include <math.h>

struct marked_rows {
    struct table *rows;
    size_t first_row;
};

static void set_number(const struct marked_rows *marked, size_t row, const char *name, double value)
{
    int column = table_add_column(marked->rows, name, COLUMN_NUMBER, 4);
    if (column >= 0)
        marked->rows->columns[column].cells[marked->first_row + row].number =
            isfinite(value) ? value : NAN;
}

/* Writes each level into the last row of its plateau, where the script puts its label. */
static void mark_levels(const struct marked_rows *marked, const struct read_curve *read)
{
    int names = table_add_column(marked->rows, "plot_level", COLUMN_TEXT, 0);
    for (size_t i = 0; i < read->levels.count; i++) {
        const struct level *level = &read->levels.level[i];
        size_t row = read->curve.points[level->last].row;
        table_set_text(marked->rows, marked->first_row + row, names, level->name);
        set_number(marked, row, "plot_from_bytes", read->curve.points[level->first].ws_bytes);
        set_number(marked, row, "plot_cycles", level->latency_cycles);
        set_number(marked, row, "plot_ns", level->latency_ns);
    }
}

static void mark_differences(const struct marked_rows *marked, const struct curve *base,
                             const struct curve *other)
{
    for (size_t i = 0, j = 0; i < base->count && j < other->count;) {
        const struct curve_point *a = &base->points[i], *b = &other->points[j];
        double ratio = isnan(a->latency_cycles) ? b->latency_ns / a->latency_ns
                                                : b->latency_cycles / a->latency_cycles;
        if (a->ws_bytes == b->ws_bytes)
            set_number(marked, b->row, "plot_difference_pct", 100 * (ratio - 1));
        i += a->ws_bytes <= b->ws_bytes;
        j += b->ws_bytes <= a->ws_bytes;
    }
}

static void mark_setup(const struct marked_rows *marked, const struct curves *curves, size_t setup)
{
    mark_levels(marked, curves_richest(curves, setup));
    const struct curve *pair[2] = {NULL, NULL};
    size_t modes = 0;
    for (size_t i = 0; i < curves->count; i++)
        if (curves->curve[i].setup == setup)
            pair[modes++ > 0] = &curves->curve[i].curve;
    if (modes != 2)
        return;
    bool turned = curves_mode_order(pair[0], pair[1]) > 0;
    mark_differences(marked, pair[turned], pair[!turned]);
}

bool level_marks_add(struct table *rows, size_t first_row, const struct table *source)
{
    struct curves curves = {0};
    bool found = curves_from_rows(source, &curves);
    const struct marked_rows marked = {rows, first_row};
    for (size_t setup = 0; found && setup < curves.setup_count; setup++)
        mark_setup(&marked, &curves, setup);
    curves_free(&curves);
    return found && error_status() == STATUS_OK;
}
