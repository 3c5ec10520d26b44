/* The recordings that `compare` works on: what is kept of each once its file has been read. */
#pragma once

#include "commands/compare/rules/checks.h"
#include "results/result.h"

enum trait_class {
    TRAIT_MODEL = 1,   /* what makes devices alike */
    TRAIT_SETTING = 2, /* changes what is measured */
    TRAIT_CONTEXT = 4, /* should not matter, but may explain a difference */
    TRAIT_EXTENT = 8,  /* the modes and sizes that it covers */
    TRAIT_ANY = TRAIT_MODEL | TRAIT_SETTING | TRAIT_CONTEXT | TRAIT_EXTENT,
};

enum { TRAIT_COUNT = 23 };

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

const char *recordings_keep(struct recordings *recordings, const char *format, ...) PRINTF_LIKE(2);
enum outcome recording_outcome(const struct recording *recording);

struct phrase {
    char text[1024];
};

/* Appends, after `separator` unless the phrase is empty. What does not fit is cut. */
void phrase_add(struct phrase *phrase, const char *separator, const char *format, ...)
    PRINTF_LIKE(3);

/* "node17 GPU-1a2b3c4d-... (node17.csv)", with the parts that are known. */
struct phrase recording_name(const struct recording *recording);
