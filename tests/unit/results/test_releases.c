/* Every cell that an earlier release wrote is read back as it stands. */
#include "near.h"
#include "results/csv_read.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

/* l2chase quotes no field, so every comma ends one. */
static void check_row(const struct table *table, size_t row, char *line)
{
    size_t index = 0;
    for (const char *field; (field = strsep(&line, ",")); index++) {
        assert_true(index < table->column_count);
        const struct column *column = &table->columns[index];
        if (column->type == COLUMN_TEXT)
            assert_string_equal(column->cells[row].text, field);
        else if (*field)
            assert_true(column->cells[row].number == strtod(field, NULL));
        else
            assert_true(isnan(column->cells[row].number));
    }
    assert_int_equal(index, table->column_count);
}

static void check_file(const char *path)
{
    struct table table = {0};
    assert_true(csv_read_file(path, &table));
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    size_t lines = 0;
    for (char line[4096]; fgets(line, sizeof line, file); lines++) {
        assert_true(lines <= table.row_count);
        line[strcspn(line, "\n")] = '\0';
        if (lines > 0)
            check_row(&table, lines - 1, line);
    }
    assert_int_equal(lines, 1 + table.row_count);
    fclose(file);
    table_free(&table);
}

static void every_cell_is_read(void **state)
{
    (void)state;
    glob_t found = {0};
    assert_int_equal(glob(L2CHASE_SOURCE_DIR "/tests/releases/*/*.csv", 0, NULL, &found), 0);
    assert_int_equal(
        glob(L2CHASE_SOURCE_DIR "/tests/releases/*/*/*.csv", GLOB_APPEND, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        check_file(found.gl_pathv[i]);
    globfree(&found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_cell_is_read)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
