#include "table.h"

#include "base/alloc.h"
#include "base/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TEXT_BLOCK_BYTES = 16384 };

struct text_block {
    struct text_block *next;
    size_t used, size;
    char bytes[];
};

const char *table_keep_text(struct table *table, const char *text)
{
    size_t size = strlen(text) + 1;
    struct text_block *block = table->texts;
    if (!block || block->size - block->used < size) {
        size_t room = size > TEXT_BLOCK_BYTES ? size : TEXT_BLOCK_BYTES;
        block = alloc_array(1, sizeof *block + room);
        if (!block)
            return NULL;
        block->next = table->texts;
        block->size = room;
        table->texts = block;
    }
    block->used += size;
    return memcpy(block->bytes + block->used - size, text, size);
}

void table_take_texts(struct table *table, struct table *from)
{
    struct text_block **end = &table->texts;
    while (*end)
        end = &(*end)->next;
    *end = from->texts;
    from->texts = NULL;
}

static union cell empty_cell(enum column_type type)
{
    return type == COLUMN_TEXT ? (union cell){.text = ""} : (union cell){.number = NAN};
}

void table_free(struct table *table)
{
    for (size_t i = 0; i < table->column_count; i++)
        free(table->columns[i].cells);
    free(table->columns);
    for (struct text_block *block = table->texts, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    *table = (struct table){0};
}

static bool grow(struct table *table)
{
    size_t capacity = table->row_capacity ? 2 * table->row_capacity : 16;
    for (size_t i = 0; i < table->column_count; i++) {
        union cell *cells = resize_array(table->columns[i].cells, capacity, sizeof *cells);
        if (!cells)
            return false;
        table->columns[i].cells = cells;
    }
    table->row_capacity = capacity;
    return true;
}

bool table_add_row(struct table *table)
{
    if (table->row_count == table->row_capacity && !grow(table))
        return false;
    for (size_t i = 0; i < table->column_count; i++)
        table->columns[i].cells[table->row_count] = empty_cell(table->columns[i].type);
    table->row_count++;
    return true;
}

int table_add_column(struct table *table, const char *name, enum column_type type, int decimals)
{
    int found = table_find(table, name);
    if (found >= 0)
        return found;
    struct column *columns = resize_array(table->columns, table->column_count + 1, sizeof *columns);
    if (!columns)
        return -1;
    table->columns = columns;
    const char *kept_name = table_keep_text(table, name);
    union cell *cells = kept_name ? alloc_array(table->row_capacity, sizeof *cells) : NULL;
    if (!cells)
        return -1;
    for (size_t row = 0; row < table->row_count; row++)
        cells[row] = empty_cell(type);
    columns[table->column_count] = (struct column){kept_name, type, decimals, cells};
    return (int)table->column_count++;
}

void table_set_text(struct table *table, size_t row, int column, const char *text)
{
    if (column < 0 || row >= table->row_count || table->columns[column].type != COLUMN_TEXT)
        return;
    union cell *cells = table->columns[column].cells;
    const char *kept = "";
    if (text && *text) /* most text repeats the row above, and is then stored once */
        kept = row > 0 && strcmp(cells[row - 1].text, text) == 0 ? cells[row - 1].text
                                                                 : table_keep_text(table, text);
    if (kept)
        cells[row].text = kept;
}

void table_clear_cell(struct table *table, size_t row, int column)
{
    table->columns[column].cells[row] = empty_cell(table->columns[column].type);
}

void table_put_text(struct table *table, const char *name, const char *text)
{
    table_set_text(table, table->row_count - 1, table_add_column(table, name, COLUMN_TEXT, 0),
                   text);
}

static void put_number(struct table *table, const char *name, enum column_type type, int decimals,
                       double value)
{
    int column = table_add_column(table, name, type, decimals);
    if (column >= 0 && table->row_count > 0 && table->columns[column].type != COLUMN_TEXT)
        table->columns[column].cells[table->row_count - 1].number = isfinite(value) ? value : NAN;
}

void table_put_real(struct table *table, const char *name, double value, int decimals)
{
    put_number(table, name, COLUMN_NUMBER, decimals, value);
}

void table_put(struct table *table, const char *name, double value)
{
    const struct column_spec *spec = column_spec_of(name);
    if (spec->content == CONTENT_BYTES)
        table_put_bytes(table, name, value);
    else
        table_put_real(table, name, value, spec->decimals);
}

void table_put_bytes(struct table *table, const char *name, double value)
{
    put_number(table, name, COLUMN_BYTES, 0, round(value));
}

void table_put_cell(struct table *table, const struct column *from, size_t row)
{
    if (from->type == COLUMN_TEXT)
        table_put_text(table, from->name, from->cells[row].text);
    else
        put_number(table, from->name, from->type, from->decimals, from->cells[row].number);
}

void table_put_row(struct table *table, const struct table *from, size_t row)
{
    for (size_t i = 0; i < from->column_count; i++)
        table_put_cell(table, &from->columns[i], row);
}

void table_append(struct table *table, const struct table *from)
{
    for (size_t row = 0; table && row < from->row_count && table_add_row(table); row++)
        table_put_row(table, from, row);
}

size_t table_count(const struct table *table, size_t first_row, const char *name, const char *text)
{
    int column = table_find(table, name);
    size_t count = 0;
    const char *above = NULL;
    bool is_equal = false;
    for (size_t row = first_row; row < table->row_count; row++) {
        const char *own = table_text_at(table, row, column);
        is_equal = own == above ? is_equal : strcmp(own, text) == 0;
        above = own;
        count += is_equal;
    }
    return count;
}

int table_find(const struct table *table, const char *name)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (*table->columns[i].name == *name && strcmp(table->columns[i].name, name) == 0)
            return (int)i;
    return -1;
}

double table_number(const struct table *table, size_t row, const char *name)
{
    return table_number_at(table, row, table_find(table, name));
}

const char *table_text(const struct table *table, size_t row, const char *name)
{
    return table_text_at(table, row, table_find(table, name));
}
