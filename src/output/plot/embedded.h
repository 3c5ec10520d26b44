/* Files that the build copies into the binary, so that it needs nothing beside it. */
#pragma once

struct embedded_file {
    const char *name; /* without a folder: "sweep.gp" */
    const char *text;
};

/* The scripts in plots/, sorted by name and ended by a NULL name. */
extern const struct embedded_file embedded_plots[];
