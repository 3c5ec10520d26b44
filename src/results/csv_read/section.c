#include "section.h"

#include "column_map.h"
#include "results/result.h"

#include <math.h>
#include <string.h>

#define FAIL_HERE(section, ...) lines_fail((section)->lines, (section)->lines->number, __VA_ARGS__)

/* Gives a field its column of the table. Of several fields with the same unknown name, the first is
 * kept. */
static bool add_column(struct section *section, size_t field)
{
    struct layout *layout = &section->layout;
    struct slot *slot = &layout->slot[field];
    const char *name = layout->name[field];
    bool is_repeated = false;
    for (size_t i = 0; i < field; i++)
        is_repeated |= strcmp(layout->name[i], name) == 0;
    if (is_repeated && slot->content != CONTENT_OTHER)
        return lines_fail(section->lines, layout->header_line,
                          "two columns are named %s; remove or rename one", name);
    enum column_type type = slot->content == CONTENT_BYTES ? COLUMN_BYTES
                            : slot->content >= CONTENT_SIGNED || slot->derived >= CONTENT_SIGNED
                                ? COLUMN_NUMBER
                                : COLUMN_TEXT;
    slot->column = -1;
    return !*name || is_repeated ||
           (slot->column = table_add_column(section->table, name, type, 0)) >= 0;
}

bool section_begin(struct section *section, const struct layout *layout)
{
    if (!section_end(section))
        return false;
    section->layout = *layout;
    section->first_row = section->table->row_count;
    section->marks_seen = 0;
    section->has_plain_thousands = section->has_kinds = false;
    for (size_t i = 0; i < layout->width && i < CSV_MAX_COLUMNS; i++)
        if (!add_column(section, i))
            return false;
    if (layout->width > CSV_MAX_COLUMNS || section->table->column_count > CSV_MAX_COLUMNS)
        return FAIL_HERE(section, "more than the limit of %d columns; remove some",
                         CSV_MAX_COLUMNS);
    section->kind = table_add_column(section->table, COL(kind), COLUMN_TEXT, 0);
    section->status = table_find(section->table, COL(status));
    section->kind_field = layout_find(layout, COL(kind));
    section->schema = layout_find(layout, COL(schema));
    section->ws_bytes = layout_find(layout, COL(ws_bytes));
    section->latency_cycles = layout_find(layout, COL(latency_cycles));
    section->latency_ns = layout_find(layout, COL(latency_ns));
    section->nodes = layout_find(layout, COL(nodes));
    section->stride_bytes = layout_find(layout, COL(stride_bytes));
    return section->kind >= 0;
}

static void name_run(struct section *section, size_t row, size_t run)
{
    int column = table_add_column(section->table, COL(run_id), COLUMN_TEXT, 0);
    if (!*table_text_at(section->table, row, column))
        table_set_text(section->table, row, column, phrase_of("table-%zu", run).text);
}

bool section_part_runs(struct section *section, const struct fields *first_row)
{
    if (section->ws_bytes < 0 || layout_find(&section->layout, COL(run_id)) >= 0 ||
        layout_find(&section->layout, COL(mode)) >= 0)
        return true;
    const char *size = first_row->text[section->ws_bytes];
    if (section->runs == 0) {
        snprintf(section->first_size, sizeof section->first_size, "%s", size);
        section->first_run_row = section->first_row;
    }
    if (strcmp(size, section->first_size) == 0 && ++section->runs == 2)
        for (size_t row = section->first_run_row; row < section->first_row; row++)
            name_run(section, row, 1);
    return error_none();
}

bool section_refuse_number(const struct section *section, const struct fields *fields, size_t field)
{
    return FAIL_HERE(section, "%s is \"%.40s\", not a number; correct it, or remove the row",
                     section_name_of(section, section->layout.slot[field]), fields->text[field]);
}

bool section_refuse(const struct section *section, const struct fields *fields)
{
    if (fields->count < section->layout.needed)
        return FAIL_HERE(section, "the row is truncated, with %zu of %zu fields; %s", fields->count,
                         section->layout.width, "remove the line, or copy the file again");
    if (fields->used > section->layout.width)
        return FAIL_HERE(section, "%zu fields under a header of %zu; %s", fields->used,
                         section->layout.width,
                         "quote values that hold a separator, or split joined lines");
    struct number numbers[CSV_MAX_COLUMNS];
    return section_refuse_number(section, fields,
                                 layout_read_numbers(&section->layout, fields, numbers));
}

/* Refuses a last row that was cut off. A missing line ending does not prove that, since editors
 * leave it off too. So the last field must also have fewer decimals or letters than in any row
 * above. */
static bool check_ending(struct section *section, const struct fields *fields,
                         const struct number *numbers)
{
    size_t last = section->layout.needed - 1;
    const char *text = fields->text[last];
    bool is_number = section->layout.slot[last].content >= CONTENT_SIGNED;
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
    if (is_first || section->lines->is_ended || fields->count > section->layout.needed)
        return true;
    const char *above = table_text_at(section->table, row - 1, section->layout.slot[last].column);
    if (!is_number && strstr(above, text) != above)
        return true;
    return FAIL_HERE(section, "the last row looks truncated, with %s \"%.40s\"; %s",
                     section_name_of(section, section->layout.slot[last]), text,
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

static bool refuse_header(const struct section *section)
{
    const struct layout *layout = &section->layout;
    bool lacks_size = section->ws_bytes < 0;
    const size_t *rivals = lacks_size ? layout->size_rivals : layout->latency_rivals;
    if (rivals[0] != rivals[1] && !layout->is_mapped)
        return lines_fail(
            section->lines, layout->header_line, "both %s and %s may be the %s; " COLUMN_MAP_REMEDY,
            layout->name[rivals[0]], layout->name[rivals[1]], lacks_size ? "size" : "latency");
    return lines_fail(section->lines, layout->header_line, "%s has no %s; " COLUMN_MAP_REMEDY,
                      layout->is_mapped ? "--columns" : "the header",
                      lacks_size ? "ws_bytes" : "latency_cycles or latency_ns");
}

static bool check_sweep_row(const struct section *section, const struct number *numbers,
                            const char *status)
{
    if (section->ws_bytes < 0 || (section->latency_cycles < 0 && section->latency_ns < 0))
        return refuse_header(section);
    if (!(number_in(numbers, section->ws_bytes) > 0))
        return FAIL_HERE(section,
                         "ws_bytes is empty or not above 0; correct it, or remove the row");
    double cycles = number_in(numbers, section->latency_cycles);
    double ns = number_in(numbers, section->latency_ns);
    if (cycles > 0 || ns > 0 || strcmp(status, "disturbed") == 0)
        return true;
    if (cycles == 0 || ns == 0)
        return FAIL_HERE(section, "the latency is 0, but latencies must be absolute; if the tool "
                                  "subtracts L1's, as tinymembench does, add it to every row");
    return FAIL_HERE(section, "the latency is empty; correct it, or remove the row");
}

/* A spreadsheet saves 1048576 as 1.05E+06, but the size is also nodes times stride. */
static void restore_size(struct section *section, const struct number *numbers)
{
    if (section->ws_bytes < 0 || numbers[section->ws_bytes].decimals >= 0 ||
        section->layout.slot[section->ws_bytes].unit_bytes != 1)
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
    bool has_kind =
        section->kind_field >= 0 && !number_is_missing(fields->text[section->kind_field]);
    if (section->has_kinds && !has_kind && number_in(numbers, section->schema) > 0)
        return FAIL_HERE(section, "the row has a schema but no kind, like a spreadsheet's totals "
                                  "or means; remove it");
    section->has_kinds |= has_kind;
    section->last_line = section->lines->number;
    if (number_in(numbers, section->schema) > RESULT_SCHEMA)
        return FAIL_HERE(section, "schema %.20s is newer than this program's %d; update l2chase",
                         fields->text[section->schema], RESULT_SCHEMA);
    if ((table->row_count + 1) * table->column_count > CSV_MAX_CELLS)
        return FAIL_HERE(section, "more than the limit of %d cells; read fewer rows",
                         CSV_MAX_CELLS);
    if (!check_ending(section, fields, numbers) || !table_add_row(table) ||
        !section_put_cells(section, fields, numbers))
        return false;
    restore_size(section, numbers);
    size_t row = table->row_count - 1;
    section->layout.rows++;
    if (!section_settle_early(section))
        return false;
    if (section->runs > 1)
        name_run(section, row, section->runs);
    if (!*table_text_at(table, row, section->kind))
        table_set_text(table, row, section->kind, "sweep");
    const char *status = table_text_at(table, row, section->status);
    if (!is_status(status))
        return FAIL_HERE(section, "status is \"%.40s\"; make it ok, noisy, drifted or disturbed",
                         status);
    return strcmp(table_text_at(table, row, section->kind), "sweep") != 0 ||
           check_sweep_row(section, numbers, status);
}
