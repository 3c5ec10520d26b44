/* The first failure of a run: its exit status and its one-line message.
 *
 * A function that can fail calls failure() and returns false or NULL. Later failures are usually
 * consequences of the first, so they do not replace it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

enum status {
    STATUS_OK = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_DEVICE = 3,
    STATUS_DIFFERENT = 4,
    STATUS_UNTRUSTED = 5,
    STATUS_SIGNAL = 128, /* plus the signal's number */
};

/* The message reads "cause and value; remedy". Control characters in it become '?'. */
void error_record(int status, const char *format, ...) PRINTF_LIKE(2);
#define failure(...) (error_record(__VA_ARGS__), error_false())

static inline bool error_false(void)
{
    return false;
}

void error_append(const char *format, ...) PRINTF_LIKE(1); /* to the recorded message */
int error_status(void);                                    /* STATUS_OK while nothing has failed */
const char *error_text(void);
void error_clear(void);

/* Makes SIGINT, SIGTERM and SIGHUP set a flag, and a closed pipe or a size limit a write error. */
void signals_catch(void);
/* False once something has failed. Turns a caught signal into the failure 128 + signal. */
bool error_none(void);

/* calloc and reallocarray that record their failure. A failed resize leaves `block` valid. */
void *alloc_array(size_t count, size_t size);
void *resize_array(void *block, size_t count, size_t size);
