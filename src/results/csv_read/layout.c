#include "layout.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool layout_split_titles(const char *line, size_t length, char separator, struct fields *titles)
{
    fields_split(line, length, separator, titles);
    bool is_commented = *titles->text[0] == '#';
    if (separator != BLANKS)
        return is_commented;
    if (is_commented && titles->count > 1 && !titles->text[0][strspn(titles->text[0], "#")])
        fields_drop_first(titles);
    fields_join_units(titles, false);
    return is_commented;
}

/* One known name does not make a header: "kind,sweep" could be any line above the table. Nor is a
 * line with a number one: it is a row that has run into the next file's header. */
bool layout_is_header(const struct fields *titles)
{
    bool is_marked = false, has_size = false, has_latency = false;
    size_t weight = 0;
    for (size_t i = 0; titles->used > 1 && i < fields_kept(titles); i++) {
        char name[COLUMN_NAME_BYTES];
        column_name(titles->text[i], name);
        enum content content = column_content(name);
        is_marked |= column_marks_header(name);
        weight += content >= CONTENT_SIGNED ? 2 : content != CONTENT_OTHER;
        const char *meant = column_meaning(titles->text[i]).name;
        if (meant)
            *(strcmp(meant, COL(ws_bytes)) == 0 ? &has_size : &has_latency) = true;
    }
    return ((is_marked && weight >= 2) || (has_size && has_latency)) &&
           fields_count_numbers(titles) == 0;
}

void layout_set_field(struct layout *layout, size_t field, const char *name, double unit_bytes)
{
    snprintf(layout->name[field], COLUMN_NAME_BYTES, "%s", name);
    const struct column_spec *spec = column_spec_of(name);
    layout->slot[field] = (struct slot){-1, column_content(name), unit_bytes,
                                        spec && spec->roles & ROLE_DERIVED ? spec->content : 0};
    layout->needed = layout->width < CSV_MAX_COLUMNS ? layout->width : CSV_MAX_COLUMNS;
    while (layout->needed > 0 && layout->slot[layout->needed - 1].content == CONTENT_OTHER)
        layout->needed--;
}

int layout_find(const struct layout *layout, const char *name)
{
    for (size_t i = 0; i < layout->needed; i++)
        if (strcmp(layout->name[i], name) == 0)
            return (int)i;
    return -1;
}

/* Gives `name` to the field whose title means the same. Of "size_bytes" and "size_kb" it takes the
 * smaller unit. Between titles that may be different things, such as "size" and "region", it takes
 * neither, and notes them in `rivals`. */
static void adopt_title(struct layout *layout, const struct fields *titles, const char *name,
                        size_t rivals[2])
{
    struct meaning best = {NULL, "", 0};
    size_t field = 0;
    for (size_t i = 0; i < fields_kept(titles); i++) {
        struct meaning meant = column_meaning(titles->text[i]);
        if (!meant.name || strcmp(meant.name, name) != 0)
            continue;
        if (best.name &&
            (strcmp(meant.stem, best.stem) != 0 || meant.unit_bytes == best.unit_bytes)) {
            rivals[0] = field;
            rivals[1] = i;
            return;
        }
        if (best.unit_bytes == 0 || (meant.unit_bytes > 0 && meant.unit_bytes < best.unit_bytes)) {
            best = meant;
            field = i;
        }
    }
    if (best.name)
        layout_set_field(layout, field, name, best.unit_bytes);
}

void layout_name_fields(struct layout *layout, const struct fields *titles)
{
    layout->width = titles->used;
    layout->empty_titles = titles->count - titles->used;
    layout->is_quoted = titles->starts_quoted;
    for (size_t i = 0; i < fields_kept(titles); i++) {
        char name[COLUMN_NAME_BYTES];
        column_name(titles->text[i], name);
        layout_set_field(layout, i, name, 1);
    }
    /* In a result that is no sweep, a column such as "size" need not be ws_bytes. */
    if (layout_find(layout, COL(kind)) >= 0)
        return;
    if (layout_find(layout, COL(ws_bytes)) < 0)
        adopt_title(layout, titles, COL(ws_bytes), layout->size_rivals);
    if (layout_find(layout, COL(latency_cycles)) < 0 && layout_find(layout, COL(latency_ns)) < 0) {
        adopt_title(layout, titles, COL(latency_cycles), layout->latency_rivals);
        adopt_title(layout, titles, COL(latency_ns), layout->latency_rivals);
    }
}

/* Whether rows start with a row name, which makes them one field longer than the header. A decimal
 * comma or an untitled last column does that too. So the first field must also be quoted among
 * unquoted numbers, or count from 1 where that cannot be the size. */
static enum row_names find_row_names(const struct layout *layout, const struct fields *fields)
{
    if (fields->count != layout->width + layout->empty_titles + 1)
        return ROW_NAMES_NONE;
    if (layout->is_quoted && fields->starts_quoted && fields->quoted < fields->count)
        return ROW_NAMES_QUOTED;
    return strcmp(fields->text[0], "1") == 0 && layout->slot[0].unit_bytes == 1 ? ROW_NAMES_COUNTED
                                                                                : ROW_NAMES_NONE;
}

void layout_split_row(struct layout *layout, const char *line, size_t length, struct fields *fields)
{
    fields_split(line, length, layout->separator, fields);
    if (layout->separator == BLANKS)
        fields_join_units(fields, layout->keeps_places);
    if (layout->rows == 0)
        layout->row_names = find_row_names(layout, fields);
    if (layout->row_names == ROW_NAMES_NONE || fields->count == 1)
        return;
    if (layout->row_names == ROW_NAMES_QUOTED ||
        strtoull(fields->text[0], NULL, 10) == layout->rows + 1)
        fields_drop_first(fields);
}

/* Whether the word is the unit in which the column's name ends, such as "ns", "MHz" or "%". */
static bool is_own_unit(const struct layout *layout, size_t field, const char *word)
{
    const char *name = layout->name[field], *ending = strrchr(name, '_');
    if (layout->slot[field].content == CONTENT_BYTES)
        return unit_bytes_of(word) > 0 && unit_bytes_of(word) == layout->slot[field].unit_bytes;
    if (unit_latency_column(word) && strcmp(unit_latency_column(word), name) == 0)
        return true;
    return ending && strcasecmp(ending + 1, strcmp(word, "%") == 0 ? "pct" : word) == 0;
}

bool layout_is_units_row(const struct layout *layout, const struct fields *fields)
{
    bool has_unit = false;
    for (size_t i = 0; i < layout->needed && i < fields->used; i++) {
        const char *text = fields->text[i] + strspn(fields->text[i], "([");
        if (layout->slot[i].content < CONTENT_SIGNED || number_is_missing(text))
            continue;
        if (!is_own_unit(layout, i, phrase_of("%.*s", (int)strcspn(text, ")]"), text).text))
            return false;
        has_unit = true;
    }
    return has_unit;
}

/* "4K" in a column of sizes, "1.2 ns" in latency_ns, or "-3%" in a column of percentages. */
static bool read_with_unit(const struct layout *layout, size_t field, const char *text,
                           struct number *number)
{
    char digits[COLUMN_NAME_BYTES];
    const char *unit = strchr(text, '\0');
    while (unit > text && (isalpha((unsigned char)unit[-1]) || unit[-1] == '%'))
        unit--;
    size_t length = (size_t)(unit - text);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    if (length >= sizeof digits)
        return false;
    snprintf(digits, sizeof digits, "%.*s", (int)length, text);
    if (!number_read(digits, number) || isnan(number->value))
        return false;
    if (layout->slot[field].content == CONTENT_BYTES)
        return (number->unit_bytes = unit_bytes_of(unit)) > 0;
    return is_own_unit(layout, field, unit);
}

bool layout_read_number(const struct layout *layout, size_t field, const char *text,
                        struct number *number)
{
    return number_read(text, number) || read_with_unit(layout, field, text, number);
}

size_t layout_read_numbers(const struct layout *layout, const struct fields *fields,
                           struct number *numbers)
{
    for (size_t i = 0; i < layout->needed && i < fields->first_repeated; i++)
        if (layout->slot[i].content >= CONTENT_SIGNED &&
            !layout_read_number(layout, i, fields->text[i], &numbers[i]))
            return i;
    return layout->needed;
}

bool layout_fits(const struct layout *layout, const struct fields *fields, struct number *numbers)
{
    return fields->count >= layout->needed && fields->used <= layout->width &&
           layout_read_numbers(layout, fields, numbers) == layout->needed;
}
