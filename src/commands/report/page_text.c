/* The words of a page, one item to a line: a tag, a tab, and text that holds no tab. A label
 * follows in two more fields. CSV will not do, since its fields lose their commas. */
#include "page.h"

#include "base/text.h"
#include "output/terminal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char first_line[] = "l2chase report 2", old_first_line[] = "l2chase report 1";

static const char *const tags[] = {[PART_HEADING] = "heading",
                                   [PART_PARAGRAPH] = "paragraph",
                                   [PART_VERBATIM] = "verbatim",
                                   [PART_FINDING] = "table",
                                   [PART_WARNING] = "warning"};

static const char *const kinds[] = {[KIND_PLAIN] = "",
                                    [KIND_DEVICE] = "device",
                                    [KIND_QUESTION] = "question",
                                    [KIND_ANSWER] = "answer",
                                    [KIND_SKIPPED] = "skipped",
                                    [KIND_NOISY_ROWS] = "noisy-rows",
                                    [KIND_DOUBTFUL_ROWS] = "doubtful-rows",
                                    [KIND_WITHHELD] = "withheld"};

void page_free(struct page *page)
{
    for (size_t i = 0; i < page->count; i++) {
        result_free(&page->section[i].result);
        free(page->section[i].svg);
        free(page->section[i].narrow_svg);
    }
}

static void put_field(FILE *stream, const char *text, size_t length)
{
    fputc('\t', stream);
    text_put(stream, text, length);
}

static void put_lines(FILE *stream, const char *tag, const char *text,
                      const struct part_label *label)
{
    do {
        size_t length = strcspn(text, "\n");
        fputs(tag, stream);
        put_field(stream, text, length);
        if (label && label->kind != KIND_PLAIN)
            put_field(stream, kinds[label->kind], strlen(kinds[label->kind]));
        if (label && *label->detail)
            put_field(stream, label->detail, strlen(label->detail));
        fputc('\n', stream);
        text += length + (text[length] == '\n');
    } while (*text);
}

static void put_table(FILE *stream, const struct table *table, const char *shown)
{
    struct text_layout layout = layout_fitted(table, shown);
    for (size_t line = 0; layout.count > 0 && line <= table->row_count; line++) {
        fputs(line == 0 ? tags[PART_FINDING] : "row", stream);
        for (size_t i = 0; i < layout.count; i++) {
            const struct column *column = &table->columns[layout.columns[i]];
            struct cell_text buffer;
            const char *text = line == 0 ? column->name : write_cell(column, line - 1, &buffer);
            put_field(stream, text, strlen(text));
        }
        fputc('\n', stream);
    }
}

void page_write_text(FILE *stream, const struct page *page)
{
    fprintf(stream, "%s\n", first_line);
    put_lines(stream, "title", page->title, NULL);
    put_lines(stream, "run_id", page->run_id, NULL);
    for (size_t i = 0; i < page->count; i++) {
        const struct page_section *section = &page->section[i];
        fprintf(stream, "\nsection\t%s%s\n", section->name, section->has_rows ? "\tmeasured" : "");
        for (const struct result_part *part = section->result.parts; part; part = part->next)
            if (part->type != PART_FINDING)
                put_lines(stream, tags[part->type], part->text, &part->label);
            else if (part->shown)
                put_table(stream, &part->table, part->shown);
    }
    fputs("\nend\n", stream);
}

struct page_reader {
    struct page *page;
    struct result *result; /* of the present section */
    struct table *table;   /* that the next row belongs to */
    bool ended;
};

static bool read_section(struct page_reader *reader, char *fields)
{
    const char *name = strsep(&fields, "\t");
    for (size_t i = 0; i < reader->page->count; i++) {
        struct page_section *section = &reader->page->section[i];
        if (strcmp(section->name, name) == 0) {
            section->has_rows = fields && strcmp(fields, "measured") == 0;
            section->is_absent = false;
            reader->result = &section->result;
            reader->table = NULL;
            return true;
        }
    }
    return false;
}

static struct result_part *last_part(const struct result *result)
{
    struct result_part *last = result->parts;
    while (last && last->next)
        last = last->next;
    return last;
}

/* `shown` must point to text that outlives this call, so the list of columns is also the name. */
static bool read_table(struct page_reader *reader, char *fields)
{
    for (char *tab = fields; (tab = strchr(tab, '\t'));)
        *tab = ',';
    reader->table = result_finding(reader->result, fields, NULL);
    if (!reader->table)
        return false;
    struct result_part *part = last_part(reader->result);
    part->shown = part->text;
    while (fields)
        table_add_column(reader->table, strsep(&fields, ","), COLUMN_TEXT, 0);
    return true;
}

static bool read_row(struct table *table, char *fields)
{
    if (!table || !table_add_row(table))
        return false;
    for (size_t i = 0; fields && i < table->column_count; i++)
        table_set_text(table, table->row_count - 1, (int)i, strsep(&fields, "\t"));
    return !fields;
}

/* Verbatim lines that follow each other are joined into one part. */
static bool extend_verbatim(struct result *result, const char *text)
{
    struct result_part *last = last_part(result);
    char *longer;
    if (!last || last->type != PART_VERBATIM || asprintf(&longer, "%s\n%s", last->text, text) < 0)
        return false;
    free(last->text);
    last->text = longer;
    return true;
}

/* A kind that a later version has added reads as plain. */
static void read_words(struct result *result, enum part_type type, char *fields)
{
    const char *text = strsep(&fields, "\t"), *name = strsep(&fields, "\t");
    enum part_kind kind = KIND_PLAIN;
    for (size_t i = 0; name && i < COUNT_OF(kinds); i++)
        kind = strcmp(name, kinds[i]) == 0 ? (enum part_kind)i : kind;
    if (type != PART_VERBATIM || !extend_verbatim(result, text))
        result_add(result, type, kind, fields, "%s", text);
}

static bool read_part(struct page_reader *reader, const char *tag, char *text)
{
    if (strcmp(tag, "row") == 0)
        return read_row(reader->table, text);
    for (enum part_type type = 0; type < COUNT_OF(tags); type++) {
        if (strcmp(tag, tags[type]) != 0)
            continue;
        if (type == PART_FINDING)
            return read_table(reader, text);
        read_words(reader->result, type, text);
        return true;
    }
    return false;
}

static bool read_line(struct page_reader *reader, char *line)
{
    struct page *page = reader->page;
    char nothing[] = "";
    const char *tag = strsep(&line, "\t");
    char *text = line ? line : nothing; /* an editor may have trimmed the tab */
    if (strcmp(tag, "title") == 0)
        snprintf(page->title, sizeof page->title, "%s", text);
    else if (strcmp(tag, "run_id") == 0)
        snprintf(page->run_id, sizeof page->run_id, "%s", text);
    else if (strcmp(tag, "end") == 0)
        reader->ended = true;
    else if (strcmp(tag, "section") == 0)
        return read_section(reader, text);
    else if (*tag)
        return reader->result && read_part(reader, tag, text);
    return true;
}

bool page_read_text(const char *path, struct page *page)
{
    FILE *stream = fopen(path, "re");
    if (!stream)
        return failure(STATUS_FAILED,
                       "cannot read '%.1024s': %s; name a folder that `l2chase report -o` wrote",
                       path, strerror(errno));
    struct page_reader reader = {.page = page};
    char *line = NULL;
    size_t room = 0, number = 0;
    bool known = true;
    while (known && !reader.ended && getline(&line, &room, stream) >= 0) {
        line[strcspn(line, "\r\n")] = '\0';
        if (++number == 1)
            page->lacks_labels = strstr(line, old_first_line) != NULL;
        known =
            number == 1 ? page->lacks_labels || strstr(line, first_line) : read_line(&reader, line);
    }
    free(line);
    fclose(stream);
    return reader.ended ||
           failure(STATUS_FAILED, "%.1024s:%zu: %s; copy the report again, or measure a new one",
                   path, number, known ? "the file is cut short" : "this is no line of a report");
}
