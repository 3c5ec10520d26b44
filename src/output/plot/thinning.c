/* gnuplot's scripts pass over the rows many times, so a million of them would take minutes. */
#include "plot_table.h"

#include "base/alloc.h"
#include "base/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_SWEEP_ROWS = 20000, /* drawn as they are */
    MOST_OTHER_ROWS = 250000,
    MOST_LINES = 256,
    ALL_BINS = 2000, /* shared among the lines */
    LEAST_BINS = 200,
};

/* A row, and the bin of the picture in which it lies. */
struct dot {
    size_t row;
    double ws_bytes, latency;
    int line, bin;
};

struct line {
    const char *run, *mode;
    bool is_disturbed; /* such rows are drawn apart, as crosses */
};

static bool is_same_text(const char *a, const char *b)
{
    return a == b || strcmp(a, b) == 0;
}

/* Returns the number of lines, or 0 on failure. */
static int read_dots(const struct table *rows, struct dot *dots)
{
    int run = table_find(rows, "run"), mode = table_find(rows, COL(mode));
    int status = table_find(rows, COL(status)), size = table_find(rows, COL(ws_bytes));
    int cycles = table_find(rows, COL(latency_cycles)), ns = table_find(rows, COL(latency_ns));
    struct line lines[MOST_LINES + 1];
    int count = 0;
    for (size_t row = 0; row < rows->row_count; row++) {
        struct line *own = &lines[count], *line = lines;
        *own = (struct line){table_text_at(rows, row, run), table_text_at(rows, row, mode),
                             strcmp(table_text_at(rows, row, status), "disturbed") == 0};
        while (line->is_disturbed != own->is_disturbed || !is_same_text(line->mode, own->mode) ||
               !is_same_text(line->run, own->run))
            line++;
        if ((count += line == own) > MOST_LINES)
            return failure(STATUS_USAGE,
                           "the rows make more than %d lines; draw fewer runs or modes",
                           MOST_LINES);
        double latency = table_number_at(rows, row, cycles);
        latency = fmax(0, isnan(latency) ? table_number_at(rows, row, ns) : latency);
        dots[row] =
            (struct dot){row, table_number_at(rows, row, size), latency, (int)(line - lines), 0};
    }
    return count;
}

static void put_in_bins(struct dot *dots, size_t count, int bins)
{
    double low = INFINITY, high = 0;
    for (size_t i = 0; i < count; i++) {
        low = fmin(low, dots[i].ws_bytes);
        high = fmax(high, dots[i].ws_bytes);
    }
    for (size_t i = 0; high > low && i < count; i++)
        dots[i].bin = (int)(bins * log(dots[i].ws_bytes / low) / log(high / low));
}

static int by_bin_and_latency(const void *left, const void *right)
{
    const struct dot *a = left, *b = right;
    if (a->line != b->line || a->bin != b->bin)
        return a->line != b->line ? a->line - b->line : a->bin - b->bin;
    return (a->latency > b->latency) - (a->latency < b->latency);
}

/* The script draws the mean of a size's repeats, and the mean of their extremes would mislead. */
static void choose_rows(const struct dot *dots, size_t count, bool *is_kept)
{
    for (const struct dot *first = dots, *end = dots; first < dots + count; first = end) {
        bool is_one_size = true;
        for (; end < dots + count && end->line == first->line && end->bin == first->bin; end++)
            is_one_size &= end->ws_bytes == first->ws_bytes;
        if (is_one_size)
            is_kept[first[(end - first) / 2].row] = true;
        else
            is_kept[first->row] = is_kept[end[-1].row] = true;
    }
}

static bool keep_rows(struct table *rows, const bool *is_kept)
{
    int level = table_find(rows, "plot_level");
    size_t kept = 0, all_rows = rows->row_count;
    for (size_t row = 0; row < all_rows; row++) {
        if (!is_kept[row] && !*table_text_at(rows, row, level))
            continue;
        for (size_t i = 0; i < rows->column_count; i++)
            rows->columns[i].cells[kept] = rows->columns[i].cells[row];
        kept++;
    }
    rows->row_count = kept;
    int column = table_add_column(rows, "plot_all_rows", COLUMN_NUMBER, 0);
    for (size_t row = 0; column >= 0 && row < kept; row++)
        rows->columns[column].cells[row].number = (double)all_rows;
    return column >= 0;
}

bool thinning_apply(struct table *rows, bool is_sweep)
{
    size_t count = rows->row_count;
    if (count <= (is_sweep ? MOST_SWEEP_ROWS : MOST_OTHER_ROWS))
        return true;
    if (!is_sweep)
        return failure(STATUS_USAGE,
                       "%zu rows are more than the %d that a picture of this kind "
                       "takes; draw fewer runs or sizes",
                       count, MOST_OTHER_ROWS);
    struct dot *dots = alloc_array(count, sizeof *dots);
    bool *is_kept = alloc_array(count, sizeof *is_kept);
    int lines = dots && is_kept ? read_dots(rows, dots) : 0;
    if (lines > 0) {
        put_in_bins(dots, count, ALL_BINS / lines > LEAST_BINS ? ALL_BINS / lines : LEAST_BINS);
        qsort(dots, count, sizeof *dots, by_bin_and_latency);
        choose_rows(dots, count, is_kept);
    }
    bool is_done = lines > 0 && keep_rows(rows, is_kept);
    free(is_kept);
    free(dots);
    return is_done;
}
