/* The recordings that `compare` works on: what is kept of each once its file has been read. */
#pragma once

#include "base/text.h"
#include "commands/compare/rules/checks.h"
#include "results/result.h"

/* A recording's traits are its columns of the roles model, setting and context, and its extent:
 * the modes and the sizes that it covers. */
enum {
    TRAIT_EXTENT = 1 << 8,
    TRAIT_ANY = ROLE_MODEL | ROLE_SETTING | ROLE_CONTEXT | TRAIT_EXTENT,
    TRAIT_COUNT = 2 + COLUMN_IDS,
};

struct traits {
    const char *text[TRAIT_COUNT]; /* NULL where the file has no such column */
};

/* One run on one device with one set of settings, or a file that holds none. */
struct recording {
    const char *file, *device, *uuid, *host, *run_id;
    double sm_count, l2_bytes;
    struct traits traits;
    struct compared_run compared;
    size_t row_count, disturbed_rows;
    const char *defect; /* why it cannot be compared; NULL if it can */
    bool is_unreadable;

    const struct recording *base; /* what it was compared with, or else */
    size_t group;                 /* its group in the fleet, from 1 up */
};

struct recordings {
    struct recording *list;
    size_t count;
    struct table texts; /* owns the text that they point to */
};

/* Appends the file's recordings, and keeps none of its rows. A file that cannot be used is
 * appended with its defect: false means that the whole command must stop. */
bool recordings_read(struct recordings *recordings, const char *path);
/* Names those with defects or disturbed rows. True if any has a defect. */
bool recordings_warn(const struct recordings *recordings, struct result *result);
void recordings_free(struct recordings *recordings);

const char *recordings_keep(struct recordings *recordings, const char *text);
enum outcome recording_outcome(const struct recording *recording);

/* "node17 GPU-1a2b3c4d-... (node17.csv)", with the parts that are known. */
struct phrase recording_name(const struct recording *recording);
