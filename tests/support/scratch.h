/* A temporary working folder for a test, and the files in it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

int scratch_enter(void **state); /* also clears the error */
int scratch_leave(void **state);

void scratch_write(const char *path, const char *text);
/* Both results are valid until the next call. */
const char *scratch_read(const char *path);
const char *scratch_names(void); /* the folder's entries, sorted, each followed by a space */
