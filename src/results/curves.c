/* Sorts sweep rows into curves. */
#include "curves.h"
#include "base/alloc.h"
#include "base/error.h"
#include "base/units.h"
#include "device/modes.h"
#include "row_groups.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct phrase curves_setting(const struct table *rows, size_t row, const char *name)
{
    const struct column_spec *spec = column_spec_of(name);
    double number = table_number(rows, row, name);
    if (isnan(number))
        return phrase_of("%s", table_text(rows, row, name));
    if (spec->roles & ROLE_CUT_TO_SIZE && number == table_number(rows, row, COL(ws_bytes)))
        return phrase_of("the whole chain");
    return spec->content == CONTENT_BYTES ? phrase_of("%s", units_size(number).text)
                                          : phrase_of("%.15g", number);
}

static void describe(const struct table *rows, size_t row, struct curve *curve)
{
    const char *pattern = table_text(rows, row, COL(pattern));
    curve_describe(curve, &(struct curve_origin){
                              .mode = table_text(rows, row, COL(mode)),
                              .memory = table_text(rows, row, COL(memory)),
                              .is_cpu = strcasecmp(table_text(rows, row, COL(uuid)), "cpu") == 0,
                              .reported_bytes = {table_number(rows, row, COL(l1_bytes)),
                                                 table_number(rows, row, COL(l2_bytes)),
                                                 table_number(rows, row, COL(l3_bytes))},
                              .stride_bytes = table_number(rows, row, COL(stride_bytes)),
                              .line_bytes = table_number(rows, row, COL(line_bytes)),
                              .copy_bytes = table_number(rows, row, COL(copy_bytes)),
                              .is_sequential = *pattern && strcmp(pattern, "random") != 0,
                              .is_evicted = table_number(rows, row, COL(evict_bytes)) > 0,
                          });
}

/* Gives each curve the row that shows its settings, its setup's number and room for its points. */
static bool start_curves(const struct table *rows, const double *windows, const size_t *curve_of,
                         struct curves *curves)
{
    size_t *setup_of = alloc_array(curves->count, sizeof *setup_of);
    if (!setup_of)
        return false;
    int window = table_find(rows, COL(window_bytes));
    for (size_t row = 0; row < rows->row_count; row++) {
        if (curve_of[row] == NO_GROUP)
            continue;
        struct read_curve *read = &curves->curve[curve_of[row]];
        read->setup_row = setup_of[curve_of[row]] =
            read->curve.count++ ? row_groups_fuller_row(rows, window, read->setup_row, row) : row;
    }
    curves->setup_count = row_groups_number(rows, windows, GROUP_BY_SETUP, setup_of, curves->count);
    bool is_done = curves->setup_count != NO_GROUP;
    for (size_t i = 0; is_done && i < curves->count; i++) {
        struct curve *curve = &curves->curve[i].curve;
        curves->curve[i].setup = setup_of[i];
        describe(rows, curves->curve[i].setup_row, curve);
        curve->points = alloc_array(curve->count, sizeof *curve->points);
        curve->count = 0;
        is_done = curve->points != NULL;
    }
    free(setup_of);
    return is_done;
}

static double positive_at(const struct table *rows, size_t row, int column)
{
    double value = table_number_at(rows, row, column);
    return value > 0 ? value : NAN;
}

/* A stated clock gives the latency in the unit that a row lacks. */
static void convert_by_clock(struct curve_point *point, double mhz)
{
    if (isnan(point->latency_ns))
        point->latency_ns = 1000 * point->latency_cycles / mhz;
    else if (isnan(point->latency_cycles))
        point->latency_cycles = point->latency_ns * mhz / 1000;
}

static void add_points(const struct table *rows, const size_t *curve_of, struct curves *curves)
{
    int size = table_find(rows, COL(ws_bytes));
    int cycles = table_find(rows, COL(latency_cycles));
    int ns = table_find(rows, COL(latency_ns));
    int clock = table_find(rows, COL(clock_mhz));
    int interval = table_find(rows, COL(ci95_pct));
    int status = table_find(rows, COL(status));
    for (size_t row = 0; row < rows->row_count; row++) {
        if (curve_of[row] == NO_GROUP)
            continue;
        struct read_curve *read = &curves->curve[curve_of[row]];
        struct curve_point point = {positive_at(rows, row, size), positive_at(rows, row, cycles),
                                    positive_at(rows, row, ns),
                                    table_number_at(rows, row, interval), row};
        convert_by_clock(&point, positive_at(rows, row, clock));
        const char *word = table_text_at(rows, row, status);
        if (strcmp(word, "disturbed") == 0 || isnan(point.ws_bytes + curve_latency(&point))) {
            read->disturbed_rows++;
            continue;
        }
        read->noisy_rows += *word && strcmp(word, "ok") != 0;
        read->curve.points[read->curve.count++] = point;
    }
}

/* Cycles and nanoseconds must never share an axis: keeps the points with the usual units. */
static void keep_common_units(struct read_curve *read)
{
    struct curve *curve = &read->curve;
    size_t without_cycles = 0;
    size_t without_ns = 0;
    for (size_t i = 0; i < curve->count; i++) {
        without_cycles += isnan(curve->points[i].latency_cycles) ? 1 : 0;
        without_ns += isnan(curve->points[i].latency_ns) ? 1 : 0;
    }
    bool has_cycles = 2 * without_cycles <= curve->count;
    bool has_ns = 2 * without_ns < curve->count || !has_cycles;
    size_t kept = 0;
    for (size_t i = 0; i < curve->count; i++) {
        struct curve_point point = curve->points[i];
        if ((has_cycles && isnan(point.latency_cycles)) || (has_ns && isnan(point.latency_ns)))
            continue;
        point.latency_cycles = has_cycles ? point.latency_cycles : NAN;
        point.latency_ns = has_ns ? point.latency_ns : NAN;
        curve->points[kept++] = point;
    }
    read->incomplete_rows = curve->count - kept;
    curve->count = kept;
}

/* Among loads alone, `atomic` takes its place by name, as scripts may expect. */
static void mark_last_bases(struct curves *curves)
{
    bool has_other_hops = false;
    for (size_t i = 0; i < curves->count; i++) {
        struct curve *curve = &curves->curve[i].curve;
        enum mode mode = mode_find(curve->mode);
        curve->is_last_base = mode > MODE_atomic && mode < MODE_CHOICES_END;
        has_other_hops |= curve->is_last_base;
    }
    for (size_t i = 0; has_other_hops && i < curves->count; i++)
        curves->curve[i].curve.is_last_base |=
            mode_find(curves->curve[i].curve.mode) == MODE_atomic;
}

static bool fill_curves(const struct table *rows, size_t skipped, const double *windows,
                        size_t *curve_of, struct curves *curves)
{
    int kind = table_find(rows, COL(kind));
    for (size_t row = 0; row < rows->row_count; row++) {
        const char *word = table_text_at(rows, row, kind);
        curve_of[row] = row >= skipped && (!*word || strcmp(word, "sweep") == 0) ? row : NO_GROUP;
    }
    size_t count = row_groups_number(rows, windows, GROUP_BY_MODE, curve_of, rows->row_count);
    curves->curve = count == NO_GROUP ? NULL : alloc_array(count, sizeof *curves->curve);
    if (!curves->curve)
        return false;
    curves->count = count;
    if (!start_curves(rows, windows, curve_of, curves))
        return false;
    add_points(rows, curve_of, curves);
    mark_last_bases(curves);
    for (struct read_curve *read = curves->curve; read < curves->curve + count; read++) {
        keep_common_units(read);
        curve_sort(&read->curve);
        if (!levels_find(&read->curve, &read->levels))
            return false;
    }
    return true;
}

bool curves_from_rows(const struct table *rows, struct curves *curves)
{
    return curves_from_rows_after(rows, 0, curves);
}

bool curves_from_rows_after(const struct table *rows, size_t skipped, struct curves *curves)
{
    *curves = (struct curves){0};
    size_t *curve_of = alloc_array(rows->row_count, sizeof *curve_of);
    double *windows = alloc_array(rows->row_count, sizeof *windows);
    bool is_done = curve_of && windows && row_groups_windows(rows, windows) &&
                   fill_curves(rows, skipped, windows, curve_of, curves);
    free(windows);
    free(curve_of);
    if (!is_done)
        curves_free(curves);
    return is_done;
}

/* Plain loads rank first, so that they are the base with which costlier hops are compared. */
static int mode_rank(const struct curve *curve)
{
    if (curve->count == 0)
        return 4;
    if (curve->is_last_base)
        return 3;
    return strcmp(curve->mode, "ca") == 0 ? 0 : strcmp(curve->mode, "plain") == 0 ? 1 : 2;
}

int curves_mode_order(const struct curve *a, const struct curve *b)
{
    int order = mode_rank(a) - mode_rank(b);
    return order ? order : strcmp(a->mode, b->mode);
}

const struct read_curve *curves_richest(const struct curves *curves, size_t setup)
{
    const struct read_curve *richest = NULL;
    for (const struct read_curve *read = curves->curve; read < curves->curve + curves->count;
         read++)
        if (read->setup == setup && (!richest || read->levels.count > richest->levels.count))
            richest = read;
    return richest;
}

void curves_free(struct curves *curves)
{
    for (size_t i = 0; curves->curve && i < curves->count; i++)
        free(curves->curve[i].curve.points);
    free(curves->curve);
    *curves = (struct curves){0};
}
