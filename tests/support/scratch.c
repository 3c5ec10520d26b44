#include "scratch.h"

#include "base/error.h"

#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char folder[64];

int scratch_enter(void **state)
{
    (void)state;
    error_clear();
    snprintf(folder, sizeof folder, "/tmp/l2chase-test-XXXXXX");
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *kind, int flag, struct FTW *walk)
{
    (void)kind, (void)flag, (void)walk;
    return remove(path);
}

int scratch_leave(void **state)
{
    (void)state;
    return chdir("/") || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void scratch_write(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

const char *scratch_read(const char *path)
{
    static char text[1 << 22];
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return text;
}

const char *scratch_names(void)
{
    static char names[4096];
    glob_t found = {0};
    glob("*", 0, NULL, &found);
    names[0] = '\0';
    for (size_t i = 0; i < found.gl_pathc; i++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s ", found.gl_pathv[i]);
    globfree(&found);
    return names;
}
