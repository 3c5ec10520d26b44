/* Runs the program's real commands on the stand-in's machine. */
#pragma once

#include "base/error.h"
#include "machine.h"
#include "scratch.h"

#define DRIVE_TEST(test) cmocka_unit_test_setup_teardown(test, drive_enter, drive_leave)

int drive_enter(void **state); /* a scratch folder and a new machine */
int drive_leave(void **state);

/* Runs a command line whose words are separated by spaces, and returns its exit status. Its
 * output is left in the files `out` and `err`. The test fails if the runtime was misused or
 * anything leaked. */
int drive_as_is(const char *line);
/* The same, and the test also fails unless every GPU is left as it was found. */
int drive(const char *format, ...) PRINTF_LIKE(1);
bool gpus_are_as_found(void);

/* The CSV rows that the last command wrote to standard output. */
size_t row_count(void);
void read_rows_of(const char *path); /* in their place */
double number_at(size_t row, const char *column);
const char *text_at(size_t row, const char *column);

/* Standard error ends with its only line that is not a warning, and that line holds `words`. */
bool error_holds(const char *words);

void assert_near(size_t row, const char *column, double value, double tolerance);
#define assert_row(row, column, value) assert_near(row, column, value, 0)
void assert_said(const char *words); /* on standard error */
/* The command exits with that status and that error, and has written nothing. */
void assert_refused(const char *line, int status, const char *words);
