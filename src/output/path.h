/* What kind of thing an output path names. */
#pragma once

#include <limits.h>
#include <stdbool.h>

enum path_kind {
    PATH_STDOUT,
    PATH_DIRECT,      /* a device, a FIFO or an open descriptor */
    PATH_REPLACEABLE, /* a regular file, or none yet */
};

enum path_kind output_path_kind(const char *path);
/* Follows symbolic links, also one whose file does not exist yet. False with errno set. */
bool output_path_follow(const char *path, char target[PATH_MAX]);
