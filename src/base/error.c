#include "error.h"

#include "text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

enum { TEXT_BYTES = 2048 };

static _Thread_local int first_status;
static _Thread_local char first_text[TEXT_BYTES];
static _Thread_local const volatile sig_atomic_t *watched;

static void write_text(const char *before, const char *middle, const char *format, va_list values)
{
    char text[TEXT_BYTES] = "";
    TEXT_APPEND(text, "%s%s", before, middle);
    text_append_list(text, sizeof text, format, values);
    for (size_t i = 0; i < TEXT_BYTES; i++)
        first_text[i] = (char)(text[i] && iscntrl((unsigned char)text[i]) ? '?' : text[i]);
}

void error_record(int status, const char *format, ...)
{
    if (!error_none()) /* after a signal, a call that fails was most likely cut short by it */
        return;
    first_status = status;
    va_list values;
    va_start(values, format);
    write_text("", "", format, values);
    va_end(values);
}

bool error_enclose(const char *before, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    write_text(before, first_text, format, values);
    va_end(values);
    return false;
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

void error_watch(const volatile sig_atomic_t *caught_signal)
{
    watched = caught_signal;
}

const volatile sig_atomic_t *error_watched(void)
{
    return watched;
}

bool error_none(void)
{
    int number = watched ? *watched : 0;
    if (number && first_status == STATUS_OK) {
        first_status = STATUS_SIGNAL + number;
        snprintf(first_text, sizeof first_text, "interrupted by SIG%s",
                 number == SIGINT    ? "INT"
                 : number == SIGTERM ? "TERM"
                                     : "HUP");
    }
    return first_status == STATUS_OK;
}
