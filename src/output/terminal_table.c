/* Tables for people: aligned columns under readable headings. */
#include "terminal.h"

#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

enum {
    GAP = 2,
    OPEN_NUMBER_WIDTH = 8, /* "1023 KiB", "12345.67" */
    OPEN_TEXT_WIDTH = 11,  /* "no-allocate" */
};

struct cell_text write_heading(const char *name)
{
    static const struct {
        const char *suffix, *reads;
    } endings[] = {{"ws_bytes", "working set"},
                   {"ci95_pct", "95% CI (%)"},
                   {"_bytes", ""},
                   {"_cycles", " (cycles)"},
                   {"_ns", " (ns)"},
                   {"_us", " (us)"},
                   {"_pct", " (%)"},
                   {"_mhz", " (MHz)"},
                   {"_gb_s", " (GB/s)"}};
    size_t stem = strlen(name);
    const char *reads = "";
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t length = strlen(endings[i].suffix);
        if (length <= stem && strcmp(name + stem - length, endings[i].suffix) == 0) {
            stem -= length;
            reads = endings[i].reads;
            break;
        }
    }
    struct cell_text heading;
    snprintf(heading.text, sizeof heading.text, "%.*s%s", (int)stem, name, reads);
    for (char *c = heading.text; (c = strchr(c, '_'));)
        *c = ' ';
    return heading;
}

const char *write_cell(const struct column *column, size_t row, struct cell_text *buffer)
{
    if (column->type == COLUMN_TEXT)
        return column->cells[row].text;
    double number = column->cells[row].number;
    if (column->type == COLUMN_BYTES && isfinite(number))
        snprintf(buffer->text, sizeof buffer->text, "%s%s", number < 0 ? "-" : "",
                 units_size(fabs(number)).text);
    else
        *buffer = write_number(column, row);
    return buffer->text;
}

static size_t width_of(const char *text)
{
    return text_width(text, strlen(text));
}

static void add_column(struct text_layout *layout, const struct table *table, int index, bool open)
{
    if (index < 0 || layout->count == LAYOUT_MAX_COLUMNS)
        return;
    const struct column *column = &table->columns[index];
    size_t width = !open ? 0 : column->type == COLUMN_TEXT ? OPEN_TEXT_WIDTH : OPEN_NUMBER_WIDTH;
    struct cell_text buffer;
    for (size_t row = 0; row < table->row_count; row++)
        width = max_u64(width, width_of(write_cell(column, row, &buffer)));
    if (width == 0)
        return;
    layout->columns[layout->count] = index;
    layout->widths[layout->count++] = max_u64(width, width_of(write_heading(column->name).text));
}

static struct text_layout lay_out(const struct table *table, const char *shown, bool open)
{
    struct text_layout layout = {0};
    for (size_t i = 0; !shown && i < table->column_count; i++)
        add_column(&layout, table, (int)i, open);
    while (shown && *shown) {
        size_t length = strcspn(shown, ",");
        add_column(&layout, table, table_find(table, phrase_of("%.*s", (int)length, shown).text),
                   open);
        shown += length + (shown[length] == ',');
    }
    return layout;
}

struct text_layout layout_fitted(const struct table *table, const char *shown)
{
    return lay_out(table, shown, false);
}

struct text_layout layout_open(const struct table *table, const char *shown)
{
    return lay_out(table, shown, true);
}

/* Text goes left and numbers right. Returns the padding that the next cell must start with, so that
 * no line ends in spaces. */
static size_t put_aligned(FILE *stream, const struct column *column, const char *text, size_t width,
                          size_t owed)
{
    size_t spare = width - width_of(text);
    bool left = column->type == COLUMN_TEXT;
    fprintf(stream, "%*s", (int)(owed + (left ? 0 : spare)), "");
    text_put(stream, text, strlen(text));
    return GAP + (left ? spare : 0);
}

void write_text_header(FILE *stream, const struct table *table, const struct text_layout *layout,
                       struct text_style style)
{
    fputs(style.colour ? "\033[1m" : "", stream);
    size_t owed = 0;
    for (size_t i = 0; i < layout->count; i++) {
        const struct column *column = &table->columns[layout->columns[i]];
        owed =
            put_aligned(stream, column, write_heading(column->name).text, layout->widths[i], owed);
    }
    fputs(style.colour ? "\033[0m\n" : "\n", stream);
}

static bool is_flagged(const struct table *table, size_t row)
{
    const char *status = table_text(table, row, COL(status));
    return *status && strcmp(status, "ok") != 0;
}

void write_text_row(FILE *stream, const struct table *table, size_t row, struct text_layout *layout,
                    struct text_style style)
{
    bool yellow = style.colour && is_flagged(table, row);
    fputs(yellow ? "\033[33m" : "", stream);
    size_t owed = 0;
    for (size_t i = 0; i < layout->count; i++) {
        const struct column *column = &table->columns[layout->columns[i]];
        struct cell_text buffer;
        const char *text = write_cell(column, row, &buffer);
        layout->widths[i] = max_u64(layout->widths[i], width_of(text));
        owed = put_aligned(stream, column, *text ? text : "-", layout->widths[i], owed);
    }
    fputs(yellow ? "\033[0m\n" : "\n", stream);
}

void write_text_table(FILE *stream, const struct table *table, const char *shown,
                      struct text_style style)
{
    struct text_layout layout = layout_fitted(table, shown);
    if (layout.count == 0)
        return;
    write_text_header(stream, table, &layout, style);
    for (size_t row = 0; row < table->row_count; row++)
        write_text_row(stream, table, row, &layout, style);
}
