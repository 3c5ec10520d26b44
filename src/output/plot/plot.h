/* Pictures of results. */
#pragma once

#include "plot_size.h"
#include "results/curves.h"
#include "results/result.h"

enum latency_unit { UNIT_AUTO = -1, UNIT_CYCLES, UNIT_NS };

/* What makes rows one run, which gets its own colour and its own name in the legend. */
enum plot_runs {
    RUNS_BY_DEVICE, /* the same run on the same device; the command varies its own settings */
    RUNS_BY_MODE,   /* and the same mode */
    RUNS_BY_SETUP,  /* and all the same settings, but any mode */
    RUNS_BY_ID,     /* the same run, whatever the device */
};

/* How a command's rows are drawn. */
struct plot_spec {
    const char *script; /* in plots/; NULL if they have no picture */
    enum plot_runs runs;
    bool marks_levels; /* they are sweeps, and the script also gets their levels */
    /* Adds columns plot_* of the command's own to the rows that the script reads; may be NULL. */
    void (*annotate)(struct table *rows);
};

/* What --unit and --plot-size ask for. */
struct plot_options {
    enum latency_unit unit;
    struct plot_size size;
};

struct plot_source {
    const struct table *rows;
    const char *name; /* the file it came from, for the legend; may be NULL */
};

/* Checks, before any measuring, that `path` ends in .svg, .png or .pdf and can be written. */
bool plot_check_path(const char *path);
/* The kind of all the rows; NULL, with the error, unless there are rows and they are of one kind.
 */
const char *plot_kind_of(const struct plot_source *sources, size_t count);
/* An earlier file at `path` is replaced only on success. */
bool plot_draw(struct plot_spec spec, const struct plot_source *sources, size_t count,
               struct plot_options options, const char *path);

/* Adds the curves of one setup to the summary, drawn in text, at most 78 columns wide. */
bool text_chart_add(struct result *result, const struct curves *curves, size_t setup);
