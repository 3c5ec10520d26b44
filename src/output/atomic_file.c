#include "atomic_file.h"

#include "base/error.h"
#include "path.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SUFFIX_ROOM = 24, /* what a name must leave free for ".partial-123" */
    MAX_NUMBER = 100000,
    FIFO_POLL_US = 10000,
};

static const char stdout_name[] = "standard output";

static const char *remedy(int error)
{
    if (error == ENOSPC || error == EDQUOT || error == EFBIG)
        return "free some space, or write somewhere else";
    if (error == ENOENT)
        return "create its folder first";
    if (error == EISDIR)
        return "name a file in it";
    return error == EPIPE ? "keep its reader running" : "write somewhere else";
}

static bool cannot_write(const char *name)
{
    int error = errno;
    const char *quote = name == stdout_name ? "" : "'";
    return failure(name == stdout_name && error == EPIPE ? STATUS_SIGNAL + SIGPIPE : STATUS_FAILED,
                   "cannot write %s%.1024s%s: %s; %s", quote, name, quote, strerror(error),
                   remedy(error));
}

/* Creates the first of STEM+suffix, STEM-2+suffix, ... that does not exist. */
static FILE *create_new(char created[PATH_MAX], const char *path, size_t stem_bytes,
                        const char *suffix)
{
    const char *slash = strrchr(path, '/');
    size_t longest = (slash ? (size_t)(slash + 1 - path) : 0) + NAME_MAX - SUFFIX_ROOM;
    int stem = (int)(stem_bytes < longest ? stem_bytes : longest);
    for (int number = 1; number < MAX_NUMBER; number++) {
        int length = number == 1
                         ? snprintf(created, PATH_MAX, "%.*s%s", stem, path, suffix)
                         : snprintf(created, PATH_MAX, "%.*s-%d%s", stem, path, number, suffix);
        errno = ENAMETOOLONG;
        FILE *stream = length < PATH_MAX ? fopen(created, "wxe") : NULL;
        if (stream)
            return stream;
        if (errno != EEXIST)
            break;
    }
    created[0] = '\0';
    return NULL;
}

static FILE *open_draft(struct atomic_file *file, const char *path)
{
    if (!output_path_follow(path, file->target))
        return NULL;
    struct stat earlier;
    bool exists = stat(file->target, &earlier) == 0;
    if (exists && access(file->target, W_OK) != 0)
        return NULL;
    FILE *stream = create_new(file->draft, file->target, strlen(file->target), ".partial");
    if (stream && exists)
        fchmod(fileno(stream), earlier.st_mode & ACCESSPERMS);
    return stream;
}

/* A FIFO waits for its reader. Polling lets a signal end the wait. */
static FILE *open_direct(const char *path)
{
    struct stat kind;
    bool fifo = stat(path, &kind) == 0 && S_ISFIFO(kind.st_mode);
    int descriptor;
    while ((descriptor = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY)) < 0) {
        if (!fifo || errno != ENXIO || !error_none())
            return NULL;
        usleep(FIFO_POLL_US);
    }
    FILE *stream = fcntl(descriptor, F_SETFL, O_APPEND) == 0 ? fdopen(descriptor, "a") : NULL;
    if (!stream)
        close(descriptor);
    return stream;
}

bool atomic_file_open(struct atomic_file *file, const char *path)
{
    enum path_kind kind = output_path_kind(path);
    *file = (struct atomic_file){.name = kind == PATH_STDOUT ? stdout_name : path, .ending = ""};
    file->stream = kind == PATH_STDOUT   ? stdout
                   : kind == PATH_DIRECT ? open_direct(path)
                                         : open_draft(file, path);
    return file->stream || cannot_write(path);
}

bool atomic_file_open_beside(struct atomic_file *file, const char *path, const char *extension)
{
    *file = (struct atomic_file){.name = file->target, .ending = ""};
    const char *dot = strrchr(path, '.');
    size_t stem_bytes = dot && !strchr(dot, '/') ? (size_t)(dot - path) : strlen(path);
    file->stream = create_new(file->draft, path, stem_bytes, extension);
    memcpy(file->target, file->draft, sizeof file->target);
    return file->stream || cannot_write(path);
}

bool atomic_file_check(const char *path)
{
    struct stat kind;
    if (stat(path, &kind) == 0 && S_ISFIFO(kind.st_mode)) /* closing it would end its reader */
        return access(path, W_OK) == 0 || cannot_write(path);
    struct atomic_file file;
    if (!atomic_file_open(&file, path))
        return false;
    atomic_file_discard(&file);
    return true;
}

static bool flushed(FILE *stream)
{
    return fflush(stream) == 0 && !ferror(stream);
}

/* The ending lies beyond the stream's position, where the next bytes overwrite it. */
static bool end_draft(FILE *stream, off_t at, const char *ending)
{
    for (ssize_t written; *ending; ending += written, at += written)
        if ((written = pwrite(fileno(stream), ending, strlen(ending), at)) < 0)
            return false;
    return ftruncate(fileno(stream), at) == 0;
}

bool atomic_file_checkpoint(struct atomic_file *file, const char *ending)
{
    if (!file->draft[0])
        return flushed(file->stream) || cannot_write(file->name);
    if (flushed(file->stream) && end_draft(file->stream, ftello(file->stream), ending)) {
        file->sound_bytes = ftello(file->stream);
        file->ending = ending;
        return true;
    }
    cannot_write(file->name);
    __fpurge(file->stream);
    end_draft(file->stream, file->sound_bytes, file->ending);
    return false;
}

static bool close_stream(struct atomic_file *file)
{
    FILE *stream = file->stream;
    file->stream = NULL;
    return !stream || stream == stdout || fclose(stream) == 0;
}

bool atomic_file_commit(struct atomic_file *file)
{
    if (file->draft[0]) /* a child process may have written through the descriptor */
        fseeko(file->stream, 0, SEEK_END);
    if (!atomic_file_checkpoint(file, ""))
        return false;
    if (!close_stream(file) || (file->draft[0] && rename(file->draft, file->target) != 0))
        return cannot_write(file->name);
    file->draft[0] = '\0';
    return true;
}

void atomic_file_abandon(struct atomic_file *file)
{
    close_stream(file);
}

void atomic_file_discard(struct atomic_file *file)
{
    close_stream(file);
    if (file->draft[0])
        unlink(file->draft);
    file->draft[0] = '\0';
}

bool atomic_file_write(const char *path, bool (*write)(FILE *stream, const void *context),
                       const void *context)
{
    struct atomic_file file;
    if (!atomic_file_open(&file, path))
        return false;
    bool ok = write(file.stream, context) && atomic_file_commit(&file);
    atomic_file_discard(&file);
    return ok;
}

bool atomic_file_flush_stdout(void)
{
    return flushed(stdout) || cannot_write(stdout_name);
}
