/* Pictures of results. */
#ifndef L2CHASE_FIGURE_H
#define L2CHASE_FIGURE_H

#include "results/curves.h"

enum latency_unit { UNIT_AUTO = -1, UNIT_CYCLES, UNIT_NS };

struct figure_source {
    const struct table *rows;
    const char *name; /* the file it came from, for the legend; may be NULL */
};

/* Checks, before any measuring, that `path` ends in .svg, .png or .pdf and can be written. */
bool figure_check_path(const char *path);
bool figure_has_gnuplot(void);
/* Draws rows of any one kind. An earlier file at `path` is replaced only on success. */
bool figure_draw(const struct figure_source *sources, size_t count, enum latency_unit unit,
                 const char *path);

/* Adds the curves of one setup to the summary, drawn in text, at most 78 columns wide. */
bool figure_sketch(struct result *result, const struct curves *curves, size_t setup);

#endif
