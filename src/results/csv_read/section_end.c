/* What only all the rows of a section show. */
#include "base/alloc.h"
#include "section.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_ROWS_OF_A_TOTAL = 4 }; /* with fewer, a row may be their sum by chance */

/* Whether the field of the last row is the sum of those above it, as far as rounding lets it be. */
static bool is_sum(const struct section *section, int field)
{
    if (field < 0)
        return false;
    const struct table *table = section->table;
    int column = section->layout.slot[field].column;
    double sum = 0;
    for (size_t row = section->first_row; row + 1 < table->row_count; row++)
        sum += fmax(table_number_at(table, row, column), 0);
    return fabs(table_number_at(table, table->row_count - 1, column) / sum - 1) <= 0.005;
}

static bool ends_with_totals(const struct section *section)
{
    return section->layout.rows > LEAST_ROWS_OF_A_TOTAL && is_sum(section, section->ws_bytes) &&
           (is_sum(section, section->latency_cycles) || is_sum(section, section->latency_ns));
}

struct table_point {
    const char *text;
    double number, ws_bytes;
};

static int by_label(const void *left, const void *right)
{
    const struct table_point *a = left, *b = right;
    int order = strcmp(a->text, b->text);
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

/* A tool that runs once for each size gives each its own file, run or seed. Such a label belongs to
 * a point, and would make a curve of each. */
static bool drop_labels_of_points(struct section *section, const char *name)
{
    int column = table_find(section->table, name), size = table_find(section->table, COL(ws_bytes));
    size_t count = section->layout.rows, sizes = 1;
    if (column < 0 || count < 2)
        return true;
    struct table_point *points = alloc_array(count, sizeof *points);
    if (!points)
        return false;
    for (size_t i = 0, row = section->first_row; i < count; i++, row++)
        points[i] = (struct table_point){table_text_at(section->table, row, column),
                                         fmax(table_number_at(section->table, row, column), -1),
                                         table_number_at(section->table, row, size)};
    qsort(points, count, sizeof *points, by_label);
    bool names_a_curve = false;
    for (size_t i = 1; i < count; i++)
        if (points[i].ws_bytes != points[i - 1].ws_bytes) {
            names_a_curve |= by_label(&points[i], &points[i - 1]) == 0;
            sizes++;
        }
    free(points);
    for (size_t i = 0; sizes > 1 && !names_a_curve && i < count; i++)
        table_clear_cell(section->table, section->first_row + i, column);
    return true;
}

bool section_end(struct section *section)
{
    if (!section_settle(section))
        return false;
    if (ends_with_totals(section))
        return lines_fail(section->lines, section->last_line,
                          "the row holds the totals of the rows above; remove it");
    return section->has_kinds || (drop_labels_of_points(section, COL(file)) &&
                                  drop_labels_of_points(section, COL(run_id)) &&
                                  drop_labels_of_points(section, COL(seed)));
}
