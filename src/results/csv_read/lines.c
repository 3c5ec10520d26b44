#include "lines.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

bool lines_fail(const struct lines *lines, size_t number, const char *format, ...)
{
    char cause[512];
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    return failure(STATUS_FAILED, "%s, line %zu: %s", lines->name, number, cause);
}

/* Keeps more than the longest record in the buffer, so that none is cut by its end. */
static bool refill(struct lines *lines)
{
    size_t left = lines->filled - lines->next;
    if (lines->is_drained || left > CSV_MAX_LINE_BYTES + 2)
        return true;
    memmove(lines->buffer, lines->buffer + lines->next, left);
    size_t room = sizeof lines->buffer - left;
    size_t got = fread(lines->buffer + left, 1, room, lines->stream);
    lines->next = 0;
    lines->filled = left + got;
    lines->total_bytes += got;
    lines->is_drained = got < room;
    if (ferror(lines->stream))
        return failure(STATUS_FAILED, "cannot read %s: %s; name a CSV file", lines->name,
                       strerror(errno));
    if (lines->total_bytes > CSV_MAX_FILE_BYTES)
        return lines_fail(lines, lines->number, "the input exceeds the limit of %d GiB; split it",
                          CSV_MAX_FILE_BYTES >> 30);
    return error_none();
}

/* The offset of the first CR or LF, or `length`. It looks a piece at a time, so that a file with
 * only one of the two is not searched far ahead for the other on every line. */
static size_t find_break(const char *text, size_t length)
{
    enum { PIECE = 512 };
    for (size_t at = 0; at < length; at += PIECE) {
        size_t piece = length - at < PIECE ? length - at : PIECE;
        const char *feed = memchr(text + at, '\n', piece);
        const char *ret = memchr(text + at, '\r', feed ? (size_t)(feed - text) - at : piece);
        if (ret || feed)
            return (size_t)((ret ? ret : feed) - text);
    }
    return length;
}

/* The same outside quoted fields; `length` + 1 if a quote is never closed. */
static size_t find_unquoted_break(struct lines *lines, size_t length, char separator)
{
    enum { AT_START, IN_PLAIN, IN_QUOTES } state = AT_START;
    for (size_t at = 0; at < length; at++) {
        char c = lines->text[at];
        if (state == IN_QUOTES) {
            lines->inner_breaks += c == '\n';
            state = c == '"' ? AT_START : IN_QUOTES; /* so a doubled quote opens again */
        } else if (c == '\n' || c == '\r') {
            return at;
        } else if (c == separator) {
            state = AT_START;
        } else if (state == AT_START && c != ' ') {
            state = c == '"' ? IN_QUOTES : IN_PLAIN;
        }
    }
    return length + (state == IN_QUOTES);
}

static bool starts_with(const struct lines *lines, const char *mark)
{
    size_t length = strlen(mark);
    return lines->filled - lines->next >= length &&
           memcmp(lines->buffer + lines->next, mark, length) == 0;
}

static bool check_line(const struct lines *lines)
{
    if (starts_with(lines, "\xff\xfe") || starts_with(lines, "\xfe\xff"))
        return lines_fail(lines, lines->number, "the text is UTF-16; save it as CSV in UTF-8");
    if (memchr(lines->text, '\0', lines->length))
        return lines_fail(lines, lines->number,
                          "binary data (a workbook, an archive, UTF-16 or a damaged file); "
                          "save it as CSV in UTF-8");
    return true;
}

static bool find_record(struct lines *lines, char separator)
{
    size_t left = lines->filled - lines->next;
    size_t reach = left > CSV_MAX_LINE_BYTES ? CSV_MAX_LINE_BYTES + 1 : left;
    lines->text = lines->buffer + lines->next;
    lines->length = find_break(lines->text, reach);
    if (separator && memchr(lines->text, '"', lines->length) && *lines->text != '#')
        lines->length = find_unquoted_break(lines, reach, separator);
    if (lines->length > reach)
        return lines_fail(lines, lines->number,
                          "a quote is never closed; the file is cut off, or the quote is stray");
    return check_line(lines);
}

/* JSON is often one long line, so this comes before the limit on lines. */
static bool is_json(const struct lines *lines)
{
    const char *c = lines->text;
    const char *end = lines->buffer + lines->filled;
    bool is_open = false;
    for (; c < end && *c && strchr("{[ \t\r\n", *c); c++) {
        is_open |= *c == '{' || *c == '[';
        if (!is_open && (*c == '\r' || *c == '\n'))
            return false;
    }
    return is_open && c < end && (*c == '"' || *c == '}' || *c == ']');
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
    if (!refill(lines))
        return false;
    if (starts_with(lines, "\xef\xbb\xbf")) /* on any line: files are concatenated */
        lines->next += 3;
    if (lines->next == lines->filled || !refill(lines) || !find_record(lines, separator))
        return false;
    if (!separator && is_json(lines))
        return lines_fail(
            lines, lines->number,
            "this is JSON, which l2chase does not read back; record CSV (-o FILE.csv)");
    if (lines->length > CSV_MAX_LINE_BYTES)
        return lines_fail(lines, lines->number,
                          "the line exceeds the limit of %d KiB; name a CSV result of l2chase",
                          CSV_MAX_LINE_BYTES >> 10);
    lines->next += lines->length;
    lines->is_ended = lines->next < lines->filled;
    lines->next += starts_with(lines, "\r\n") ? 2 : lines->is_ended;
    soften_spaces(lines);
    return true;
}

/* Copies a quoted field's inside. `from` is past the opening quote; returns past the closing one.
 */
static const char *copy_quoted(const char *from, const char *end, char **to)
{
    while (from < end) {
        char c = *from++;
        if (c == '"' && (from == end || *from != '"'))
            break;
        from += c == '"';
        *(*to)++ = (char)((unsigned char)c < ' ' ? ' ' : c);
    }
    return from;
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static const char *trim(const char *start, char *end)
{
    while (end > start && is_blank(end[-1]))
        end--;
    *end = '\0';
    while (is_blank(*start))
        start++;
    return start;
}

void lines_split(const struct lines *lines, char separator, struct fields *fields)
{
    const char *from = lines->text;
    const char *end = from + lines->length;
    char *to = fields->bytes;
    size_t count = 0;
    fields->used = 0;
    do {
        const char *start = to;
        while (from < end && *from == ' ')
            from++;
        if (from < end && *from == '"')
            from = copy_quoted(from + 1, end, &to);
        while (from < end && *from != separator)
            *to++ = *from++;
        const char *text = trim(start, to++);
        fields->text[count < CSV_MAX_COLUMNS ? count : CSV_MAX_COLUMNS] = text;
        count++;
        if (*text)
            fields->used = count;
    } while (from++ < end);
    fields->count = count;
}
