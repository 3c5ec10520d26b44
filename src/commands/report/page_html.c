/* One HTML file that loads nothing and runs nothing. */
#include "page.h"

#include "base/text.h"
#include "output/terminal.h"

#include <string.h>

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
    "style-src 'unsafe-inline'\">\n"
    "<style>\n"
    "body { max-width: 880px; margin: 2em auto; padding: 0 1em; color: #222; background: #fff;\n"
    "  font: 16px/1.5 system-ui, sans-serif; }\n"
    "h1 { font-size: 1.7em; line-height: 1.2; }\n"
    "h2 { margin-top: 2em; border-bottom: 1px solid #ccc; }\n"
    "h3 { margin: 1.5em 0 .3em; font-size: 1.05em; }\n"
    "h1, h3, p { overflow-wrap: anywhere; }\n"
    "p { margin: .6em 0; }\n"
    "a { color: #0072b2; }\n"
    "nav { display: flex; flex-wrap: wrap; gap: .2em 1.4em; }\n"
    ".wide, pre { overflow-x: auto; margin: 1em 0; }\n"
    "img { display: block; width: 100%; margin: 1em 0; }\n"
    "table { border-collapse: collapse; font-size: .92em; font-variant-numeric: tabular-nums; }\n"
    "th, td { padding: .2em .7em; text-align: left; border-bottom: 1px solid #e4e4e4; }\n"
    "th { border-bottom-color: #777; vertical-align: bottom; }\n"
    ".number { text-align: right; }\n"
    "td.number { white-space: nowrap; }\n"
    "pre { padding: .6em; background: #f5f5f5; font-size: .85em; }\n"
    ".warning { padding: .3em .8em; border-left: 4px solid #e69f00; background: #fdf6e7; }\n"
    "@media print { nav { display: none; } h2 { break-after: avoid; } }\n"
    "</style>\n";

static void put_escaped(FILE *stream, const char *text)
{
    while (*text) {
        size_t plain = strcspn(text, "&<>\"'\n");
        text_put(stream, text, plain);
        text += plain;
        if (*text == '\n')
            fputc(*text++, stream);
        else if (*text)
            fprintf(stream, "&#%d;", *text++);
    }
}

static void put_element(FILE *stream, const char *tag, const char *style, const char *text)
{
    fprintf(stream, style ? "<%s class=\"%s\">" : "<%s>", tag, style);
    put_escaped(stream, text);
    fprintf(stream, "</%s>\n", tag);
}

/* A table that was read back holds only text, so its numbers are known by their look. */
static const char *column_style(const struct table *table, int column)
{
    struct cell_text buffer;
    for (size_t row = 0; row < table->row_count; row++)
        if (!strchr("+-0123456789", *write_cell(&table->columns[column], row, &buffer)))
            return NULL;
    return "number";
}

static void put_table(FILE *stream, const struct table *table, const char *shown)
{
    struct layout layout = layout_fitted(table, shown);
    const char *styles[LAYOUT_MAX_COLUMNS];
    struct cell_text buffer;
    fputs("<div class=\"wide\"><table>\n<tr>", stream);
    for (size_t i = 0; i < layout.count; i++) {
        styles[i] = column_style(table, layout.columns[i]);
        put_element(stream, "th", styles[i],
                    write_heading(table->columns[layout.columns[i]].name).text);
    }
    for (size_t row = 0; row < table->row_count; row++) {
        fputs("</tr>\n<tr>", stream);
        for (size_t i = 0; i < layout.count; i++)
            put_element(stream, "td", styles[i],
                        write_cell(&table->columns[layout.columns[i]], row, &buffer));
    }
    fputs("</tr>\n</table></div>\n", stream);
}

static void put_parts(FILE *stream, const struct result *result)
{
    static const char *const tags[] = {[PART_HEADING] = "h3",
                                       [PART_PARAGRAPH] = "p",
                                       [PART_VERBATIM] = "pre",
                                       [PART_WARNING] = "p"};
    for (const struct result_part *part = result->parts; part; part = part->next)
        if (part->type != PART_FINDING)
            put_element(stream, tags[part->type], part->type == PART_WARNING ? "warning" : NULL,
                        part->text);
        else if (part->shown)
            put_table(stream, &part->table, part->shown);
}

/* As an image, an SVG can run no script, and its ids cannot clash with those of the next. */
static void put_picture(FILE *stream, const struct page_section *section)
{
    fputs("<img alt=\"Plot: ", stream);
    put_escaped(stream, section->title);
    fputs("\" src=\"data:image/svg+xml,", stream);
    for (const unsigned char *c = (const unsigned char *)section->svg; *c; c++)
        fprintf(stream, *c <= ' ' || *c > '~' || strchr("\"#%&<>", *c) ? "%%%02X" : "%c", *c);
    fputs("\">\n", stream);
}

static void put_section(FILE *stream, const struct page_section *section)
{
    fprintf(stream, "<section id=\"%s\">\n", section->name);
    put_element(stream, "h2", NULL, section->title);
    if (section->svg)
        put_picture(stream, section);
    put_parts(stream, &section->result);
    if (!section->has_rows && !section->result.parts)
        put_element(stream, "p", "warning", "Not measured: the run ended before this section.");
    fputs("</section>\n", stream);
}

void page_write_html(FILE *stream, const struct page *page)
{
    fputs(head, stream);
    put_element(stream, "title", NULL, page->title);
    fputs("</head>\n<body>\n", stream);
    put_element(stream, "h1", NULL, page->title);
    fputs("<nav>\n", stream);
    for (size_t i = 0; i < page->count; i++) {
        fprintf(stream, "<a href=\"#%s\">", page->section[i].name);
        put_escaped(stream, page->section[i].title);
        fputs("</a>\n", stream);
    }
    fputs("</nav>\n", stream);
    for (size_t i = 0; i < page->count; i++)
        put_section(stream, &page->section[i]);
    fputs("</body>\n</html>\n", stream);
}
