/* Facts about the machine that the program runs on. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

double host_now_ns(void);
/* What can be taken without swapping, or meeting a container's limit. */
uint64_t host_free_bytes(void);
/* The rest of the first line of a file that starts with `key`, less leading blanks and colons.
 * False, and "", if there is none. */
bool host_read_value(const char *path, const char *key, char *value, size_t size);
uint64_t host_read_number(const char *path, const char *key); /* likewise; 0 if there is none */
