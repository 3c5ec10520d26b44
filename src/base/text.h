/* Text for people: UTF-8, safe on a terminal, wrapped. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* The length of the printable UTF-8 character at `text`; 0 for a control or an invalid byte. */
size_t text_printable_bytes(const char *text);
size_t text_width(const char *text, size_t length);
/* Writes `length` bytes, with '?' for each that a terminal could take as a command. */
void text_put(FILE *stream, const char *text, size_t length);
/* Continues a line that has reached `column`, and ends it. Further lines start at that column. */
void text_wrap(FILE *stream, const char *text, size_t column, size_t width);

/* `extension` includes its dot. Ignores case. */
bool text_has_extension(const char *path, const char *extension);
