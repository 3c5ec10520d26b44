/* Keeps the runs in a picture apart, and names them for its legend. */
#include "plot_table.h"

#include "base/alloc.h"
#include "base/units.h"
#include "results/row_groups.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_BYTES = 256 };

struct legend_run {
    size_t first_row, source;
    char name[NAME_BYTES];
};

struct runs {
    const struct table *rows;
    const struct plot_source *sources;
    int window_column;
    double *windows; /* for each row, the window of its run; all 0 where windows part no runs */
    int dividers[COLUMN_IDS]; /* the columns in which a change starts a new run */
    size_t divider_count;
    struct legend_run run[PLOT_MAX_RUNS];
    size_t count;
};

static bool divides(enum plot_runs by, enum column_id id)
{
    if (by == RUNS_BY_SETUP)
        return column_parts_curves(&column_specs[id]);
    return id == COLUMN_ID_run_id ||
           (by != RUNS_BY_ID && (id == COLUMN_ID_device || id == COLUMN_ID_uuid)) ||
           (by == RUNS_BY_MODE && id == COLUMN_ID_mode);
}

static bool same_cell(const struct table *rows, int column, size_t a, size_t b)
{
    double first = table_number_at(rows, a, column), second = table_number_at(rows, b, column);
    return (first == second || (isnan(first) && isnan(second))) &&
           strcmp(table_text_at(rows, a, column), table_text_at(rows, b, column)) == 0;
}

static bool belongs(const struct runs *runs, const struct legend_run *run, size_t source,
                    size_t row)
{
    if (run->source != source || runs->windows[run->first_row] != runs->windows[row])
        return false;
    for (size_t i = 0; i < runs->divider_count; i++)
        if (!same_cell(runs->rows, runs->dividers[i], run->first_row, row))
            return false;
    return true;
}

/* The run of this row, which is added if it is new; NULL when there are too many. */
static struct legend_run *run_of(struct runs *runs, size_t source, size_t row)
{
    for (size_t i = runs->count; i-- > 0;)
        if (belongs(runs, &runs->run[i], source, row))
            return &runs->run[i];
    if (runs->count == PLOT_MAX_RUNS)
        return NULL;
    runs->run[runs->count] = (struct legend_run){.first_row = row, .source = source};
    return &runs->run[runs->count++];
}

/* The file's name without the folders that all runs share. */
static const char *file_name(const struct runs *runs, const struct legend_run *run)
{
    const char *name = runs->sources[run->source].name, *start = name;
    for (const char *slash; start && (slash = strchr(start, '/')); start = slash + 1)
        for (size_t i = 0; i < runs->count; i++) {
            const char *other = runs->sources[runs->run[i].source].name;
            if (!other || strncmp(name, other, (size_t)(slash + 1 - name)) != 0)
                return start;
        }
    return start ? start : "";
}

static struct phrase describe(const struct runs *runs, const struct legend_run *run,
                              const struct column_spec *spec)
{
    struct phrase value = spec == &column_specs[COLUMN_ID_file]
                              ? phrase_of("%s", file_name(runs, run))
                              : curves_setting(runs->rows, run->first_row, spec->name);
    return phrase_of("%s%s", *value.text ? spec->legend.before : spec->legend.absent, value.text);
}

/* NULL after the last. */
static const struct column_spec *of_rank(int rank)
{
    for (size_t i = 0; i < COLUMN_IDS; i++)
        if (column_specs[i].legend.rank == rank)
            return &column_specs[i];
    return NULL;
}

/* A column enters the name only if it tells the run from one that still reads the same. */
static void name_run(const struct runs *runs, struct legend_run *run, enum plot_runs by)
{
    bool told_apart[PLOT_MAX_RUNS] = {false};
    size_t alike = runs->count - 1;
    const struct column_spec *spec;
    for (int rank = 1; (spec = of_rank(rank)); rank++) {
        if (by == RUNS_BY_SETUP && spec == &column_specs[COLUMN_ID_mode])
            continue; /* such a run has a line for each mode */
        size_t alike_before = alike;
        struct phrase own = describe(runs, run, spec);
        for (size_t i = 0; i < runs->count; i++)
            if (!told_apart[i] && strcmp(own.text, describe(runs, &runs->run[i], spec).text) != 0) {
                told_apart[i] = true;
                alike--;
            }
        if (alike < alike_before)
            TEXT_APPEND(run->name, "%s%s", *run->name ? " · " : "", own.text);
    }
    if (alike > 0)
        TEXT_APPEND(run->name, "%srun %td", *run->name ? " · " : "", run - runs->run + 1);
}

static bool find_runs(struct runs *runs, size_t source_count, enum plot_runs by)
{
    for (size_t source = 0, row = 0; source < source_count; source++) {
        const struct table *own_rows = runs->sources[source].rows;
        if (by == RUNS_BY_SETUP && !row_groups_windows(own_rows, runs->windows + row))
            return false;
        for (size_t i = 0; i < own_rows->row_count; i++, row++) {
            struct legend_run *run = run_of(runs, source, row);
            if (!run)
                return failure(STATUS_USAGE,
                               "more than %d runs cannot be told apart in one picture; give "
                               "fewer, or draw a fleet with `l2chase compare --fleet --plot`",
                               PLOT_MAX_RUNS);
            run->first_row =
                row_groups_fuller_row(runs->rows, runs->window_column, run->first_row, row);
        }
    }
    return true;
}

static void put_names(struct table *rows, struct runs *runs, size_t source_count, enum plot_runs by)
{
    for (size_t i = 0; i < runs->count; i++)
        name_run(runs, &runs->run[i], by);
    int column = table_add_column(rows, "run", COLUMN_TEXT, 0);
    for (size_t source = 0, row = 0; source < source_count; source++)
        for (size_t i = 0; i < runs->sources[source].rows->row_count; i++, row++)
            table_set_text(rows, row, column, run_of(runs, source, row)->name);
}

bool legend_name_runs(struct table *rows, const struct plot_source *sources, size_t count,
                      enum plot_runs by)
{
    struct runs runs = {rows, sources, .window_column = table_find(rows, COL(window_bytes)),
                        .windows = alloc_array(rows->row_count, sizeof(double))};
    for (enum column_id id = 0; id < COLUMN_IDS; id++)
        if (divides(by, id))
            runs.dividers[runs.divider_count++] = table_find(rows, column_specs[id].name);
    if (runs.windows && find_runs(&runs, count, by))
        put_names(rows, &runs, count, by);
    free(runs.windows);
    return error_status() == STATUS_OK;
}
