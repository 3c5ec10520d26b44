#include "fields.h"

#include "names.h"
#include "number.h"

#include <ctype.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

/* Copies the inside of a quoted field, from past its opening quote. Returns what follows it. */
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

/* Copies a field up to the next blank, without the colon of a label such as "4k:". */
static const char *copy_word(const char *from, const char *end, const char *start, char **to)
{
    while (from < end && !is_blank(*from))
        *(*to)++ = *from++;
    *to -= *to - start > 1 && (*to)[-1] == ':';
    return from;
}

/* Copies a field with its trailing blanks. Returns where its separator stands, or `end`. */
static const char *copy_field(const char *from, const char *end, char separator, bool is_first,
                              struct fields *fields, char **to)
{
    const char *start = *to;
    while (from < end && (*from == ' ' || (*from == '\t' && separator == BLANKS)))
        from++;
    if (from < end && *from == '"') {
        from = copy_quoted(from + 1, end, to);
        fields->quoted++;
        fields->starts_quoted |= is_first;
    }
    if (separator == BLANKS)
        return copy_word(from, end, start, to);
    while (from < end && *from != separator)
        *(*to)++ = *from++;
    return from;
}

static bool ends_as_before(const struct fields *fields, size_t index, const char *rest,
                           size_t length)
{
    return fields->to_end[index] == length &&
           memcmp(fields->line + CSV_MAX_LINE_BYTES - length, rest, length) == 0;
}

/* `known` is how many fields of the line above may be kept. */
static void split(const char *line, size_t length, char separator, size_t known,
                  struct fields *fields)
{
    const char *from = line, *end = line + length;
    char *to = fields->bytes;
    size_t count = 0, used = 0;
    fields->first_repeated = SIZE_MAX;
    fields->quoted = 0;
    fields->starts_quoted = false;
    while (separator == BLANKS && end > from && is_blank(end[-1]))
        end--;
    do {
        size_t rest = (size_t)(end - from);
        if (count < known && ends_as_before(fields, count, from, rest)) {
            memcpy(fields->line + CSV_MAX_LINE_BYTES - length, line, length - rest);
            fields->first_repeated = count;
            fields->used = fields->used > count ? fields->used : used;
            return;
        }
        if (count < CSV_MAX_COLUMNS)
            fields->to_end[count] = rest;
        if (separator != BLANKS)
            to = fields->bytes + CSV_MAX_LINE_BYTES - rest;
        const char *start = to;
        from = copy_field(from, end, separator, count == 0, fields, &to);
        const char *text = trim(start, to++);
        fields->text[count < CSV_MAX_COLUMNS ? count : CSV_MAX_COLUMNS] = text;
        count++;
        used = *text ? count : used;
    } while (from++ < end);
    memcpy(fields->line + CSV_MAX_LINE_BYTES - length, line, length);
    fields->count = count;
    fields->used = used;
}

void fields_split(const char *line, size_t length, char separator, struct fields *fields)
{
    split(line, length, separator, 0, fields);
}

void fields_split_next(const char *line, size_t length, char separator, struct fields *fields)
{
    split(line, length, separator, fields->count <= CSV_MAX_COLUMNS ? fields->count : 0, fields);
}

static void drop(struct fields *fields, size_t index)
{
    size_t kept = fields->count < CSV_MAX_COLUMNS ? fields->count : CSV_MAX_COLUMNS;
    memmove(&fields->text[index], &fields->text[index + 1], (kept - index) * sizeof *fields->text);
    fields->count--;
    fields->used -= fields->used > index;
}

void fields_drop_first(struct fields *fields)
{
    drop(fields, 0);
}

static bool is_unit_of(const char *word, const char *before)
{
    if (isalpha((unsigned char)*before))
        return *word == '(' || *word == '[';
    return isdigit((unsigned char)*before) && isalpha((unsigned char)*word) &&
           (unit_bytes_of(word) > 0 || unit_latency_column(word));
}

void fields_join_units(struct fields *fields, bool keeps_places)
{
    for (size_t i = 1; i < fields_kept(fields); i++) {
        if (!is_unit_of(fields->text[i], fields->text[i - 1]))
            continue;
        const char *end = strchr(fields->text[i - 1], '\0');
        memset(fields->bytes + (end - fields->bytes), ' ', (size_t)(fields->text[i] - end));
        if (!keeps_places)
            drop(fields, i--);
    }
}

size_t fields_count_numbers(const struct fields *fields)
{
    size_t count = 0;
    for (size_t i = 0; i < fields_kept(fields); i++) {
        struct number number;
        count += number_read(fields->text[i], &number) && !isnan(number.value);
    }
    return count;
}
