#include "html.h"

#include "output/terminal.h"

#include <string.h>

void html_text(FILE *stream, const char *text)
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

void html_element(FILE *stream, const char *tag, const char *style, const char *text)
{
    fprintf(stream, style ? "<%s class=\"%s\">" : "<%s>", tag, style);
    html_text(stream, text);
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

void html_table(FILE *stream, const struct table *table, const char *shown)
{
    struct text_layout layout = layout_fitted(table, shown);
    /* A last column of bars in characters is for terminals; the page has the plot. */
    if (layout.count > 0 && layout.columns[layout.count - 1] == table_find(table, COL(bar)))
        layout.count--;
    if (layout.count == 0)
        return;
    const char *styles[LAYOUT_MAX_COLUMNS];
    struct cell_text buffer;
    fputs("<div class=\"wide\"><table>\n<tr>", stream);
    for (size_t i = 0; i < layout.count; i++) {
        styles[i] = column_style(table, layout.columns[i]);
        html_element(stream, "th", styles[i],
                     write_heading(table->columns[layout.columns[i]].name).text);
    }
    for (size_t row = 0; row < table->row_count; row++) {
        fputs("</tr>\n<tr>", stream);
        for (size_t i = 0; i < layout.count; i++)
            html_element(stream, "td", styles[i],
                         write_cell(&table->columns[layout.columns[i]], row, &buffer));
    }
    fputs("</tr>\n</table></div>\n", stream);
}

static void put_address(FILE *stream, const char *svg, const char *escaped)
{
    fputs("data:image/svg+xml,", stream);
    for (const unsigned char *c = (const unsigned char *)svg; *c; c++)
        fprintf(stream, *c < ' ' || *c > '~' || strchr(escaped, *c) ? "%%%02X" : "%c", *c);
}

/* As an image, an SVG can run no script, and its ids cannot clash with those of the next. */
void html_picture(FILE *stream, const struct page_section *section)
{
    if (!section->svg)
        return;
    fputs(section->narrow_svg ? "<picture>" : "<div class=\"wide\">", stream);
    if (section->narrow_svg) {
        fputs("<source media=\"(max-width: 640px)\" srcset=\"", stream);
        put_address(stream, section->narrow_svg, "\"#%&<> "); /* a blank would end a srcset */
        fputs("\">", stream);
    }
    fputs("<img alt=\"Plot: ", stream);
    html_text(stream, section->title);
    fputs("\" src=\"", stream);
    put_address(stream, section->svg, "\"#%&<>");
    fputs(section->narrow_svg ? "\"></picture>\n" : "\"></div>\n", stream);
}
