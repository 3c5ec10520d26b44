/* The curves of one setup, drawn with characters. */
#include "base/units.h"
#include "plot.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { ROWS = 7, COLUMNS = 70, MARGIN = 7, LOG_FROM_RATIO = 40 };

static const char marks[] = "ox+=~%@&$^v";
static const char shared_mark = '*';

struct sketch {
    bool in_cycles, logarithmic, has_shared_mark;
    double smallest_bytes, largest_bytes, lowest, highest;
    char cells[ROWS][COLUMNS]; /* the top row first */
    double row_latency[ROWS];  /* what the axis says beside a row; 0 for nothing */
};

static double latency_of(const struct sketch *sketch, double cycles, double ns)
{
    return sketch->in_cycles ? cycles : ns;
}

static void cover(struct sketch *sketch, const struct curve *curve)
{
    for (size_t i = 0; i < curve->count; i++) {
        const struct curve_point *point = &curve->points[i];
        sketch->in_cycles = !isnan(point->latency_cycles);
        double latency = latency_of(sketch, point->latency_cycles, point->latency_ns);
        sketch->lowest = fmin(sketch->lowest, latency);
        sketch->highest = fmax(sketch->highest, latency);
        sketch->smallest_bytes = fmin(sketch->smallest_bytes, point->ws_bytes);
        sketch->largest_bytes = fmax(sketch->largest_bytes, point->ws_bytes);
    }
    sketch->logarithmic = sketch->lowest > 0 && sketch->highest > LOG_FROM_RATIO * sketch->lowest;
}

static int cell_of(double share, int cells)
{
    return (int)lround(fmin(fmax(share, 0), 1) * (cells - 1));
}

static int row_of(const struct sketch *sketch, double latency)
{
    double share = sketch->logarithmic
                       ? log(latency / sketch->lowest) / log(sketch->highest / sketch->lowest)
                       : latency / sketch->highest;
    return ROWS - 1 - cell_of(share, ROWS);
}

static int column_of(const struct sketch *sketch, double bytes)
{
    double span = log(sketch->largest_bytes / sketch->smallest_bytes);
    return cell_of(log(bytes / sketch->smallest_bytes) / span, COLUMNS);
}

static void draw_curve(struct sketch *sketch, const struct read_curve *read, char mark)
{
    for (size_t i = 0; i < read->curve.count; i++) {
        const struct curve_point *point = &read->curve.points[i];
        int row = row_of(sketch, latency_of(sketch, point->latency_cycles, point->latency_ns));
        char *cell = &sketch->cells[row][column_of(sketch, point->ws_bytes)];
        *cell = (char)(*cell == ' ' || *cell == mark ? mark : shared_mark);
        sketch->has_shared_mark |= *cell == shared_mark;
    }
    for (size_t i = 0; i < read->levels.count; i++) {
        const struct level *level = &read->levels.level[i];
        double latency = latency_of(sketch, level->latency_cycles, level->latency_ns);
        if (sketch->row_latency[row_of(sketch, latency)] == 0)
            sketch->row_latency[row_of(sketch, latency)] = latency;
    }
}

static void write_rows(FILE *text, const struct sketch *sketch)
{
    for (int row = 0; row < ROWS; row++) {
        double latency = sketch->row_latency[row];
        if (row == 0 && latency == 0)
            latency = sketch->highest;
        char label[MARGIN] = "";
        if (latency > 0)
            snprintf(label, sizeof label, latency >= 99.5 && latency < 999999 ? "%.0f" : "%.3g",
                     latency);
        int length = COLUMNS;
        while (length > 0 && sketch->cells[row][length - 1] == ' ')
            length--;
        fprintf(text, "%*s |%.*s\n", MARGIN - 1, label, length, sketch->cells[row]);
    }
}

/* Writes "+4 MiB" into the axis at that size, unless it would touch another label. */
static void label_size(char *axis, const struct sketch *sketch, double bytes)
{
    char label[sizeof(struct size_text) + 1];
    size_t length = (size_t)snprintf(label, sizeof label, "+%s", units_size(bytes).text);
    char *at = axis + column_of(sketch, bytes);
    if (strspn(at, "-") > length && (at == axis || at[-1] == '-'))
        memcpy(at, label, length);
}

static void write_axis(FILE *text, const struct sketch *sketch)
{
    char axis[COLUMNS + 1] = "";
    memset(axis, '-', COLUMNS);
    double octaves = log2(sketch->largest_bytes / sketch->smallest_bytes);
    int step = (int)ceil(octaves * 10 / COLUMNS);
    step += step > 1 ? step % 2 : 0; /* powers of four read best */
    struct size_text last = units_size(sketch->largest_bytes);
    sprintf(axis + COLUMNS - 1 - strlen(last.text), "%s+", last.text);
    label_size(axis, sketch, sketch->smallest_bytes);
    for (int i = 1; i < 8 && octaves < 3; i++)
        label_size(axis, sketch, sketch->smallest_bytes * exp2(octaves * i / 7));
    for (int power = (int)ceil(log2(sketch->smallest_bytes)) + step;
         octaves >= 3 && exp2(power) <= sketch->largest_bytes; power += step)
        label_size(axis, sketch, exp2(power));
    fprintf(text, "%*s%s", MARGIN + 1, "", axis);
}

static void write_legend_entry(FILE *text, int *used, char mark, const char *name)
{
    enum { NAME_MAX_LENGTH = 20 };
    if (*used + 5 + (int)strnlen(name, NAME_MAX_LENGTH) > MARGIN + COLUMNS)
        *used = fprintf(text, "\n%*s", MARGIN - 1, "") - 1;
    *used += fprintf(text, "   %c %.*s", mark, NAME_MAX_LENGTH, name);
}

static void write_sketch(FILE *text, struct sketch *sketch, const struct curves *curves,
                         size_t setup)
{
    int used = fprintf(text, "%*s%s", MARGIN - 1, sketch->in_cycles ? "cycles" : "ns",
                       sketch->logarithmic ? ", log scale" : "");
    size_t drawn = 0;
    for (size_t i = 0; i < curves->count; i++) {
        const struct read_curve *read = &curves->curve[i];
        if (read->setup != setup)
            continue;
        char mark = marks[drawn++ % strlen(marks)];
        draw_curve(sketch, read, mark);
        if (*read->curve.mode)
            write_legend_entry(text, &used, mark, read->curve.mode);
    }
    if (sketch->has_shared_mark)
        write_legend_entry(text, &used, shared_mark, drawn == 2 ? "both" : "several");
    fputc('\n', text);
    write_rows(text, sketch);
    write_axis(text, sketch);
}

bool text_chart_add(struct result *result, const struct curves *curves, size_t setup)
{
    struct sketch sketch = {
        .smallest_bytes = NAN, .largest_bytes = NAN, .lowest = NAN, .highest = NAN};
    memset(sketch.cells, ' ', sizeof sketch.cells);
    for (size_t i = 0; i < curves->count; i++)
        if (curves->curve[i].setup == setup)
            cover(&sketch, &curves->curve[i].curve);
    if (!(sketch.largest_bytes > sketch.smallest_bytes))
        return true; /* one size makes no curve */
    char lines[2048] = "";
    FILE *text = fmemopen(lines, sizeof lines, "w");
    if (!text)
        return failure(STATUS_FAILED, "out of host memory for the summary; free some");
    write_sketch(text, &sketch, curves, setup);
    fclose(text);
    result_verbatim(result, "%s", lines);
    return error_status() == STATUS_OK;
}
