/* Every column and JSON key of an earlier release is still written. */
#include "drive.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A line reads "command line: key key ...". JSON has the columns' names too. */
static void check_line(char *line)
{
    char *keys = strstr(line, ": ");
    assert_non_null(keys);
    *keys = '\0';
    assert_int_equal(drive("%s --format json", line), STATUS_OK);
    const char *json = scratch_read("out");
    for (const char *key = strtok(keys + 1, " \n"); key; key = strtok(NULL, " \n")) {
        char quoted[64];
        snprintf(quoted, sizeof quoted, "\"%s\":", key);
        if (!strstr(json, quoted))
            fail_msg("%s no longer writes %s", line, key);
    }
}

static void no_name_has_gone(void **state)
{
    (void)state;
    glob_t found = {0};
    assert_int_equal(glob(L2CHASE_SOURCE_DIR "/tests/releases/*/names.txt", 0, NULL, &found), 0);
    assert_int_equal(drive("sweep -o sweep.csv"), STATUS_OK);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        FILE *names = fopen(found.gl_pathv[i], "r");
        assert_non_null(names);
        for (char line[4096]; fgets(line, sizeof line, names);)
            check_line(line);
        fclose(names);
    }
    globfree(&found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {DRIVE_TEST(no_name_has_gone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
