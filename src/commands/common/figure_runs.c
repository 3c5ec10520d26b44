/* Keeps the runs in a picture apart, and names them for its legend. */
#include "figure_rows.h"

#include "l2chase/units.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { NAME_BYTES = 256 };

struct trait {
    const char *column; /* NULL stands for the file's name */
    const char *before; /* the words before its value */
    const char *absent;
    const char *kinds; /* where a change in it starts a new run: "" is nowhere, NULL everywhere */
};

/* In the order in which a reader would want to hear of them. */
static const struct trait traits[] = {
    {"device", "", "unnamed device", NULL},
    {"memory", "", "device memory", NULL},
    {"mode", "", "no mode", "hist map levels"},
    {"evict_bytes", "evict ", "nothing evicted", "sweep"},
    {"hit_ratio", "window at ratio ", "no window", "sweep"},
    {"set_aside_bytes", "set-aside ", "no set-aside", "sweep"},
    {"hit_prop", "hit ", "no window", "sweep"},
    {"miss_prop", "miss ", "no window", "sweep"},
    {"attach", "on ", "no window", "sweep"},
    {"evict_mode", "evict by ", "nothing evicted", "sweep"},
    {"stride_bytes", "stride ", "unknown stride", "sweep"},
    {"pattern", "", "unknown pattern", "sweep"},
    {"method", "", "unknown method", "sweep"},
    {"carveout_pct", "carve-out ", "default carve-out", "sweep"},
    {"host", "", "unnamed host", NULL},
    {"sm", "SM ", "no SM", "sweep"},
    {"driver", "driver ", "no driver", ""},
    {"uuid", "", "no UUID", NULL},
    {NULL, "", "unnamed file", ""},
    {"seed", "seed ", "no seed", "sweep"},
    {"time", "", "undated", ""},
    {"run_id", "", "no run_id", NULL},
};

struct run {
    size_t first_row, source;
    char name[NAME_BYTES];
};

struct runs {
    const struct table *rows;
    const struct figure_source *sources;
    int columns[COUNT_OF(traits)];
    bool divides[COUNT_OF(traits)];
    struct run run[FIGURE_MAX_RUNS];
    size_t count;
};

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
    for (size_t i = 0; i < COUNT_OF(traits); i++)
        if (runs->divides[i] && !same_cell(runs->rows, runs->columns[i], run->first_row, row))
            return false;
    return true;
}

/* The run of this row, which is added if it is new; NULL when there are too many. */
static const struct run *run_of(struct runs *runs, size_t source, size_t row)
{
    for (size_t i = runs->count; i-- > 0;)
        if (belongs(runs, &runs->run[i], source, row))
            return &runs->run[i];
    if (runs->count == FIGURE_MAX_RUNS)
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
    bool told_apart[FIGURE_MAX_RUNS] = {false};
    size_t alike = runs->count - 1;
    char own[NAME_BYTES], other[NAME_BYTES];
    for (size_t trait = 0; trait < COUNT_OF(traits); trait++) {
        if (!strcmp(kind, "sweep") && traits[trait].column && !strcmp(traits[trait].column, "mode"))
            continue; /* a run of a sweep has a line for each mode */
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

bool figure_name_runs(struct table *rows, const struct figure_source *sources, size_t count,
                      const char *kind)
{
    struct runs runs = {.rows = rows, .sources = sources};
    for (size_t i = 0; i < COUNT_OF(traits); i++) {
        runs.columns[i] = traits[i].column ? table_find(rows, traits[i].column) : -1;
        runs.divides[i] = !traits[i].kinds || strstr(traits[i].kinds, kind);
    }
    for (size_t source = 0, row = 0; source < count; source++)
        for (size_t i = 0; i < sources[source].rows->row_count; i++)
            if (!run_of(&runs, source, row++))
                return failure(EXIT_USAGE,
                               "more than %d runs cannot be told apart in one picture; give "
                               "fewer, or draw a fleet with `l2chase compare --fleet --plot`",
                               FIGURE_MAX_RUNS);
    for (size_t i = 0; i < runs.count; i++)
        name_run(&runs, &runs.run[i], kind);
    int column = table_add_column(rows, "run", COLUMN_TEXT, 0);
    for (size_t source = 0, row = 0; source < count; source++)
        for (size_t i = 0; i < sources[source].rows->row_count; i++, row++)
            table_set_text(rows, row, column, run_of(&runs, source, row)->name);
    return fault_status() == EXIT_DONE;
}
