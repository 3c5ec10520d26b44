/* Pictures of results. */
#pragma once

#include "results/curves.h"

enum latency_unit { UNIT_AUTO = -1, UNIT_CYCLES, UNIT_NS };

struct plot_source {
    const struct table *rows;
    const char *name; /* the file it came from, for the legend; may be NULL */
};

/* Checks, before any measuring, that `path` ends in .svg, .png or .pdf and can be written. */
bool plot_check_path(const char *path);
bool plot_has_gnuplot(void);
/* Draws rows of any one kind. An earlier file at `path` is replaced only on success. */
bool plot_draw(const struct plot_source *sources, size_t count, enum latency_unit unit,
               const char *path);

/* Adds the curves of one setup to the summary, drawn in text, at most 78 columns wide. */
bool text_chart_add(struct result *result, const struct curves *curves, size_t setup);
