#include "section.h"

#include "results/result.h"

#include <math.h>
#include <string.h>

#define FAIL_HERE(section, ...) lines_fail((section)->lines, (section)->lines->number, __VA_ARGS__)

/* The field that holds this column; -1 if the header lacks it. */
static int field_of(const struct section *section, const char *name)
{
    int column = table_find(section->table, name);
    for (size_t i = 0; column >= 0 && i < section->width; i++)
        if (section->slot[i].column == column)
            return (int)i;
    return -1;
}

static bool add_slot(struct section *section, const char *title)
{
    char name[COLUMN_NAME_BYTES];
    column_name(title, name);
    struct slot slot = {-1, column_content(name)};
    bool is_repeated = field_of(section, name) >= 0;
    if (is_repeated && slot.content != CONTENT_OTHER)
        return FAIL_HERE(section, "two columns are named %s; remove or rename one", name);
    if (*name && !is_repeated) {
        enum column_type type = slot.content >= CONTENT_SIGNED ? COLUMN_NUMBER : COLUMN_TEXT;
        slot.column = table_add_column(section->table, name,
                                       slot.content == CONTENT_BYTES ? COLUMN_BYTES : type, 0);
        if (slot.column < 0)
            return false;
    }
    section->slot[section->width++] = slot;
    if (slot.content != CONTENT_OTHER)
        section->needed = section->width;
    return true;
}

bool section_begin(struct section *section, const struct fields *header, char separator)
{
    if (!section_end(section))
        return false;
    section->separator = separator;
    section->is_commented = *header->text[0] == '#';
    section->header_line = section->lines->number;
    section->first_row = section->table->row_count;
    section->width = section->needed = section->marks_seen = 0;
    for (size_t i = 0; i < header->used && i < CSV_MAX_COLUMNS; i++)
        if (!add_slot(section, header->text[i]))
            return false;
    if (header->used > CSV_MAX_COLUMNS || section->table->column_count > CSV_MAX_COLUMNS)
        return FAIL_HERE(section, "more than the limit of %d columns; remove some",
                         CSV_MAX_COLUMNS);
    section->kind = table_add_column(section->table, COL(kind), COLUMN_TEXT, 0);
    section->status = table_find(section->table, COL(status));
    section->schema = field_of(section, COL(schema));
    section->ws_bytes = field_of(section, COL(ws_bytes));
    section->latency_cycles = field_of(section, COL(latency_cycles));
    section->latency_ns = field_of(section, COL(latency_ns));
    section->nodes = field_of(section, COL(nodes));
    section->stride_bytes = field_of(section, COL(stride_bytes));
    return section->kind >= 0;
}

/* The first field that should be a number and is not, or the width. */
static size_t read_numbers(const struct section *section, const struct fields *fields,
                           struct number *numbers)
{
    size_t i = 0;
    while (i < section->needed &&
           (section->slot[i].content < CONTENT_SIGNED || number_read(fields->text[i], &numbers[i])))
        i++;
    return i;
}

bool section_fits(const struct section *section, const struct fields *fields,
                  struct number *numbers)
{
    return section->separator && fields->count >= section->needed &&
           fields->used <= section->width &&
           read_numbers(section, fields, numbers) == section->needed;
}

bool section_refuse(const struct section *section, const struct fields *fields)
{
    if (fields->count < section->needed)
        return FAIL_HERE(section, "the row is truncated, with %zu of %zu fields; %s", fields->count,
                         section->width, "remove the line, or copy the file again");
    if (fields->used > section->width)
        return FAIL_HERE(section, "%zu fields under a header of %zu; %s", fields->used,
                         section->width,
                         "quote values that hold a separator, or split joined lines");
    struct number numbers[CSV_MAX_COLUMNS];
    size_t wrong = read_numbers(section, fields, numbers);
    return FAIL_HERE(section, "%s is \"%.40s\", not a number; correct it, or remove the row",
                     section_name_of(section, section->slot[wrong]), fields->text[wrong]);
}

/* Editors leave off the last line ending too, so its absence alone proves nothing. But a last
 * field with less detail than in any row above has been cut. */
static bool check_ending(struct section *section, const struct fields *fields,
                         const struct number *numbers)
{
    size_t last = section->needed - 1;
    const char *text = fields->text[last];
    bool is_number = section->slot[last].content >= CONTENT_SIGNED;
    size_t detail = strlen(text);
    if (is_number && detail > 0)
        detail = numbers[last].mark && numbers[last].decimals > 0
                     ? 1 + (size_t)numbers[last].decimals
                     : 1;
    size_t row = section->table->row_count;
    bool is_first = row == section->first_row;
    if (!is_first && detail >= section->least_detail)
        return true;
    section->least_detail = detail;
    if (is_first || section->lines->is_ended || fields->count > section->needed)
        return true;
    const char *above = table_text_at(section->table, row - 1, section->slot[last].column);
    if (!is_number && strstr(above, text) != above)
        return true;
    return FAIL_HERE(section, "the last row looks truncated, with %s \"%.40s\"; %s",
                     section_name_of(section, section->slot[last]), text,
                     "remove it, or end the line if it is whole");
}

static double number_in(const struct number *numbers, int field)
{
    return field < 0 ? NAN : numbers[field].value;
}

/* A misspelt "disturbed" must not let its row in. */
static bool is_status(const char *word)
{
    static const char *const words[] = {"ok", "", "noisy", "drifted", "disturbed"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcmp(word, words[i]) == 0)
            return true;
    return false;
}

static bool check_sweep_row(const struct section *section, const struct number *numbers)
{
    bool has_latency = section->latency_cycles >= 0 || section->latency_ns >= 0;
    if (section->ws_bytes < 0 || !has_latency)
        return lines_fail(section->lines, section->header_line, "the header has no %s; %s",
                          has_latency ? "ws_bytes" : "latency_cycles or latency_ns",
                          "a sweep needs ws_bytes and a latency column");
    if (!(number_in(numbers, section->ws_bytes) > 0))
        return FAIL_HERE(section,
                         "ws_bytes is empty or not above 0; correct it, or remove the row");
    double cycles = number_in(numbers, section->latency_cycles);
    double ns = number_in(numbers, section->latency_ns);
    const char *status =
        table_text_at(section->table, section->table->row_count - 1, section->status);
    if (!is_status(status))
        return FAIL_HERE(section, "status is \"%.40s\"; make it ok, noisy, drifted or disturbed",
                         status);
    if (cycles > 0 || ns > 0 || strcmp(status, "disturbed") == 0)
        return true;
    return FAIL_HERE(section, "the latency is empty or 0; correct it, or remove the row");
}

/* A spreadsheet saves 1048576 as 1.05E+06, but the size is also nodes times stride. */
static void restore_size(struct section *section, const struct number *numbers)
{
    if (section->ws_bytes < 0 || numbers[section->ws_bytes].decimals >= 0)
        return;
    const struct number *size = &numbers[section->ws_bytes];
    double span = number_in(numbers, section->nodes) * number_in(numbers, section->stride_bytes);
    if (fabs(span - size->value) <= 0.5 * pow(10, -size->decimals))
        table_put(section->table, COL(ws_bytes), span);
}

bool section_add_row(struct section *section, const struct fields *fields,
                     const struct number *numbers)
{
    struct table *table = section->table;
    if (number_in(numbers, section->schema) > RESULT_SCHEMA)
        return FAIL_HERE(section, "schema %.20s is newer than this program's %d; update l2chase",
                         fields->text[section->schema], RESULT_SCHEMA);
    if ((table->row_count + 1) * table->column_count > CSV_MAX_CELLS)
        return FAIL_HERE(section, "more than the limit of %d cells; read fewer rows",
                         CSV_MAX_CELLS);
    if (!check_ending(section, fields, numbers) || !table_add_row(table))
        return false;
    for (size_t i = 0; i < section->width && i < fields->used; i++)
        if (*fields->text[i] &&
            !section_put_cell(section, section->slot[i], fields->text[i], &numbers[i]))
            return false;
    restore_size(section, numbers);
    size_t row = table->row_count - 1;
    if (!*table_text_at(table, row, section->kind))
        table_set_text(table, row, section->kind, "sweep");
    return strcmp(table_text_at(table, row, section->kind), "sweep") != 0 ||
           check_sweep_row(section, numbers);
}
