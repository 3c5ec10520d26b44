/* A saved plan as a JSON file. docs/tune.md has the format. */
#pragma once

#include "experiments/tune/plan.h"

#include <stdio.h>

enum { PLAN_FORMAT = 1 };

/* For atomic_file_write; `plan` is a struct saved_plan. */
bool plan_file_write(FILE *stream, const void *plan);
/* False, with the error, unless it is a whole plan with possible values. A zero must follow the
 * text. `name` is for messages. */
bool plan_file_parse(struct saved_plan *plan, const char *text, size_t bytes, const char *name);
bool plan_file_read(struct saved_plan *plan, const char *path);
