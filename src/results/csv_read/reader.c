/* Decides what each line of a file is: a header, a row, or something to pass over. */
#include "base/alloc.h"
#include "section.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct reader {
    struct lines lines;
    struct section section;
    struct fields fields;
    struct number numbers[CSV_MAX_COLUMNS];
    size_t stray_line, stray_width; /* the last line above the first header that has numbers */
};

static const char separators[] = ",;\t|";

static size_t kept_fields(const struct fields *fields)
{
    return fields->used < CSV_MAX_COLUMNS ? fields->used : CSV_MAX_COLUMNS;
}

static size_t count_numbers(const struct fields *fields)
{
    size_t count = 0;
    for (size_t i = 0; i < kept_fields(fields); i++) {
        struct number number;
        count += number_read(fields->text[i], &number) && !isnan(number.value);
    }
    return count;
}

/* "kind,sweep" is a title, and a row that has run into the next file's header is no header. */
static bool is_header(const struct fields *fields)
{
    bool is_marked = false;
    size_t weight = 0;
    for (size_t i = 0; fields->used > 1 && i < kept_fields(fields); i++) {
        char name[COLUMN_NAME_BYTES];
        column_name(fields->text[i], name);
        enum content content = column_content(name);
        is_marked |= column_marks_header(name);
        weight += content >= CONTENT_SIGNED ? 2 : content != CONTENT_OTHER;
    }
    return is_marked && weight >= 2 && count_numbers(fields) == 0;
}

/* The separator with which the line is a header, whose fields are then split; else 0. */
static char split_header(struct reader *reader)
{
    for (const char *separator = separators; *separator; separator++) {
        lines_split(&reader->lines, *separator, &reader->fields);
        if (is_header(&reader->fields))
            return *separator;
    }
    return 0;
}

static void note_stray_row(struct reader *reader)
{
    for (const char *separator = separators; *separator; separator++) {
        lines_split(&reader->lines, *separator, &reader->fields);
        if (count_numbers(&reader->fields) >= 2) {
            reader->stray_line = reader->lines.number;
            reader->stray_width = reader->fields.used;
        }
    }
}

static bool fail_without_header(const struct reader *reader)
{
    return lines_fail(&reader->lines, reader->stray_line ? reader->stray_line : 1,
                      "not a result of l2chase: found no header with ws_bytes and latency_cycles "
                      "or latency_ns; record one with -o FILE.csv, or name its columns so");
}

static bool read_above_header(struct reader *reader)
{
    char separator = split_header(reader);
    if (separator && reader->fields.used == reader->stray_width)
        return lines_fail(&reader->lines, reader->stray_line,
                          "a row stands above the header on line %zu; move the header to the top",
                          reader->lines.number);
    if (separator)
        return section_begin(&reader->section, &reader->fields, separator);
    if (reader->lines.length > 0 && *reader->lines.text != '#')
        note_stray_row(reader);
    return reader->lines.number <= CSV_MAX_TITLE_LINES || fail_without_header(reader);
}

/* Words alone in the first cell, as between concatenated files, or a pasted code fence. */
static bool is_title(const struct reader *reader)
{
    const char *text = reader->fields.text[0];
    bool is_words = reader->lines.is_ended && isalpha((unsigned char)*text);
    return reader->fields.used == 1 && (is_words || *text == '`') && !strpbrk(text, separators);
}

static bool read_below_header(struct reader *reader)
{
    struct section *section = &reader->section;
    struct fields *fields = &reader->fields;
    lines_split(&reader->lines, section->separator, fields);
    if (fields->used == 0 || is_title(reader))
        return true;
    bool is_comment = *fields->text[0] == '#';
    if (section_fits(section, fields, reader->numbers) && !(is_comment && fields->used == 1))
        return section_add_row(section, fields, reader->numbers);
    char separator = split_header(reader);
    if (separator && (!is_comment || section->is_commented))
        return section_begin(section, fields, separator);
    lines_split(&reader->lines, section->separator, fields);
    return is_comment || section_refuse(section, fields);
}

static bool read_lines(struct reader *reader)
{
    struct section *section = &reader->section;
    size_t rows_before = section->table->row_count;
    while (lines_next(&reader->lines, section->separator))
        if (!(section->separator ? read_below_header(reader) : read_above_header(reader)))
            return false;
    if (error_status() != STATUS_OK)
        return false;
    if (reader->lines.total_bytes == 0)
        return lines_fail(&reader->lines, 1, "the file is empty; record it again");
    if (!section->separator)
        return fail_without_header(reader);
    if (section->table->row_count == rows_before)
        return lines_fail(&reader->lines, section->header_line,
                          "a header with no rows below it; record the file again");
    return section_end(section);
}

bool csv_read_stream(FILE *stream, const char *name, struct table *table)
{
    struct reader *reader = alloc_array(1, sizeof *reader);
    if (!reader)
        return false;
    reader->section.lines = &reader->lines;
    reader->section.table = table;
    size_t rows_before = table->row_count;
    bool is_read = lines_open(&reader->lines, stream, name) && read_lines(reader);
    lines_close(&reader->lines);
    if (!is_read)
        table->row_count = rows_before;
    free(reader->section.doubts);
    free(reader);
    return is_read;
}

bool csv_read_file(const char *path, struct table *table)
{
    if (strcmp(path, "-") == 0)
        return csv_read_stream(stdin, "standard input", table);
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size > CSV_MAX_FILE_BYTES)
        return failure(STATUS_FAILED, "%s has %lld bytes, above the limit of %d GiB; split it",
                       path, (long long)status.st_size, CSV_MAX_FILE_BYTES >> 30);
    FILE *stream = fopen(path, "re");
    if (!stream)
        return failure(STATUS_FAILED, "cannot read %s: %s; check the path", path, strerror(errno));
    bool is_read = csv_read_stream(stream, path, table);
    fclose(stream);
    return is_read;
}
