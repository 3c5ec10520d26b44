/* Stores cells, and settles those whose digits can be read in two ways. */
#include "base/alloc.h"
#include "column_map.h"
#include "section.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { MAX_DECIMALS = 9, MAX_DOUBTS = 1 << 20 };

static bool put_number(struct section *section, struct slot slot, size_t row, double value,
                       size_t line)
{
    bool is_whole = slot.content >= CONTENT_COUNT;
    const char *wrong = NULL;
    if (slot.content == CONTENT_BYTES && slot.unit_bytes == 0 && !isnan(value))
        return lines_fail(section->lines, line,
                          "the size %.10g has no unit, nor has its title; " COLUMN_MAP_REMEDY,
                          value);
    if (slot.unit_bytes > 1) /* lmbench's 0.00049 MiB is no whole number of bytes */
        value = round(value * slot.unit_bytes);
    if (value < 0 && slot.content >= CONTENT_REAL)
        wrong = "negative";
    else if (fabs(value) > 0x1p64)
        wrong = "too large";
    else if (is_whole && value < 0x1p53 && value != (double)(long long)value)
        wrong = "not a whole number";
    section->table->columns[slot.column].cells[row].number = value;
    return !wrong || lines_fail(section->lines, line, "%s is %.10g, which is %s; %s",
                                section_name_of(section, slot), value, wrong,
                                "correct it, or remove the row");
}

static bool add_doubt(struct section *section, struct doubt doubt)
{
    if (section->doubt_count == section->doubt_capacity) {
        size_t capacity = 2 * section->doubt_capacity + 64;
        struct doubt *doubts = resize_array(section->doubts, capacity, sizeof *doubts);
        if (!doubts)
            return false;
        section->doubts = doubts;
        section->doubt_capacity = capacity;
    }
    section->doubts[section->doubt_count++] = doubt;
    return true;
}

static bool add_number(struct section *section, struct slot slot, const struct number *number)
{
    struct column *column = &section->table->columns[slot.column];
    size_t row = section->table->row_count - 1;
    if (column->type == COLUMN_TEXT) /* the caller's table already had this column, as text */
        return true;
    if (slot.content < CONTENT_COUNT && slot.derived < CONTENT_COUNT &&
        number->decimals > column->decimals)
        column->decimals = number->decimals < MAX_DECIMALS ? number->decimals : MAX_DECIMALS;
    if (number->unit_bytes > 0)
        slot.unit_bytes = number->unit_bytes;
    if (number->is_ambiguous) {
        column->cells[row].number = number->value;
        return add_doubt(section, (struct doubt){row, section->lines->number, slot, number->mark});
    }
    section->marks_seen |= number->mark;
    section->has_plain_thousands |= number->value >= 1000;
    return put_number(section, slot, row, number->value, section->lines->number);
}

/* Python writes None for no value, but "none" is a word of l2chase's own, such as a strategy. */
static bool is_missing(const struct section *section, struct slot slot, const char *text)
{
    return slot.content != CONTENT_OTHER && number_is_missing(text) &&
           (strcasecmp(text, "none") != 0 ||
            (strcmp(text, "none") != 0 &&
             strcmp(section_name_of(section, slot), COL(strategy)) != 0));
}

static void add_text(struct section *section, struct slot slot, const char *text)
{
    char word[COLUMN_NAME_BYTES];
    if (is_missing(section, slot, text))
        return;
    if (slot.derived == CONTENT_PHRASE) {
        text = column_keyword(text);
    } else if (slot.content == CONTENT_WORD || slot.derived == CONTENT_WORD) {
        size_t i = 0;
        for (; text[i] && i + 1 < sizeof word; i++)
            word[i] = (char)tolower((unsigned char)text[i]);
        word[i] = '\0';
        text = word;
    }
    table_set_text(section->table, section->table->row_count - 1, slot.column, text);
}

/* Whether the point in 1.234 is a decimal point, where no other number shows it. It is if a program
 * wrote the file. That is assumed if commas or blanks separate the fields, or if the column has
 * three digits after the point in every row and other numbers' digits are not grouped. */
static bool has_decimal_points(const struct section *section, size_t doubts_in_column)
{
    char separator = section->layout.separator;
    return separator == ',' || separator == BLANKS ||
           (section->has_plain_thousands && separator != ';' &&
            doubts_in_column == section->layout.rows);
}

static bool settle(struct section *section, const struct doubt *doubt, size_t doubts_in_column)
{
    unsigned marks = section->marks_seen;
    if (marks == MARK_NONE && doubt->mark == MARK_POINT &&
        has_decimal_points(section, doubts_in_column))
        marks = MARK_POINT;
    double value = table_number_at(section->table, doubt->row, doubt->slot.column);
    double grouped = round(value * 1000);
    if (marks != MARK_POINT && marks != MARK_COMMA)
        return lines_fail(section->lines, doubt->line,
                          "%s is ambiguous: its %s makes it %.3f or %.0f; save the file without "
                          "thousands separators and with one decimal mark",
                          section_name_of(section, doubt->slot),
                          doubt->mark == MARK_POINT ? "point" : "comma", value, grouped);
    return put_number(section, doubt->slot, doubt->row, marks == doubt->mark ? value : grouped,
                      doubt->line);
}

/* Whether the cell depends on more than its field: on the section's decimal mark, or, for a size
 * that a spreadsheet has rounded, on the row's nodes and stride. */
static bool is_open(const struct number *number)
{
    return number->is_ambiguous || number->decimals < 0;
}

/* Elsewhere such a name may be a user's own column, but a profile's figures are all of this role.
 */
static bool add_derived(struct section *section, const struct fields *fields, size_t field)
{
    struct slot slot = section->layout.slot[field];
    struct number number;
    if (layout_read_number(&section->layout, field, fields->text[field], &number))
        return add_number(section, slot, &number);
    return section->kind_field < 0 || strcmp(fields->text[section->kind_field], "profile") != 0 ||
           section_refuse_number(section, fields, field);
}

bool section_put_cells(struct section *section, const struct fields *fields,
                       const struct number *numbers)
{
    size_t row = section->table->row_count - 1;
    for (size_t i = 0; i < section->layout.width && i < fields->used; i++) {
        const struct slot *slot = &section->layout.slot[i];
        bool is_number = slot->content >= CONTENT_SIGNED;
        if (slot->column < 0 || !*fields->text[i])
            continue;
        union cell *cells = section->table->columns[slot->column].cells;
        if (slot->derived >= CONTENT_SIGNED) {
            if (!add_derived(section, fields, i))
                return false;
        } else if (i >= fields->first_repeated && !(is_number && is_open(&numbers[i])))
            cells[row] = cells[row - 1];
        else if (!is_number)
            add_text(section, *slot, fields->text[i]);
        else if (!add_number(section, *slot, &numbers[i]))
            return false;
    }
    return true;
}

bool section_settle_early(struct section *section)
{
    if (section->doubt_count < MAX_DOUBTS)
        return true;
    bool is_settled = section_settle(section);
    if (section->marks_seen == MARK_NONE) /* nothing else settles without a mark */
        section->marks_seen = MARK_POINT;
    return is_settled;
}

bool section_settle(struct section *section)
{
    size_t count = section->doubt_count;
    section->doubt_count = 0;
    size_t in_column[CSV_MAX_COLUMNS] = {0};
    for (size_t i = 0; i < count; i++)
        in_column[section->doubts[i].slot.column]++;
    for (size_t i = 0; i < count; i++)
        if (!settle(section, &section->doubts[i], in_column[section->doubts[i].slot.column]))
            return false;
    return true;
}
