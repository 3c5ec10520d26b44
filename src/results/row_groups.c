#include "row_groups.h"

#include "base/alloc.h"
#include "base/error.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* The columns whose values separate rows into groups. */
struct key {
    const struct column *columns[COLUMN_IDS];
    size_t count;
    const double *windows;
};

struct group {
    const struct key *key;
    size_t row, number;
};

static int by_number(double a, double b)
{
    return isnan(a) || isnan(b) ? !isnan(a) - !isnan(b) : (a > b) - (a < b);
}

static int by_key(const void *left, const void *right)
{
    const struct group *one = left, *other = right;
    const double *windows = one->key->windows;
    int order = windows ? by_number(windows[one->row], windows[other->row]) : 0;
    for (size_t i = one->key->count; i-- > 0 && order == 0;) {
        const struct column *column = one->key->columns[i];
        union cell a = column->cells[one->row], b = column->cells[other->row];
        if (column->type == COLUMN_TEXT)
            order = a.text == b.text ? 0 : strcmp(a.text, b.text);
        else
            order = by_number(a.number, b.number);
    }
    return order;
}

static bool is_in_key(enum column_id id, enum row_grouping by)
{
    if (id == COLUMN_ID_mode)
        return by == GROUP_BY_MODE;
    if (id == COLUMN_ID_sm)
        return by != GROUP_ACROSS_SMS;
    return column_parts_curves(&column_specs[id]);
}

static void keep_group(void *group)
{
    (void)group;
}

size_t row_groups_number(const struct table *rows, const double *windows, enum row_grouping by,
                         size_t *indices, size_t count)
{
    struct key key = {.windows = windows};
    for (enum column_id id = 0; id < COLUMN_IDS; id++) {
        int column = is_in_key(id, by) ? table_find(rows, column_specs[id].name) : -1;
        if (column >= 0)
            key.columns[key.count++] = &rows->columns[column];
    }
    struct group *groups = alloc_array(count, sizeof *groups);
    void *tree = NULL;
    size_t found = groups ? 0 : NO_GROUP;
    for (size_t i = 0; i < count && found != NO_GROUP; i++) {
        if (indices[i] == NO_GROUP)
            continue;
        groups[found] = (struct group){&key, indices[i], found};
        /* Most rows are in the group of the row before last, also where two modes alternate. */
        if (i > 1 && indices[i - 2] < found && !by_key(&groups[found], &groups[indices[i - 2]])) {
            indices[i] = indices[i - 2];
            continue;
        }
        struct group **group = tsearch(&groups[found], &tree, by_key);
        indices[i] = group ? (*group)->number : NO_GROUP;
        found = group ? found + (indices[i] == found) : NO_GROUP;
    }
    tdestroy(tree, keep_group);
    free(groups);
    if (found == NO_GROUP)
        error_record(STATUS_FAILED, "out of host memory for sorting the rows; free some");
    return found;
}

/* A row whose window covers its whole chain does not show how long a window was asked for. It takes
 * the window of the nearest row of its run that does show one, if that covers its chain too. A
 * wrong guess does no harm, since all windows longer than the chain give the same measurement. */
static void lend_windows(const struct table *rows, const size_t *run_of, size_t run_count,
                         bool from_later_rows, double *nearest, double *windows)
{
    int size = table_find(rows, COL(ws_bytes));
    memset(nearest, 0, run_count * sizeof *nearest);
    for (size_t i = 0; i < rows->row_count; i++) {
        size_t row = from_later_rows ? rows->row_count - 1 - i : i;
        if (run_of[row] == NO_GROUP)
            continue;
        double *lent = &nearest[run_of[row]];
        if (!isinf(windows[row]))
            *lent = windows[row];
        else if (*lent >= table_number_at(rows, row, size))
            windows[row] = *lent;
    }
}

bool row_groups_windows(const struct table *rows, double *windows)
{
    int size = table_find(rows, COL(ws_bytes)), window = table_find(rows, COL(window_bytes));
    size_t *run_of = alloc_array(rows->row_count, sizeof *run_of);
    if (!run_of)
        return false;
    for (size_t row = 0; row < rows->row_count; row++) {
        double bytes = table_number_at(rows, row, window);
        windows[row] = bytes == table_number_at(rows, row, size) ? INFINITY : fmax(bytes, 0);
        run_of[row] = windows[row] > 0 ? row : NO_GROUP;
    }
    size_t run_count = row_groups_number(rows, NULL, GROUP_BY_SETUP, run_of, rows->row_count);
    double *nearest = run_count == NO_GROUP ? NULL : alloc_array(run_count, sizeof *nearest);
    bool ok = nearest != NULL;
    if (ok) {
        lend_windows(rows, run_of, run_count, true, nearest, windows);
        lend_windows(rows, run_of, run_count, false, nearest, windows);
    }
    free(nearest);
    free(run_of);
    return ok;
}

size_t row_groups_fuller_row(const struct table *rows, int window_column, size_t row, size_t other)
{
    double bytes = table_number_at(rows, row, window_column);
    double other_bytes = table_number_at(rows, other, window_column);
    bool is_uncut = other_bytes == bytes && other_bytes < table_number(rows, other, COL(ws_bytes));
    return other_bytes > bytes || is_uncut ? other : row;
}
