/* Text for people: UTF-8, safe on a terminal, wrapped. */
#pragma once

#include "macros.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

/* Appends to a string in a buffer of `size` bytes. What does not fit is cut. */
void text_append_list(char *text, size_t size, const char *format, va_list values);
void text_append(char *text, size_t size, const char *format, ...) PRINTF_LIKE(3);
#define TEXT_APPEND(array, ...) text_append(array, sizeof(array), __VA_ARGS__)

/* A string that a function can return by value. Use as phrase_of(...).text. */
struct phrase {
    char text[1024];
};

struct phrase phrase_of(const char *format, ...) PRINTF_LIKE(1);
/* Appends, after `separator` unless the phrase is empty. */
#define phrase_add(phrase, separator, ...)                                                         \
    (TEXT_APPEND((phrase)->text, "%s", *(phrase)->text ? (separator) : ""),                        \
     TEXT_APPEND((phrase)->text, __VA_ARGS__))

/* The length of the printable UTF-8 character at `text`; 0 for a control, a noncharacter or an
 * invalid byte. */
size_t text_printable_bytes(const char *text);
size_t text_width(const char *text, size_t length);
/* Writes `length` bytes, with '?' for each that a terminal could take as a command. */
void text_put(FILE *stream, const char *text, size_t length);
/* Continues a line that has reached `column`, and ends it. Further lines start at that column. */
void text_wrap(FILE *stream, const char *text, size_t column, size_t width);

/* `extension` includes its dot. Ignores case. */
bool text_has_extension(const char *path, const char *extension);
