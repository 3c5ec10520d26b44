/* Sorts sweep rows into curves. */
#include "curves.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const char *const setup_columns[] = {
    "memory",       "device",        "uuid",        "host",       "run_id",      "file",
    "stride_bytes", "pattern",       "seed",        "method",     "start_state", "sm",
    "carveout_pct", "block_threads", "evict_bytes", "evict_mode", "hit_ratio",   "set_aside_bytes",
    "hit_prop",     "miss_prop",     "attach",
};

static const size_t NONE = SIZE_MAX;

/* Numbers the distinct values of some columns, in order of appearance. */
struct groups {
    const struct table *rows;
    const struct column *key[COUNT_OF(setup_columns) + 1];
    size_t key_count;
    struct group {
        size_t row, number; /* counted from 1; 0 in a free slot */
    } * slots;
    size_t capacity, count;
    struct group recent[2]; /* modes alternate, so most rows are like one of the last two */
};

const char *curves_setup_column(size_t index)
{
    return index < COUNT_OF(setup_columns) ? setup_columns[index] : NULL;
}

static void add_key(struct groups *groups, const char *name)
{
    int column = table_find(groups->rows, name);
    if (column >= 0)
        groups->key[groups->key_count++] = &groups->rows->columns[column];
}

static bool rows_match(const struct groups *groups, size_t left, size_t right)
{
    for (size_t i = groups->key_count; i-- > 0;) {
        union cell a = groups->key[i]->cells[left];
        union cell b = groups->key[i]->cells[right];
        bool is_same = groups->key[i]->type == COLUMN_TEXT
                           ? a.text == b.text || strcmp(a.text, b.text) == 0
                           : a.number == b.number || (isnan(a.number) && isnan(b.number));
        if (!is_same)
            return false;
    }
    return true;
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 32);
}

static size_t hash_row(const struct groups *groups, size_t row)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < groups->key_count; i++) {
        union cell cell = groups->key[i]->cells[row];
        uint64_t bits = 0;
        if (groups->key[i]->type == COLUMN_TEXT)
            for (const char *c = cell.text; *c; c++)
                bits = bits * 131 + (unsigned char)*c;
        else if (fabs(cell.number) > 0)
            memcpy(&bits, &cell.number, sizeof bits);
        hash = mix(mix(hash, bits), i);
    }
    return (size_t)hash;
}

static size_t group_of(struct groups *groups, size_t row)
{
    for (size_t i = 0; i < COUNT_OF(groups->recent); i++)
        if (groups->recent[i].number && rows_match(groups, groups->recent[i].row, row))
            return groups->recent[i].number - 1;
    size_t at = hash_row(groups, row) % groups->capacity;
    while (groups->slots[at].number && !rows_match(groups, groups->slots[at].row, row))
        at = (at + 1) % groups->capacity;
    if (!groups->slots[at].number)
        groups->slots[at] = (struct group){row, ++groups->count};
    groups->recent[1] = groups->recent[0];
    groups->recent[0] = groups->slots[at];
    return groups->slots[at].number - 1;
}

/* Replaces each of `count` row indices, except NONE, with the number of its group. Returns the
 * number of groups, or NONE on failure. */
static size_t number_groups(const struct table *rows, bool by_mode, size_t *indices, size_t count)
{
    struct groups groups = {.rows = rows, .capacity = 2 * count + 1};
    groups.slots = alloc_array(groups.capacity, sizeof *groups.slots);
    if (!groups.slots)
        return NONE;
    for (size_t i = 0; i < COUNT_OF(setup_columns); i++)
        add_key(&groups, setup_columns[i]);
    if (by_mode)
        add_key(&groups, "mode");
    for (size_t i = 0; i < count; i++)
        if (indices[i] != NONE)
            indices[i] = group_of(&groups, indices[i]);
    free(groups.slots);
    return groups.count;
}

static void describe(const struct table *rows, size_t row, struct curve *curve)
{
    curve->mode = table_text(rows, row, "mode");
    curve->memory = table_text(rows, row, "memory");
    curve->is_cpu = strcasecmp(table_text(rows, row, "uuid"), "cpu") == 0;
    curve->reported_bytes[0] = table_number(rows, row, "l1_bytes");
    curve->reported_bytes[1] = table_number(rows, row, "l2_bytes");
    curve->reported_bytes[2] = table_number(rows, row, "l3_bytes");
    curve->is_evicted = table_number(rows, row, "evict_bytes") > 0;

    double stride_bytes = table_number(rows, row, "stride_bytes");
    double line_bytes = table_number(rows, row, "line_bytes");
    if (!(line_bytes > 0))
        line_bytes = stride_bytes <= 64 ? 64 : 128;
    curve->lines_per_node = stride_bytes > 0 ? stride_bytes / line_bytes : 1;
    const char *pattern = table_text(rows, row, "pattern");
    bool is_random = !*pattern || strcmp(pattern, "random") == 0;
    curve->is_blended = !is_random && (curve->is_cpu || curve->lines_per_node < 1);
    curve->shows_capacity = is_random && curve->lines_per_node == 1 && !curve->is_evicted;
}

/* Gives each curve its first row, its setup and room for its points. */
static bool start_curves(const struct table *rows, const size_t *curve_of, struct curves *curves)
{
    size_t *setup_of = alloc_array(curves->count, sizeof *setup_of);
    if (!setup_of)
        return false;
    for (size_t row = 0; row < rows->row_count; row++)
        if (curve_of[row] != NONE && curves->curve[curve_of[row]].curve.count++ == 0)
            curves->curve[curve_of[row]].first_row = setup_of[curve_of[row]] = row;
    curves->setup_count = number_groups(rows, false, setup_of, curves->count);
    bool is_done = curves->setup_count != NONE;
    for (size_t i = 0; is_done && i < curves->count; i++) {
        struct curve *curve = &curves->curve[i].curve;
        curves->curve[i].setup = setup_of[i];
        describe(rows, curves->curve[i].first_row, curve);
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
    int size = table_find(rows, "ws_bytes");
    int cycles = table_find(rows, "latency_cycles");
    int ns = table_find(rows, "latency_ns");
    int interval = table_find(rows, "ci95_pct");
    int status = table_find(rows, "status");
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

static int by_size(const void *left, const void *right)
{
    const struct curve_point *a = left;
    const struct curve_point *b = right;
    if (a->ws_bytes != b->ws_bytes)
        return a->ws_bytes > b->ws_bytes ? 1 : -1;
    return (a->row > b->row) - (a->row < b->row);
}

static bool fill_curves(const struct table *rows, size_t *curve_of, struct curves *curves)
{
    int kind = table_find(rows, "kind");
    for (size_t row = 0; row < rows->row_count; row++) {
        const char *word = table_text_at(rows, row, kind);
        curve_of[row] = !*word || strcmp(word, "sweep") == 0 ? row : NONE;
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
        qsort(read->curve.points, read->curve.count, sizeof *read->curve.points, by_size);
        if (!levels_find(&read->curve, &read->levels))
            return false;
    }
    return true;
}

bool curves_from_rows(const struct table *rows, struct curves *curves)
{
    *curves = (struct curves){0};
    size_t *curve_of = alloc_array(rows->row_count, sizeof *curve_of);
    bool is_done = curve_of && fill_curves(rows, curve_of, curves);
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
