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
    bool follows_row;               /* `fields` and `numbers` are those of the table's last row */
    size_t stray_line, stray_width; /* the last line above the first header that has numbers */
};

static const char separators[] = ",;\t|";

static void split(struct reader *reader, char separator)
{
    fields_split(reader->lines.text, reader->lines.length, separator, &reader->fields);
}

/* Whether the line is a header with a separator; its layout is then in `start`. With --columns,
 * only a header that l2chase wrote counts here, so that one command can read both l2chase's files
 * and another tool's. */
static bool is_header(struct reader *reader)
{
    struct layout *layout = &reader->start.layout;
    for (const char *separator = separators; *separator; separator++) {
        split(reader, *separator);
        if (!layout_is_header(&reader->fields))
            continue;
        *layout = (struct layout){*separator, *reader->fields.text[0] == '#',
                                  .header_line = reader->lines.number};
        layout_name_fields(layout, &reader->fields);
        return reader->start.map.count == 0 ||
               (layout_find(layout, COL(kind)) >= 0 && layout_find(layout, COL(schema)) >= 0);
    }
    return false;
}

static bool begin_section(struct reader *reader)
{
    reader->start.heading_line = reader->start.unfit_line = 0;
    return section_begin(&reader->section, &reader->start.layout);
}

static bool fail_unfit_row(const struct reader *reader)
{
    const struct table_start *start = &reader->start;
    if (start->map.count > 0)
        return lines_fail(&reader->lines, start->unfit_line ? start->unfit_line : 1,
                          "%s with %.300s; correct --columns, or the file",
                          start->unfit_line ? "this is no row" : "found no row",
                          column_map_text(&start->map).text);
    return lines_fail(&reader->lines, start->unfit_line,
                      "the row does not fit the blank-separated header on line %zu; correct it, "
                      "or " COLUMN_MAP_REMEDY,
                      start->heading_line);
}

/* Starts a section, if the line is the first row of a table of the kind that table_start.h
 * describes. */
static bool start_table(struct reader *reader)
{
    if (!table_start_try_row(&reader->start, &reader->lines, &reader->fields, reader->numbers))
        return false;
    if (reader->start.unfit_line)
        return fail_unfit_row(reader);
    return begin_section(reader) && section_part_runs(&reader->section, &reader->fields) &&
           section_add_row(&reader->section, &reader->fields, reader->numbers);
}

static void note_stray_row(struct reader *reader)
{
    struct table_start *start = &reader->start;
    bool awaits_rows = start->heading_line || (start->map.count > 0 && !start->map.has_titles);
    split(reader, BLANKS);
    if (awaits_rows && !start->unfit_line &&
        (lines_starts_with_digit(&reader->lines) || fields_count_numbers(&reader->fields) > 0))
        start->unfit_line = reader->lines.number;
    for (const char *separator = separators; *separator; separator++) {
        split(reader, *separator);
        if (fields_count_numbers(&reader->fields) >= 2) {
            reader->stray_line = reader->lines.number;
            reader->stray_width = reader->fields.used;
        }
    }
}

static bool fail_without_header(const struct reader *reader)
{
    if (reader->start.map.count > 0 || reader->start.unfit_line)
        return fail_unfit_row(reader);
    if (reader->start.heading_line)
        return lines_fail(&reader->lines, reader->start.heading_line,
                          "a blank-separated header with no row that fits it; " COLUMN_MAP_REMEDY);
    return lines_fail(&reader->lines, reader->stray_line ? reader->stray_line : 1,
                      "found no header that names a size and a latency with their units, such as "
                      "ws_bytes and latency_ns; " COLUMN_MAP_REMEDY);
}

static bool read_above_header(struct reader *reader)
{
    const struct lines *lines = &reader->lines;
    if (is_header(reader))
        return reader->fields.used != reader->stray_width
                   ? begin_section(reader)
                   : lines_fail(
                         lines, reader->stray_line,
                         "a row stands above the header on line %zu; move the header to the top",
                         lines->number);
    bool is_comment = lines_first_character(lines) == '#';
    if (!lines_is_ornament(lines)) {
        if (!is_comment && (start_table(reader) || !error_none()))
            return error_none();
        if (!table_start_note_heading(&reader->start, lines) && !is_comment)
            note_stray_row(reader);
    }
    return lines->number <= CSV_MAX_TITLE_LINES || fail_without_header(reader);
}

/* Words alone in the first cell, as between concatenated files, or a pasted code fence. */
static bool is_title(const struct reader *reader)
{
    const char *text = reader->fields.text[0];
    bool is_words = reader->lines.is_ended && isalpha((unsigned char)*text);
    return reader->fields.used == 1 && (is_words || *text == '`') && !strpbrk(text, separators);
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
    bool is_comment = *reader->fields.text[0] == '#';
    bool is_passed = is_comment || is_title(reader) || is_prose(reader);
    bool may_be_header = !is_comment || section->layout.is_commented;
    if (section->layout.rows == 0 && layout_is_units_row(&section->layout, &reader->fields))
        return true;
    if (may_be_header && is_header(reader))
        return begin_section(reader);
    bool is_own_file = reader->start.map.count > 0 && !section->layout.is_mapped;
    if (is_passed && may_be_header && !is_own_file)
        table_start_note_heading(&reader->start, lines);
    if (is_passed)
        return true;
    layout_split_row(&section->layout, lines->text, lines->length, &reader->fields);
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
    if (reader->start.heading_line && lines_first_character(lines) != '#' &&
        (start_table(reader) || !error_none()))
        return error_none();
    split_row(reader);
    if (fields->used == 0 || lines_is_ornament(lines))
        return true;
    bool is_comment =
        *fields->text[0] == '#' && (fields->used == 1 || section->layout.separator == BLANKS);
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
        return fail_without_header(reader);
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
