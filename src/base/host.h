/* Facts about the machine that the program runs on. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

double host_now_ns(void);
/* The memory that can be allocated without swapping or reaching a control group's limit. */
uint64_t host_free_bytes(void);
/* Finds the file's first line that starts with `key`, and copies the rest of that line without its
 * leading blanks and colons. False, with `value` empty, if there is no such line. */
bool host_read_value(const char *path, const char *key, char *value, size_t size);
uint64_t host_read_number(const char *path, const char *key); /* likewise; 0 if there is none */
