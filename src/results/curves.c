/* Sorts sweep rows into curves. */
#include "curves.h"
#include "base/alloc.h"
#include "base/error.h"
#include "base/units.h"

#include <math.h>
#include <search.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const size_t NONE = SIZE_MAX;

/* The columns whose values part rows into groups. */
struct key {
    const struct column *columns[COLUMN_IDS];
    size_t count;
};

struct group {
    const struct key *key;
    size_t row, number;
};

static int by_key(const void *left, const void *right)
{
    const struct group *one = left, *other = right;
    int order = 0;
    for (size_t i = one->key->count; i-- > 0 && order == 0;) {
        const struct column *column = one->key->columns[i];
        union cell a = column->cells[one->row], b = column->cells[other->row];
        if (column->type == COLUMN_TEXT)
            order = a.text == b.text ? 0 : strcmp(a.text, b.text);
        else if (isnan(a.number) || isnan(b.number))
            order = !isnan(a.number) - !isnan(b.number);
        else
            order = (a.number > b.number) - (a.number < b.number);
    }
    return order;
}

static void keep_group(void *group)
{
    (void)group;
}

/* Replaces each of `count` row indices, except NONE, with the number of its group, in order of
 * appearance. Returns the number of groups, or NONE on failure. */
static size_t number_groups(const struct table *rows, bool by_mode, size_t *indices, size_t count)
{
    struct key key = {.count = 0};
    for (const struct column_spec *spec = column_specs; spec < column_specs + COLUMN_IDS; spec++) {
        int column = table_find(rows, spec->name);
        if (column >= 0 &&
            (column_parts_curves(spec) || (by_mode && spec == &column_specs[COLUMN_ID_mode])))
            key.columns[key.count++] = &rows->columns[column];
    }
    struct group *groups = alloc_array(count, sizeof *groups);
    void *tree = NULL;
    size_t found = groups ? 0 : NONE;
    for (size_t i = 0; i < count && found != NONE; i++) {
        if (indices[i] == NONE)
            continue;
        groups[found] = (struct group){&key, indices[i], found};
        struct group **group = tsearch(&groups[found], &tree, by_key);
        indices[i] = group ? (*group)->number : NONE;
        found = group ? found + (indices[i] == found) : NONE;
    }
    tdestroy(tree, keep_group);
    free(groups);
    if (found == NONE)
        error_record(STATUS_FAILED, "out of host memory for sorting the rows; free some");
    return found;
}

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

size_t curves_fuller_row(const struct table *rows, int window_column, size_t row, size_t other)
{
    double bytes = table_number_at(rows, row, window_column);
    double other_bytes = table_number_at(rows, other, window_column);
    bool is_uncut = other_bytes == bytes && other_bytes < table_number(rows, other, COL(ws_bytes));
    return other_bytes > bytes || is_uncut ? other : row;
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
                              .is_sequential = *pattern && strcmp(pattern, "random") != 0,
                              .is_evicted = table_number(rows, row, COL(evict_bytes)) > 0,
                          });
}

/* Gives each curve a row of its own, its setup and room for its points. */
static bool start_curves(const struct table *rows, const size_t *curve_of, struct curves *curves)
{
    size_t *setup_of = alloc_array(curves->count, sizeof *setup_of);
    if (!setup_of)
        return false;
    int window = table_find(rows, COL(window_bytes));
    for (size_t row = 0; row < rows->row_count; row++) {
        if (curve_of[row] == NONE)
            continue;
        struct read_curve *read = &curves->curve[curve_of[row]];
        read->setup_row = setup_of[curve_of[row]] =
            read->curve.count++ ? curves_fuller_row(rows, window, read->setup_row, row) : row;
    }
    curves->setup_count = number_groups(rows, false, setup_of, curves->count);
    bool is_done = curves->setup_count != NONE;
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

static void add_points(const struct table *rows, const size_t *curve_of, struct curves *curves)
{
    int size = table_find(rows, COL(ws_bytes));
    int cycles = table_find(rows, COL(latency_cycles));
    int ns = table_find(rows, COL(latency_ns));
    int interval = table_find(rows, COL(ci95_pct));
    int status = table_find(rows, COL(status));
    for (size_t row = 0; row < rows->row_count; row++) {
        if (curve_of[row] == NONE)
            continue;
        struct read_curve *read = &curves->curve[curve_of[row]];
        struct curve_point point = {positive_at(rows, row, size), positive_at(rows, row, cycles),
                                    positive_at(rows, row, ns),
                                    table_number_at(rows, row, interval), row};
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

static bool fill_curves(const struct table *rows, size_t skipped, size_t *curve_of,
                        struct curves *curves)
{
    int kind = table_find(rows, COL(kind));
    for (size_t row = 0; row < rows->row_count; row++) {
        const char *word = table_text_at(rows, row, kind);
        curve_of[row] = row >= skipped && (!*word || strcmp(word, "sweep") == 0) ? row : NONE;
    }
    size_t count = number_groups(rows, true, curve_of, rows->row_count);
    curves->curve = count == NONE ? NULL : alloc_array(count, sizeof *curves->curve);
    if (!curves->curve)
        return false;
    curves->count = count;
    if (!start_curves(rows, curve_of, curves))
        return false;
    add_points(rows, curve_of, curves);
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
    bool is_done = curve_of && fill_curves(rows, skipped, curve_of, curves);
    free(curve_of);
    if (!is_done)
        curves_free(curves);
    return is_done;
}

static int mode_rank(const struct curve *curve)
{
    if (curve->count == 0)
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
