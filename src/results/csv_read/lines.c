#include "lines.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

bool lines_fail(const struct lines *lines, size_t number, const char *format, ...)
{
    char cause[512] = "";
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    return failure(STATUS_FAILED, "%s, line %zu: %s", lines->name, number, cause);
}

/* Feeds getline. It turns CR and CRLF into LF, and enforces the limits, which getline cannot. */
static ssize_t read_source(void *cookie, char *bytes, size_t size)
{
    struct lines *lines = cookie;
    if (lines->unbroken_bytes > CSV_MAX_LINE_BYTES || !error_none())
        return 0;
    size_t count = fread(bytes, 1, size, lines->source), kept = count;
    if (ferror(lines->source))
        return failure(STATUS_FAILED, "cannot read %s: %s; name a CSV file", lines->name,
                       strerror(errno));
    if ((lines->total_bytes += count) > CSV_MAX_FILE_BYTES)
        return lines_fail(lines, lines->number, "the input exceeds the limit of %d GiB; split it",
                          CSV_MAX_FILE_BYTES >> 30);
    if (lines->follows_return || memchr(bytes, '\r', count)) {
        kept = 0;
        for (size_t i = 0; i < count; i++) {
            bool is_second_half = lines->follows_return && bytes[i] == '\n';
            lines->follows_return = bytes[i] == '\r';
            if (!is_second_half)
                bytes[kept++] = (char)(lines->follows_return ? '\n' : bytes[i]);
        }
    }
    lines->unbroken_bytes = memchr(bytes, '\n', kept) ? 0 : lines->unbroken_bytes + kept;
    return (ssize_t)kept;
}

bool lines_open(struct lines *lines, FILE *source, const char *name)
{
    lines->source = source;
    lines->name = name;
    lines->stream = fopencookie(lines, "r", (cookie_io_functions_t){.read = read_source});
    if (lines->stream)
        setvbuf(lines->stream, lines->buffer, _IOFBF, sizeof lines->buffer);
    return lines->stream ||
           failure(STATUS_FAILED, "out of host memory to read %s; free some", name);
}

void lines_close(struct lines *lines)
{
    if (lines->stream)
        fclose(lines->stream);
    free(lines->line);
}

enum quoting { AT_START, IN_PLAIN, IN_QUOTES };

static bool ends_in_quotes(const char *text, size_t length, char separator, enum quoting state)
{
    for (const char *c = text; c < text + length; c++)
        if (state == IN_QUOTES)
            state = *c == '"' ? AT_START : IN_QUOTES; /* so a doubled quote opens again */
        else if (*c == separator)
            state = AT_START;
        else if (state == AT_START && *c != ' ')
            state = *c == '"' ? IN_QUOTES : IN_PLAIN;
    return state == IN_QUOTES;
}

/* JSON starts with opening brackets and then a quote or a closing bracket, which may be on the next
 * line. */
static bool is_json(struct lines *lines, const char *line)
{
    size_t length = strspn(line, "{[ \t\n");
    bool is_open = lines->follows_bracket || strcspn(line, "{[") < length;
    lines->follows_bracket = is_open && !line[length];
    return is_open && line[length] && strchr("\"}]", line[length]);
}

/* Adds a line to the record. False at the end and on failure. */
static bool read_line(struct lines *lines, char separator)
{
    ssize_t count = getline(&lines->line, &lines->line_room, lines->stream);
    if (count <= 0 || !error_none())
        return false;
    if (lines->number > CSV_MAX_LINES)
        return lines_fail(lines, lines->number, "the input exceeds the limit of %d lines; split it",
                          CSV_MAX_LINES);
    /* A byte order mark can start any line, since files are concatenated. */
    const char *line = lines->line + (strncmp(lines->line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    size_t length = (size_t)(lines->line + count - line);
    if (strncmp(line, "\xff\xfe", 2) == 0 || strncmp(line, "\xfe\xff", 2) == 0)
        return lines_fail(lines, lines->number, "the text is UTF-16; save it as CSV in UTF-8");
    if (strlen(line) < length)
        return lines_fail(lines, lines->number,
                          "binary data (a workbook, an archive, UTF-16 or a damaged file); "
                          "save it as CSV in UTF-8");
    size_t json_start = lines->number - lines->follows_bracket;
    if (!separator && is_json(lines, line)) /* it is often one long line, so this comes first */
        return lines_fail(
            lines, json_start,
            "this is JSON, which l2chase does not read back; record CSV (-o FILE.csv)");
    lines->is_ended = lines->line[count - 1] == '\n';
    if (lines->length + length - lines->is_ended > CSV_MAX_LINE_BYTES)
        return lines->length == 0 &&
               lines_fail(lines, lines->number,
                          "the line exceeds the limit of %d KiB; name a CSV result of l2chase",
                          CSV_MAX_LINE_BYTES >> 10);
    memcpy(lines->text + lines->length, line, length);
    lines->length += length;
    return true;
}

/* Spreadsheets and web pages put no-break spaces in names and between thousands. */
static void soften_spaces(struct lines *lines)
{
    char *to = memchr(lines->text, '\xc2', lines->length);
    if (!to)
        return;
    const char *end = lines->text + lines->length;
    for (const char *from = to; from < end; from++) {
        bool is_hard = from + 1 < end && from[0] == '\xc2' && from[1] == '\xa0';
        *to++ = (char)(is_hard ? ' ' : *from);
        from += is_hard;
    }
    lines->length = (size_t)(to - lines->text);
}

bool lines_next(struct lines *lines, char separator)
{
    lines->number += 1 + lines->inner_breaks;
    lines->inner_breaks = 0;
    lines->length = 0;
    if (!read_line(lines, separator))
        return false;
    bool is_open = separator && separator != BLANKS && *lines->text != '#' &&
                   memchr(lines->text, '"', lines->length) &&
                   ends_in_quotes(lines->text, lines->length, separator, AT_START);
    while (is_open) {
        size_t start = lines->length;
        lines->inner_breaks++;
        if (!read_line(lines, separator))
            return lines_fail(
                lines, lines->number,
                "a quote is never closed; the file is cut off, or the quote is stray");
        is_open = ends_in_quotes(lines->text + start, lines->length - start, separator, IN_QUOTES);
    }
    lines->length -= lines->is_ended;
    soften_spaces(lines);
    lines->text[lines->length] = '\0';
    return true;
}

char lines_first_character(const struct lines *lines)
{
    return lines->text[strspn(lines->text, " \t")];
}

bool lines_starts_with_digit(const struct lines *lines)
{
    return isdigit((unsigned char)lines_first_character(lines));
}

bool lines_is_ornament(const struct lines *lines)
{
    return strspn(lines->text, "-=+|:,; \t") == lines->length;
}
