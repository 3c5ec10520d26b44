/* Keeps the runs in a picture apart, and names them for its legend. */
#include "plot_table.h"

#include "base/units.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { NAME_BYTES = 256, MAX_DIVIDERS = 32 };

struct trait {
    const char *column; /* NULL stands for the file's name */
    const char *before; /* the words before its value */
    const char *absent;
};

/* In the order in which a reader would want to hear of them. */
static const struct trait traits[] = {
    {"device", "", "unnamed device"},
    {"memory", "", "device memory"},
    {"mode", "", "no mode"},
    {"evict_bytes", "evict ", "nothing evicted"},
    {"hit_ratio", "window at ratio ", "no window"},
    {"set_aside_bytes", "set-aside ", "no set-aside"},
    {"hit_prop", "hit ", "no window"},
    {"miss_prop", "miss ", "no window"},
    {"attach", "on ", "no window"},
    {"evict_mode", "evict by ", "nothing evicted"},
    {"stride_bytes", "stride ", "unknown stride"},
    {"pattern", "", "unknown pattern"},
    {"method", "", "unknown method"},
    {"carveout_pct", "carve-out ", "default carve-out"},
    {"host", "", "unnamed host"},
    {"sm", "SM ", "no SM"},
    {"driver", "driver ", "no driver"},
    {"uuid", "", "no UUID"},
    {NULL, "", "unnamed file"},
    {"seed", "seed ", "no seed"},
    {"time", "", "undated"},
    {"run_id", "", "no run_id"},
};

struct run {
    size_t first_row, source;
    char name[NAME_BYTES];
};

struct runs {
    const struct table *rows;
    const struct plot_source *sources;
    int columns[COUNT_OF(traits)];
    int dividers[MAX_DIVIDERS]; /* the columns in which a change starts a new run */
    size_t divider_count;
    struct run run[PLOT_MAX_RUNS];
    size_t count;
};

/* A run of these kinds has a line for each mode. */
static bool is_of_curves(const char *kind)
{
    return !strcmp(kind, "sweep") || !strcmp(kind, "levels");
}

static void divide_by(struct runs *runs, const char *name)
{
    int column = table_find(runs->rows, name);
    if (column >= 0 && runs->divider_count < MAX_DIVIDERS)
        runs->dividers[runs->divider_count++] = column;
}

/* Other commands than the sweep vary their settings within a run, and `compare` even the device. */
static void choose_dividers(struct runs *runs, const char *kind)
{
    divide_by(runs, "run_id");
    if (strcmp(kind, "compare") == 0)
        return;
    divide_by(runs, "device");
    divide_by(runs, "uuid");
    if (!strcmp(kind, "hist") || !strcmp(kind, "map"))
        divide_by(runs, "mode");
    for (size_t i = 0; is_of_curves(kind) && curves_setup_column(i); i++)
        divide_by(runs, curves_setup_column(i));
}

static bool same_cell(const struct table *rows, int column, size_t a, size_t b)
{
    double first = table_number_at(rows, a, column), second = table_number_at(rows, b, column);
    return (first == second || (isnan(first) && isnan(second))) &&
           strcmp(table_text_at(rows, a, column), table_text_at(rows, b, column)) == 0;
}

static bool belongs(const struct runs *runs, const struct run *run, size_t source, size_t row)
{
    if (run->source != source)
        return false;
    for (size_t i = 0; i < runs->divider_count; i++)
        if (!same_cell(runs->rows, runs->dividers[i], run->first_row, row))
            return false;
    return true;
}

/* The run of this row, which is added if it is new; NULL when there are too many. */
static const struct run *run_of(struct runs *runs, size_t source, size_t row)
{
    for (size_t i = runs->count; i-- > 0;)
        if (belongs(runs, &runs->run[i], source, row))
            return &runs->run[i];
    if (runs->count == PLOT_MAX_RUNS)
        return NULL;
    runs->run[runs->count] = (struct run){.first_row = row, .source = source};
    return &runs->run[runs->count++];
}

/* The file's name without the folders that all runs share. */
static const char *file_name(const struct runs *runs, const struct run *run)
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

static void describe(const struct runs *runs, const struct run *run, size_t index,
                     char words[NAME_BYTES])
{
    const struct trait *trait = &traits[index];
    int column = runs->columns[index];
    double number = table_number_at(runs->rows, run->first_row, column);
    const char *text =
        trait->column ? table_text_at(runs->rows, run->first_row, column) : file_name(runs, run);
    if (isnan(number))
        snprintf(words, NAME_BYTES, "%s%s", *text ? trait->before : trait->absent, text);
    else if (runs->rows->columns[column].type == COLUMN_BYTES)
        snprintf(words, NAME_BYTES, "%s%s", trait->before, units_size(number).text);
    else
        snprintf(words, NAME_BYTES, "%s%.15g", trait->before, number);
}

static void extend_name(struct run *run, const char *words)
{
    size_t used = strlen(run->name);
    snprintf(run->name + used, sizeof run->name - used, "%s%s", used ? " · " : "", words);
}

/* A trait enters the name only if it tells the run from one that still reads the same. */
static void name_run(const struct runs *runs, struct run *run, const char *kind)
{
    bool told_apart[PLOT_MAX_RUNS] = {false};
    size_t alike = runs->count - 1;
    char own[NAME_BYTES], other[NAME_BYTES];
    for (size_t trait = 0; trait < COUNT_OF(traits); trait++) {
        if (is_of_curves(kind) && traits[trait].column && !strcmp(traits[trait].column, "mode"))
            continue;
        size_t alike_before = alike;
        describe(runs, run, trait, own);
        for (size_t i = 0; i < runs->count; i++) {
            describe(runs, &runs->run[i], trait, other);
            if (!told_apart[i] && strcmp(own, other) != 0) {
                told_apart[i] = true;
                alike--;
            }
        }
        if (alike < alike_before)
            extend_name(run, own);
    }
    snprintf(own, sizeof own, "run %td", run - runs->run + 1);
    if (alike > 0)
        extend_name(run, own);
}

bool legend_name_runs(struct table *rows, const struct plot_source *sources, size_t count,
                      const char *kind)
{
    struct runs runs = {.rows = rows, .sources = sources};
    for (size_t i = 0; i < COUNT_OF(traits); i++)
        runs.columns[i] = traits[i].column ? table_find(rows, traits[i].column) : -1;
    choose_dividers(&runs, kind);
    for (size_t source = 0, row = 0; source < count; source++)
        for (size_t i = 0; i < sources[source].rows->row_count; i++)
            if (!run_of(&runs, source, row++))
                return failure(STATUS_USAGE,
                               "more than %d runs cannot be told apart in one picture; give "
                               "fewer, or draw a fleet with `l2chase compare --fleet --plot`",
                               PLOT_MAX_RUNS);
    for (size_t i = 0; i < runs.count; i++)
        name_run(&runs, &runs.run[i], kind);
    int column = table_add_column(rows, "run", COLUMN_TEXT, 0);
    for (size_t source = 0, row = 0; source < count; source++)
        for (size_t i = 0; i < sources[source].rows->row_count; i++, row++)
            table_set_text(rows, row, column, run_of(&runs, source, row)->name);
    return error_status() == STATUS_OK;
}
