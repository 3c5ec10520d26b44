/* The first failure of a run: its exit status and its one-line message.
 *
 * A function that can fail calls failure() and returns false or NULL. Later failures are usually
 * consequences of the first, so they do not replace it. */
#ifndef L2CHASE_FAULT_H
#define L2CHASE_FAULT_H

#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_DEVICE = 3,
    EXIT_DIFFERENT = 4,
    EXIT_UNTRUSTED = 5,
    EXIT_SIGNAL = 128, /* plus the signal's number */
};

/* The message reads "cause and value; remedy". Control characters in it become '?'. */
void fault_record(int status, const char *format, ...) PRINTF_LIKE(2);
#define failure(...) (fault_record(__VA_ARGS__), fault_false())

static inline bool fault_false(void)
{
    return false;
}

void fault_append(const char *format, ...) PRINTF_LIKE(1); /* to the recorded message */
int fault_status(void);                                    /* EXIT_DONE while nothing has failed */
const char *fault_text(void);
void fault_clear(void);

/* Makes SIGINT, SIGTERM and SIGHUP set a flag, and a closed pipe or a size limit a write error. */
void fault_catch_signals(void);
/* False once something has failed. Turns a caught signal into the failure 128 + signal. */
bool fault_free(void);

/* calloc and reallocarray that record their failure. A failed resize leaves `block` valid. */
void *alloc_array(size_t count, size_t size);
void *resize_array(void *block, size_t count, size_t size);

#endif
