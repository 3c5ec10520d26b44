#include "table_start.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* A comma comes late, since it may be a decimal mark beside any of the others. */
static const char separators[] = {'\t', ';', '|', ',', BLANKS, '\0'};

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
