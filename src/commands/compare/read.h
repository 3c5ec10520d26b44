/* Reads the operands of `compare` into recordings. */
#pragma once

#include "cli.h"
#include "recordings.h"

/* Appends the recordings of a file or of a report's folder, and keeps none of their rows. A file
 * that cannot be used is appended with its defect: false means that the whole command must stop.
 * `columns` is the value of --columns, or NULL. */
bool recordings_read(struct recordings *recordings, const char *operand, const char *columns);

/* The same for the operands from `first` on, in their order. `result` is told of the progress. */
bool recordings_read_all(struct recordings *recordings, const struct cli_args *args, size_t first,
                         const char *columns, const struct result *result);

bool recordings_is_folder(const char *operand);
/* Whether `path` is one of the recorded files of this operand, as a report's folder. */
bool recordings_folder_holds(const char *operand, const char *path);
/* Refuses such an `output`, which may be NULL. The driver protects only the operands themselves. */
bool recordings_spare_folders(const struct cli_args *args, const char *output);
