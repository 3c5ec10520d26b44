/* Reads JSON where it lies. A value is a pointer to its first letter, in a text that json_check has
 * passed. NULL stands for a value that is missing, and may be passed on. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define JSON_SPACE " \t\r\n"

/* The text's one value. NULL if it is not JSON; `fault` is then where it stops being so. A zero
 * must lie at `end`. */
const char *json_check(const char *text, const char *end, const char **fault);

/* The items of an array, or the keys and values of an object in turn. */
const char *json_first(const char *container);
const char *json_next(const char *item);
const char *json_member(const char *object, const char *key);

double json_number(const char *value); /* NAN if it is none */
/* False unless it is a string of printable ASCII that fits. */
bool json_ascii(const char *value, char *text, size_t size);
