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
    const char *text[TRAIT_COUNT]; /* "" for none; NULL where the file does not tell */
};

/* One usable run of an experiment, or the sweep of one memory. Each has settings of its own. */
struct recording_part {
    size_t experiment;
    const char *memory; /* of a sweep; else "" */
    bool is_other_memory;
    struct traits traits;
};

/* What one file or folder holds of one device with one set of settings: one experiment, or
 * one of each. A file that holds none of these is a recording too, with a defect. */
struct recording {
    const char *file, *device, *uuid, *host, *run_id;
    double sm_count, l2_bytes;
    struct traits traits; /* of its first run that is not of another memory */
    struct recording_part *parts;
    size_t part_count;
    struct compared_run compared;
    size_t row_count, disturbed_rows;
    const char *throttle; /* what held its clock down; NULL if its rows name nothing */
    const char *defect;   /* why it cannot be compared; NULL if it can */
    bool is_unreadable;
    bool has_mixed_curves; /* the defect is that repeats of a size disagree */

    const struct recording *base; /* what it was compared with, or else */
    size_t group;                 /* its group in the fleet, from 1 up */
};

struct recordings {
    struct recording *list;
    size_t count;
    struct table texts; /* owns the text that they point to */
};

struct recording recording_of_file(const char *file); /* with nothing else known */
/* With the device and the run of this row. `recordings` keeps the texts. */
struct recording recording_of_row(struct recordings *recordings, const char *file,
                                  const struct table *rows, size_t row);
/* Returns the copy in the list, which is valid until the next is appended; NULL on failure. */
struct recording *recordings_append(struct recordings *recordings,
                                    const struct recording *recording);
/* Moves all of `from` to the end of the list. `from` is empty afterwards, also on failure. */
void recordings_take(struct recordings *recordings, struct recordings *from);
/* Names those with defects or disturbed rows. True if any has a defect. */
bool recordings_warn(const struct recordings *recordings, struct result *result);
void recordings_free(struct recordings *recordings);

const char *recordings_keep(struct recordings *recordings, const char *text); /* a lasting copy */
bool recording_add_part(struct recording *recording, const struct recording_part *part);
/* The part of `other` that this part of `one` is compared with; NULL if there is none. */
const struct recording_part *recording_counterpart(const struct recording *one,
                                                   const struct recording_part *part,
                                                   const struct recording *other);
enum outcome recording_outcome(const struct recording *recording);

/* "node17 GPU-1a2b3c4d-... (node17.csv)", with the parts that are known. */
struct phrase recording_name(const struct recording *recording);
