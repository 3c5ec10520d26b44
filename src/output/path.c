#include "path.h"

#include "atomic_file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

static bool same_inode(const struct stat *one, const struct stat *other)
{
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

static bool names_descriptor(const char *path)
{
    return !strcmp(path, "/dev/stderr") || !strncmp(path, "/dev/fd/", 8) ||
           !strncmp(path, "/proc/self/fd/", 14);
}

enum path_kind output_path_kind(const char *path)
{
    struct stat file, out;
    if (strcmp(path, "-") == 0)
        return PATH_STDOUT;
    if (stat(path, &file) != 0)
        return PATH_REPLACEABLE;
    if (fstat(STDOUT_FILENO, &out) == 0 && same_inode(&file, &out))
        return PATH_STDOUT;
    return S_ISREG(file.st_mode) && !names_descriptor(path) ? PATH_REPLACEABLE : PATH_DIRECT;
}

static char *file_name(char *path)
{
    char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool output_path_follow(const char *path, char target[PATH_MAX])
{
    char link[PATH_MAX];
    char *end = target;
    for (int links = 0; links < MAX_LINKS; links++) {
        size_t room = (size_t)(target + PATH_MAX - end);
        if (strlen(path) >= room) {
            errno = ENAMETOOLONG;
            return false;
        }
        memcpy(end, path, strlen(path) + 1);
        ssize_t length = readlink(target, link, sizeof link - 1);
        if (length < 0)
            return errno == EINVAL || errno == ENOENT;
        link[length] = '\0';
        path = link;
        end = link[0] == '/' ? target : file_name(target);
    }
    errno = ELOOP;
    return false;
}

static bool stat_folder(char *path, struct stat *folder)
{
    char *name = file_name(path);
    char first = *name;
    *name = '\0';
    bool found = stat(name == path ? "." : path, folder) == 0;
    *name = first;
    return found;
}

bool atomic_file_same(const char *path, const char *other)
{
    struct stat first, second;
    if (stat(path, &first) == 0 && stat(other, &second) == 0)
        return same_inode(&first, &second);
    char one[PATH_MAX], two[PATH_MAX];
    return output_path_follow(path, one) && output_path_follow(other, two) &&
           strcmp(file_name(one), file_name(two)) == 0 && stat_folder(one, &first) &&
           stat_folder(two, &second) && same_inode(&first, &second);
}
