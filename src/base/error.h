/* The first failure on this thread: its status and its one-line message.
 *
 * A function that can fail calls failure() and returns false or NULL. Later failures are usually
 * consequences of the first, so they do not replace it. */
#pragma once

#include "macros.h"

#include <signal.h>
#include <stdbool.h>

/* The program exits with these numbers, and the library returns them. */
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
/* Puts `before` in front of the recorded message and the formatted text after it, so that a caller
 * can name a flag that its callee knows nothing of. Returns false. */
bool error_enclose(const char *before, const char *format, ...) PRINTF_LIKE(2);
int error_status(void); /* STATUS_OK while nothing has failed */
const char *error_text(void);
void error_clear(void);

/* Watches a variable in which a signal handler stores the signal's number. Once it is set,
 * error_none() records the signal as this thread's failure. */
void error_watch(const volatile sig_atomic_t *caught_signal);
/* What this thread watches, for a thread that it starts; NULL if nothing. */
const volatile sig_atomic_t *error_watched(void);
/* False once something has failed, or a watched signal has come. */
bool error_none(void);
