/* Turns the rows of one or several results into the one table that their kind's script draws. */
#include "plot_table.h"

#include "base/text.h"
#include "gnuplot.h"
#include "output/atomic_file.h"

#include <math.h>
#include <string.h>

enum { DECIMALS = 6 }; /* enough for any source, since the first decides for all */

static const char *format_of(const char *path)
{
    static const char *const extensions[] = {".svg", ".png", ".pdf"};
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (text_has_extension(path, extensions[i]))
            return extensions[i] + 1;
    error_record(STATUS_USAGE, "cannot tell what picture '%.500s' is; end it in .svg, .png or .pdf",
                 path);
    return NULL;
}

bool plot_check_path(const char *path)
{
    return format_of(path) && atomic_file_check(path);
}

static const char *name_of(const struct plot_source *source)
{
    return source->name ? source->name : "the result";
}

static bool check_kind(const struct plot_source *source, const char *kind,
                       const struct plot_source *first)
{
    if (source->rows->row_count == 0)
        return failure(STATUS_FAILED, "%.500s has no rows to draw; record it again",
                       name_of(source));
    int column = table_find(source->rows, COL(kind));
    for (size_t row = 0; row < source->rows->row_count; row++) {
        const char *other = table_text_at(source->rows, row, column);
        if (strcmp(kind, other) != 0)
            return failure(STATUS_USAGE,
                           "one picture shows one kind of result, but %.500s has %.40s rows and "
                           "%.500s has %.40s rows; draw them apart",
                           name_of(first), kind, source == first ? "also" : name_of(source), other);
    }
    return true;
}

const char *plot_kind_of(const struct plot_source *sources, size_t count)
{
    const char *kind = sources->rows->row_count ? table_text(sources->rows, 0, COL(kind)) : "";
    for (size_t i = 0; i < count; i++)
        if (!check_kind(&sources[i], kind, sources))
            return NULL;
    return kind;
}

/* An empty column is left out, since its type says nothing and may clash with another file's. */
static void copy_column(struct table *rows, size_t first_row, const struct table *from, int index)
{
    const struct column *source = &from->columns[index];
    if (!strcmp(source->name, "run") || !strncmp(source->name, "plot_", strlen("plot_")))
        return; /* ours, even if someone has added a column of that name */
    int column = -1;
    for (size_t row = 0; row < from->row_count; row++) {
        double number = table_number_at(from, row, index);
        const char *text = table_text_at(from, row, index);
        if (isnan(number) && !*text)
            continue;
        if (column < 0)
            column = table_add_column(rows, source->name, source->type,
                                      source->decimals > 0 ? DECIMALS : 0);
        if (column >= 0 && rows->columns[column].type != COLUMN_TEXT)
            rows->columns[column].cells[first_row + row].number = number;
        table_set_text(rows, first_row + row, column, text);
    }
    if (column >= 0 && source->decimals > 0)
        rows->columns[column].decimals = DECIMALS;
}

static bool append_source(struct table *rows, const struct table *from, bool marks_levels)
{
    size_t first_row = rows->row_count;
    for (size_t row = 0; row < from->row_count; row++)
        if (!table_add_row(rows))
            return false;
    for (size_t i = 0; i < from->column_count; i++)
        copy_column(rows, first_row, from, (int)i);
    return !marks_levels || level_marks_add(rows, first_row, from);
}

/* Whether every row that has a latency can give it in this unit. */
static bool has_unit(const struct table *rows, enum latency_unit unit)
{
    int cycles = table_find(rows, COL(latency_cycles)), ns = table_find(rows, COL(latency_ns));
    int clock = table_find(rows, COL(clock_mhz));
    for (size_t row = 0; row < rows->row_count; row++) {
        bool in_cycles = !isnan(table_number_at(rows, row, cycles));
        bool in_ns = !isnan(table_number_at(rows, row, ns)) ||
                     (in_cycles && !isnan(table_number_at(rows, row, clock)));
        if (in_cycles != in_ns && !(unit == UNIT_CYCLES ? in_cycles : in_ns))
            return false;
    }
    return true;
}

static const char *choose_unit(const struct table *rows, enum latency_unit unit)
{
    bool cycles = has_unit(rows, UNIT_CYCLES), ns = has_unit(rows, UNIT_NS);
    if (cycles && unit != UNIT_NS)
        return "cycles";
    if (ns && unit != UNIT_CYCLES)
        return "ns";
    if (cycles || ns)
        error_record(STATUS_USAGE, "some rows have no latency in %s; use --unit %s",
                     ns ? "cycles" : "nanoseconds", ns ? "ns" : "cycles");
    error_record(STATUS_USAGE, "some rows have only cycles and others only nanoseconds; draw them "
                               "apart");
    return NULL;
}

static bool has_usable_row(const struct table *rows)
{
    return table_count(rows, 0, COL(status), "disturbed") < rows->row_count ||
           failure(STATUS_UNTRUSTED, "every row is disturbed, so there is nothing to draw; measure "
                                     "again when the device is idle");
}

static bool prepare(struct table *rows, const struct plot_source *sources, size_t count,
                    struct plot_spec spec)
{
    for (size_t i = 0; i < count; i++)
        if (!append_source(rows, sources[i].rows, spec.marks_levels))
            return false;
    if (spec.annotate)
        spec.annotate(rows);
    return has_usable_row(rows) && legend_name_runs(rows, sources, count, spec.runs) &&
           thinning_apply(rows, spec.marks_levels);
}

static bool fill_column(struct table *rows, const char *name, double value)
{
    int column = table_add_column(rows, name, COLUMN_NUMBER, DECIMALS);
    for (size_t row = 0; column >= 0 && row < rows->row_count; row++)
        rows->columns[column].cells[row].number = value;
    return column >= 0;
}

static bool put_size(struct table *rows, struct plot_size size)
{
    return size.width_in == 0 || (fill_column(rows, "plot_width_in", size.width_in) &&
                                  fill_column(rows, "plot_height_in", size.height_in) &&
                                  fill_column(rows, "plot_dots_per_in", size.dots_per_in));
}

bool plot_draw(struct plot_spec spec, const struct plot_source *sources, size_t count,
               struct plot_options options, const char *path)
{
    const char *kind = plot_kind_of(sources, count);
    if (kind && !spec.script)
        return failure(STATUS_USAGE,
                       "%.500s has rows of kind '%.40s', which have no picture; draw a "
                       "measurement, such as a sweep",
                       name_of(sources), kind);
    struct table rows = {0};
    struct gnuplot_job job = {spec.script, &rows, format_of(path), NULL};
    if (kind && job.format && prepare(&rows, sources, count, spec) && put_size(&rows, options.size))
        job.unit = choose_unit(&rows, options.unit);
    bool drawn = job.unit && gnuplot_draw(&job, path);
    table_free(&rows);
    return drawn;
}
