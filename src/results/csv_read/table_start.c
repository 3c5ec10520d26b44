#include "table_start.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

static const char separators[] = SEPARATORS " "; /* and BLANKS */

/* With --columns, only a header that l2chase wrote counts here, so that one command can read both
 * l2chase's files and another tool's. */
bool table_start_try_header(struct table_start *start, const struct lines *lines)
{
    struct layout *layout = &start->layout;
    for (const char *separator = separators; *separator != BLANKS; separator++) {
        bool is_commented =
            layout_split_titles(lines->text, lines->length, *separator, &start->titles);
        if (!layout_is_header(&start->titles))
            continue;
        *layout = (struct layout){*separator, is_commented, .header_line = lines->number};
        layout_name_fields(layout, &start->titles);
        return start->map.count == 0 ||
               (layout_find(layout, COL(kind)) >= 0 && layout_find(layout, COL(schema)) >= 0);
    }
    return false;
}

static bool is_heading(struct table_start *start, const struct lines *lines)
{
    if (start->map.count == 0) {
        layout_split_titles(lines->text, lines->length, BLANKS, &start->titles);
        return layout_is_header(&start->titles);
    }
    for (const char *separator = separators; start->map.has_titles && *separator; separator++) {
        layout_split_titles(lines->text, lines->length, *separator, &start->titles);
        if (column_map_finds(&start->map, &start->titles))
            return true;
    }
    return !start->map.has_titles && !lines_starts_with_digit(lines);
}

bool table_start_note_heading(struct table_start *start, const struct lines *lines)
{
    if (!is_heading(start, lines))
        return false;
    memcpy(start->heading, lines->text, lines->length);
    start->heading_length = lines->length;
    start->heading_line = lines->number;
    start->unfit_line = 0;
    return true;
}

/* In "4 100,5", a split at the comma would make 4100 of the size and the latency. */
static bool has_joined_fields(const struct layout *layout, const struct fields *fields)
{
    for (size_t i = 0; layout->separator == ',' && !fields->quoted && i < layout->needed; i++) {
        const char *blank = strchr(fields->text[i], ' ');
        if (layout->slot[i].content >= CONTENT_SIGNED && blank && isdigit((unsigned char)blank[1]))
            return true;
    }
    return false;
}

/* Empty cells fit any layout, so a first row must also have a number where one belongs. */
static bool is_first_row(const struct layout *layout, const struct fields *fields,
                         struct number *numbers)
{
    bool has_number = false;
    if (!layout_fits(layout, fields, numbers) || has_joined_fields(layout, fields))
        return false;
    for (size_t i = 0; i < layout->needed; i++)
        has_number |= layout->slot[i].content >= CONTENT_SIGNED && !isnan(numbers[i].value);
    return has_number;
}

static bool try_below_heading(struct table_start *start, const struct lines *lines, char separator,
                              struct fields *fields, struct number *numbers)
{
    const struct column_map *map = &start->map;
    struct layout *layout = &start->layout;
    *layout = (struct layout){separator, .header_line = start->heading_line,
                              .keeps_places = map->count > 0 && !map->has_titles};
    layout->is_commented =
        layout_split_titles(start->heading, start->heading_length, separator, &start->titles);
    if (map->count > 0 && (!column_map_finds(map, &start->titles) ||
                           (!map->has_titles && fields_count_numbers(&start->titles) > 0)))
        return false;
    layout_name_fields(layout, &start->titles);
    if (map->count > 0 && !column_map_apply(map, &start->titles, layout))
        return false;
    layout_split_row(layout, lines->text, lines->length, fields);
    /* Titles of several words would shift the names of blank-separated columns. */
    if (map->count > 0 && separator == BLANKS && fields->count != layout->width)
        return false;
    return is_first_row(layout, fields, numbers) &&
           column_map_check(map, &start->titles, lines, start->heading_line);
}

static bool try_by_places(struct table_start *start, const struct lines *lines, char separator,
                          struct fields *fields, struct number *numbers)
{
    struct layout *layout = &start->layout;
    *layout = (struct layout){separator, .header_line = lines->number, .keeps_places = true,
                              .width = CSV_MAX_COLUMNS};
    layout_split_row(layout, lines->text, lines->length, fields);
    layout->width = fields->count;
    if (!column_map_apply(&start->map, NULL, layout) || !is_first_row(layout, fields, numbers))
        return false;
    /* Where rows start with a word, a damaged first row has passed for a heading. */
    fields_split(start->heading, start->heading_length, separator, &start->titles);
    if (start->heading_line && *start->titles.text[0] != '#' &&
        layout->slot[0].content < CONTENT_SIGNED && start->titles.count == fields->count &&
        fields_count_numbers(&start->titles) > 0)
        start->unfit_line = start->heading_line;
    return true;
}

bool table_start_try_row(struct table_start *start, const struct lines *lines,
                         struct fields *fields, struct number *numbers)
{
    const struct column_map *map = &start->map;
    const char *tried = map->count > 0 ? separators : strchr(separators, BLANKS);
    for (const char *separator = tried; *separator && error_none(); separator++) {
        if (start->heading_line && try_below_heading(start, lines, *separator, fields, numbers))
            return true;
        if (map->count > 0 && !map->has_titles && error_none() &&
            try_by_places(start, lines, *separator, fields, numbers))
            return true;
    }
    return false;
}

void table_start_note_stray(struct table_start *start, const struct lines *lines)
{
    bool awaits_rows = start->heading_line || (start->map.count > 0 && !start->map.has_titles);
    struct fields *fields = &start->titles;
    size_t numbers = 0;
    for (const char *separator = separators; *separator; separator++) {
        fields_split(lines->text, lines->length, *separator, fields);
        numbers = fields_count_numbers(fields);
        if (numbers >= 2 && *separator != BLANKS && start->stray_line < lines->number) {
            start->stray_line = lines->number;
            start->stray_width = fields->used;
        }
    }
    if (awaits_rows && !start->unfit_line && (lines_starts_with_digit(lines) || numbers > 0))
        start->unfit_line = lines->number;
    if (start->stray_line < lines->number && numbers < 2) {
        start->words.number = lines->number;
        snprintf(start->words.text, sizeof start->words.text, "%.47s", lines->text);
    } else if (start->unknown_header.number == 0) {
        start->unknown_header = start->words;
    }
}

bool table_start_refuse(const struct table_start *start, const struct lines *lines)
{
    const struct quoted_line *header = &start->unknown_header;
    if (start->map.count > 0)
        return lines_fail(lines, start->unfit_line ? start->unfit_line : 1,
                          "%s with %.300s; correct --columns, or the file",
                          start->unfit_line ? "this is no row" : "found no row",
                          column_map_text(&start->map).text);
    if (start->unfit_line)
        return lines_fail(
            lines, start->unfit_line,
            "the row does not fit the blank-separated header on line %zu; correct it, "
            "or " COLUMN_MAP_REMEDY,
            start->heading_line);
    if (start->heading_line)
        return lines_fail(lines, start->heading_line,
                          "a blank-separated header with no row that fits it; " COLUMN_MAP_REMEDY);
    return lines_fail(lines, header->number ? header->number : 1,
                      "found no header that names a size and a latency with their units, such as "
                      "ws_bytes and latency_ns%s; " COLUMN_MAP_REMEDY,
                      header->number ? phrase_of(", only \"%s\"", header->text).text : "");
}
