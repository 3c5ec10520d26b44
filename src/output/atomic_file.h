/* Files that replace an earlier one only when they are complete.
 *
 * The bytes go to a draft beside the file, NAME.partial, which is renamed at the end. What cannot
 * be replaced (standard output, a device, a FIFO) is written directly. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

struct atomic_file {
    FILE *stream;          /* NULL once closed; its descriptor may be handed to a child process */
    const char *name;      /* for messages */
    char target[PATH_MAX]; /* with symbolic links followed */
    char draft[PATH_MAX];  /* empty when the file is written directly */
    off_t sound_bytes;     /* what the last good checkpoint left in the draft, less its ending */
    const char *ending;
};

/* Whether `path` can be written, leaving nothing behind. "-" is standard output, here and below. */
bool atomic_file_check(const char *path);
/* Whether two paths name one file, be it there yet or not. */
bool atomic_file_same(const char *path, const char *other);

/* After a successful open, call one of commit, abandon and discard. */
bool atomic_file_open(struct atomic_file *file, const char *path);
/* Opens STEM + `extension`, or STEM-2 + `extension` and so on if that exists, where STEM is `path`
 * without its extension. Replaces nothing; the name it took is in `target`. */
bool atomic_file_open_beside(struct atomic_file *file, const char *path, const char *extension);

/* Sends on what was written. A draft is followed by `ending` until more is written, so that it is
 * a sound file at any time. On failure it goes back to the checkpoint before. */
bool atomic_file_checkpoint(struct atomic_file *file, const char *ending);

/* Closes the file and puts it in place. On failure, abandon or discard it. */
bool atomic_file_commit(struct atomic_file *file);
void atomic_file_abandon(struct atomic_file *file); /* the draft stays, under its own name */
void atomic_file_discard(struct atomic_file *file); /* the draft is removed */

/* Opens, calls `write` and commits; any failure leaves the earlier file and no draft. */
bool atomic_file_write(const char *path, bool (*write)(FILE *stream, const void *context),
                       const void *context);
/* Flushes standard output. A reader that has gone, such as `head`, is the failure 128 + SIGPIPE. */
bool atomic_file_flush_stdout(void);
