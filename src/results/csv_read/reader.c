/* Decides what each line of a file is: a header, a row, or something to pass over. */
#include "base/alloc.h"
#include "section.h"
#include "table_start.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct reader {
    struct lines lines;
    struct section section;
    struct table_start start;
    struct fields fields;
    struct number numbers[CSV_MAX_COLUMNS];
    bool follows_row; /* `fields` and `numbers` are those of the table's last row */
    size_t prose_lines, prose_bytes;
};

static bool begin_section(struct reader *reader)
{
    reader->start.heading_line = reader->start.unfit_line = 0;
    reader->follows_row = false;
    return section_begin(&reader->section, &reader->start.layout);
}

/* Starts a section, if the line is the first row below a heading. */
static bool start_table(struct reader *reader)
{
    if (!table_start_try_row(&reader->start, &reader->lines, &reader->fields, reader->numbers))
        return false;
    if (reader->start.unfit_line)
        return table_start_refuse(&reader->start, &reader->lines);
    return begin_section(reader) && section_part_runs(&reader->section, &reader->fields) &&
           section_add_row(&reader->section, &reader->fields, reader->numbers);
}

static bool count_prose(struct reader *reader)
{
    reader->prose_bytes += reader->lines.length;
    return (++reader->prose_lines <= CSV_MAX_PROSE_LINES &&
            reader->prose_bytes <= CSV_MAX_PROSE_BYTES) ||
           lines_fail(&reader->lines, reader->lines.number,
                      "the titles, comments and headers exceed the limit of %d lines or %d MiB; "
                      "remove some",
                      CSV_MAX_PROSE_LINES, CSV_MAX_PROSE_BYTES >> 20);
}

static bool read_above_header(struct reader *reader)
{
    const struct lines *lines = &reader->lines;
    struct table_start *start = &reader->start;
    if (!count_prose(reader))
        return false;
    if (table_start_try_header(start, lines))
        return start->layout.width != start->stray_width
                   ? begin_section(reader)
                   : lines_fail(
                         lines, start->stray_line,
                         "a row stands above the header on line %zu; move the header to the top",
                         lines->number);
    bool is_comment = lines_first_character(lines) == '#';
    if (!lines_is_ornament(lines)) {
        if (!is_comment && (start_table(reader) || !error_none()))
            return error_none();
        if (!table_start_note_heading(start, lines) && !is_comment)
            table_start_note_stray(start, lines);
    }
    return lines->number <= CSV_MAX_TITLE_LINES || table_start_refuse(start, lines);
}

/* A spreadsheet's error, such as #DIV/0!, stands in a row. */
static bool starts_comment(const struct fields *fields)
{
    const char *text = fields->text[0];
    return *text == '#' && (fields->used == 1 || strcspn(text, " !?") + 1 != strlen(text));
}

/* Words alone in the first cell, as between concatenated files, or a pasted code fence. */
static bool is_title(const struct reader *reader)
{
    const char *text = reader->fields.text[0];
    bool is_words = reader->lines.is_ended && isalpha((unsigned char)*text);
    return reader->fields.used == 1 && (is_words || *text == '`') && !strpbrk(text, SEPARATORS);
}

/* Other tools print sentences between their tables. A damaged row must not pass for one. */
static bool is_prose(const struct reader *reader)
{
    const struct layout *layout = &reader->section.layout;
    const struct fields *fields = &reader->fields;
    if ((layout->separator != BLANKS && !layout->is_mapped) ||
        lines_starts_with_digit(&reader->lines))
        return false;
    bool starts_with_text = layout->slot[0].content < CONTENT_SIGNED || layout->row_names;
    return fields_count_numbers(fields) == 0 ||
           (fields->count != layout->width && !starts_with_text);
}

static bool read_other_line(struct reader *reader)
{
    struct section *section = &reader->section;
    const struct lines *lines = &reader->lines;
    bool is_comment = starts_comment(&reader->fields);
    bool is_passed = is_comment || is_title(reader) || is_prose(reader);
    bool may_be_header = !is_comment || section->layout.is_commented;
    if (!count_prose(reader))
        return false;
    if (section->layout.rows == 0 && layout_is_units_row(&section->layout, &reader->fields))
        return true;
    if (may_be_header && table_start_try_header(&reader->start, lines))
        return begin_section(reader);
    bool is_own_file = reader->start.map.count > 0 && !section->layout.is_mapped;
    if (is_passed && may_be_header && !is_own_file)
        table_start_note_heading(&reader->start, lines);
    if (is_passed)
        return true;
    return section_refuse(section, &reader->fields);
}

static void split_row(struct reader *reader)
{
    struct layout *layout = &reader->section.layout;
    const struct lines *lines = &reader->lines;
    if (reader->follows_row && layout->separator != BLANKS && layout->row_names == ROW_NAMES_NONE)
        fields_split_next(lines->text, lines->length, layout->separator, &reader->fields);
    else
        layout_split_row(layout, lines->text, lines->length, &reader->fields);
    reader->follows_row = false;
}

static bool read_below_header(struct reader *reader)
{
    struct section *section = &reader->section;
    struct fields *fields = &reader->fields;
    const struct lines *lines = &reader->lines;
    if (lines_is_ornament(lines))
        return true;
    if (reader->start.heading_line && lines_first_character(lines) != '#' &&
        (start_table(reader) || !error_none()))
        return error_none();
    split_row(reader);
    if (fields->used == 0)
        return true;
    bool is_comment =
        starts_comment(fields) && (fields->used == 1 || section->layout.separator == BLANKS);
    if (is_comment || is_title(reader) || !layout_fits(&section->layout, fields, reader->numbers))
        return read_other_line(reader);
    reader->start.heading_line = 0;
    reader->follows_row = true;
    return section_add_row(section, fields, reader->numbers);
}

static bool read_lines(struct reader *reader)
{
    struct section *section = &reader->section;
    const struct layout *layout = &section->layout;
    size_t rows_before = section->table->row_count;
    while (lines_next(&reader->lines, layout->separator))
        if (!(layout->separator ? read_below_header(reader) : read_above_header(reader)))
            return false;
    if (error_status() != STATUS_OK)
        return false;
    if (reader->lines.total_bytes == 0)
        return lines_fail(&reader->lines, 1, "the file is empty; record it again");
    if (!layout->separator)
        return table_start_refuse(&reader->start, &reader->lines);
    if (section->table->row_count == rows_before)
        return lines_fail(&reader->lines, layout->header_line,
                          "a header with no rows below it; record the file again");
    return section_end(section);
}

bool csv_read_stream(FILE *stream, const char *name, const char *columns, struct table *table)
{
    struct reader *reader = alloc_array(1, sizeof *reader);
    if (!reader)
        return false;
    reader->section.lines = &reader->lines;
    reader->section.table = table;
    size_t rows_before = table->row_count;
    bool is_read = column_map_parse(columns, &reader->start.map) &&
                   lines_open(&reader->lines, stream, name) && read_lines(reader);
    lines_close(&reader->lines);
    if (!is_read)
        table->row_count = rows_before;
    free(reader->section.doubts);
    free(reader);
    return is_read;
}

bool csv_read_file_as(const char *path, const char *columns, struct table *table)
{
    if (strcmp(path, "-") == 0)
        return csv_read_stream(stdin, "standard input", columns, table);
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size > CSV_MAX_FILE_BYTES)
        return failure(STATUS_FAILED, "%s has %lld bytes, above the limit of %d GiB; split it",
                       path, (long long)status.st_size, CSV_MAX_FILE_BYTES >> 30);
    FILE *stream = fopen(path, "re");
    if (!stream)
        return failure(STATUS_FAILED, "cannot read %s: %s; check the path", path, strerror(errno));
    bool is_read = csv_read_stream(stream, path, columns, table);
    fclose(stream);
    return is_read;
}

bool csv_read_file(const char *path, struct table *table)
{
    return csv_read_file_as(path, NULL, table);
}
