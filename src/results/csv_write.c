/* Writes CSV without quotes, since gnuplot would misread them, and without text that a spreadsheet
 * would run as a formula. */
#include "csv_write.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct cell_text write_number(const struct column *column, size_t row)
{
    struct cell_text cell;
    cell.text[0] = '\0';
    double number = column->cells[row].number;
    if (isfinite(number))
        snprintf(cell.text, sizeof cell.text, "%.*f", column->decimals, number);
    if (cell.text[0] == '-' && !strpbrk(cell.text, "123456789")) /* -0.0 */
        memmove(cell.text, cell.text + 1, strlen(cell.text));
    return cell;
}

static bool starts_formula(const char *text)
{
    if (*text != '-')
        return strchr("=+@", *text) != NULL;
    char *end;
    strtod(text, &end);
    return *end || text[strspn(text, "+-0123456789.eE")];
}

static bool is_gap(char c)
{
    return (unsigned char)c <= ' ' || c == ',' || c == ';' || c == '"' || c == '\x7f';
}

/* A run of spaces and forbidden characters becomes one space, or none at either end. Semicolons
 * go too, because a European spreadsheet starts a new cell at them. */
static void put_field(FILE *stream, const char *text)
{
    bool started = false, gap = false;
    while (*text) {
        size_t bytes = 0;
        while (!is_gap(text[bytes]))
            bytes++;
        if (bytes == 0) {
            gap = started;
            text++;
            continue;
        }
        if (gap || (!started && starts_formula(text)))
            fputc(gap ? ' ' : '_', stream);
        text_put(stream, text, bytes);
        text += bytes;
        started = true;
        gap = false;
    }
}

void write_csv_header(FILE *stream, const struct table *table, size_t columns)
{
    for (size_t i = 0; i < columns; i++) {
        put_field(stream, table->columns[i].name);
        fputc(i + 1 < columns ? ',' : '\n', stream);
    }
}

void write_csv_row(FILE *stream, const struct table *table, size_t row, size_t columns)
{
    for (size_t i = 0; i < columns; i++) {
        const struct column *column = &table->columns[i];
        if (column->type == COLUMN_TEXT)
            put_field(stream, column->cells[row].text);
        else
            fputs(write_number(column, row).text, stream);
        fputc(i + 1 < columns ? ',' : '\n', stream);
    }
}

bool write_csv(FILE *stream, const void *whole)
{
    const struct table *table = whole;
    write_csv_header(stream, table, table->column_count);
    for (size_t row = 0; row < table->row_count; row++)
        write_csv_row(stream, table, row, table->column_count);
    return true;
}
