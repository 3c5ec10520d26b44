/* Runs one of the scripts in plots/. No name that a user chose is ever an argument of gnuplot. */
#pragma once

#include "results/table.h"

struct gnuplot_job {
    const char *script;
    struct table *rows; /* is changed, so that gnuplot reads its text as it was */
    const char *format; /* svg, png or pdf */
    const char *unit;   /* cycles or ns */
};

bool gnuplot_is_installed(void);
/* An earlier file at `path` is replaced only on success. */
bool gnuplot_draw(const struct gnuplot_job *job, const char *path);
