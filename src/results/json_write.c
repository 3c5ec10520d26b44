#include "json_write.h"

#include "base/text.h"

#include <string.h>

const char write_json_cut_end[] = "\n  ],\n  \"complete\": false\n}\n";

void write_json_string(FILE *stream, const char *text)
{
    fputc('"', stream);
    while (*text) {
        size_t bytes = text_printable_bytes(text);
        unsigned char first = (unsigned char)*text;
        if (first == '"' || first == '\\')
            fputc('\\', stream);
        if (bytes)
            fwrite(text, 1, bytes, stream);
        else
            fprintf(stream, "\\u%04x", first < 0x80 ? first : 0xfffd);
        text += bytes ? bytes : 1;
    }
    fputc('"', stream);
}

static void put_cell(FILE *stream, const struct column *column, size_t row)
{
    if (column->type == COLUMN_TEXT && *column->cells[row].text) {
        write_json_string(stream, column->cells[row].text);
        return;
    }
    struct cell_text number = {""};
    if (column->type != COLUMN_TEXT)
        number = write_number(column, row);
    fputs(*number.text ? number.text : "null", stream);
}

static void start_element(FILE *stream, size_t index)
{
    fputs(index ? ",\n    " : "\n    ", stream);
}

static void put_object(FILE *stream, const struct table *table, size_t row, size_t columns)
{
    fputc('{', stream);
    for (size_t i = 0; i < columns; i++) {
        fputs(i ? ", " : "", stream);
        write_json_string(stream, table->columns[i].name);
        fputs(": ", stream);
        put_cell(stream, &table->columns[i], row);
    }
    fputc('}', stream);
}

void write_json_start(FILE *stream, const struct result *result)
{
    fprintf(stream, "{\n  \"schema\": %d,\n  \"command\": ", RESULT_SCHEMA);
    write_json_string(stream, result->kind);
    fputs(",\n  \"rows\": [", stream);
}

void write_json_row(FILE *stream, const struct table *table, size_t row, size_t columns)
{
    start_element(stream, row);
    put_object(stream, table, row, columns);
}

static void start_array(FILE *stream, const char *name)
{
    fputs("\n  ],\n  ", stream);
    write_json_string(stream, name);
    fputs(": [", stream);
}

/* The first finding of this name from `part` on. */
static const struct result_part *find_finding(const struct result_part *part, const char *name)
{
    while (part && (part->type != PART_FINDING || strcmp(part->text, name) != 0))
        part = part->next;
    return part;
}

static void put_findings(FILE *stream, const struct result_part *first)
{
    start_array(stream, first->text);
    size_t count = 0;
    for (const struct result_part *part = first; part; part = find_finding(part->next, first->text))
        for (size_t row = 0; row < part->table.row_count; row++) {
            start_element(stream, count++);
            put_object(stream, &part->table, row, part->table.column_count);
        }
}

static void put_texts(FILE *stream, const struct result *result, const char *name,
                      enum part_type type)
{
    start_array(stream, name);
    size_t count = 0;
    for (const struct result_part *part = result->parts; part; part = part->next)
        if (part->type == type) {
            start_element(stream, count++);
            write_json_string(stream, part->text);
        }
}

void write_json_end(FILE *stream, const struct result *result, const char *error)
{
    for (const struct result_part *part = result->parts; part; part = part->next)
        if (part->type == PART_FINDING && find_finding(result->parts, part->text) == part)
            put_findings(stream, part);
    put_texts(stream, result, "notes", PART_PARAGRAPH);
    put_texts(stream, result, "warnings", PART_WARNING);
    fprintf(stream, "\n  ],\n  \"complete\": %s", error ? "false,\n  \"error\": " : "true");
    if (error)
        write_json_string(stream, error);
    fputs("\n}\n", stream);
}
