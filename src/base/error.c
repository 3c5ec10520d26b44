#include "error.h"

#include <ctype.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int first_status;
static char first_text[2048];
static volatile sig_atomic_t caught_signal;

static void write_text(char *from, const char *format, va_list values)
{
    vsnprintf(from, sizeof first_text - (size_t)(from - first_text), format, values);
    for (char *c = from; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = '?';
}

void error_record(int status, const char *format, ...)
{
    if (!error_none()) /* after a signal, a call that fails was most likely cut short by it */
        return;
    first_status = status;
    va_list values;
    va_start(values, format);
    write_text(first_text, format, values);
    va_end(values);
}

void error_append(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    write_text(first_text + strlen(first_text), format, values);
    va_end(values);
}

int error_status(void)
{
    return first_status;
}

const char *error_text(void)
{
    return first_text;
}

void error_clear(void)
{
    first_status = STATUS_OK;
    first_text[0] = '\0';
}

static void note_signal(int number)
{
    caught_signal = number;
}

void signals_catch(void)
{
    static const int stops[] = {SIGINT, SIGTERM, SIGHUP};
    /* No SA_RESTART: a signal must also end a wait for input, or for a full pipe. */
    struct sigaction note = {.sa_handler = note_signal};
    for (size_t i = 0; i < COUNT_OF(stops); i++) {
        struct sigaction before;
        /* A kernel cannot be interrupted, so a second Ctrl-C ends the process instead. */
        note.sa_flags = stops[i] == SIGINT ? (int)SA_RESETHAND : 0;
        sigaction(stops[i], &note, &before);
        if (stops[i] == SIGHUP && before.sa_handler == SIG_IGN) /* under nohup */
            sigaction(SIGHUP, &before, NULL);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

bool error_none(void)
{
    int number = caught_signal;
    if (number && first_status == STATUS_OK) {
        first_status = STATUS_SIGNAL + number;
        snprintf(first_text, sizeof first_text, "interrupted by SIG%s",
                 number == SIGINT    ? "INT"
                 : number == SIGTERM ? "TERM"
                                     : "HUP");
    }
    return first_status == STATUS_OK;
}

static void *checked(void *block, size_t count, size_t size)
{
    if (!block)
        error_record(STATUS_FAILED, "out of host memory for %.0f bytes; free some, or ask for less",
                     (double)count * (double)size);
    return block;
}

void *alloc_array(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size), count, size);
}

void *resize_array(void *block, size_t count, size_t size)
{
    return checked(reallocarray(block, count ? count : 1, size), count, size);
}
