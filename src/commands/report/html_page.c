/* The page below its first screen: what each section shows, and what it folds away. */
#include "html.h"

#include "base/units.h"
#include "commands/explain/explain.h"
#include "figures.h"

#include <ctype.h>
#include <string.h>

static void put_levels(FILE *stream, const struct headlines *headlines,
                       const struct page_section *section)
{
    struct table table = {0};
    headlines_put_levels(headlines, section, &table);
    html_table(stream, &table, "memory,level,latency_cycles,latency_ns,fits_bytes,halfway_bytes");
    table_free(&table);
}

static void put_sizes(FILE *stream, const struct headlines *headlines,
                      const struct page_section *section)
{
    fputs("<dl class=\"sizes\">\n", stream);
    for (size_t i = 0; i < headlines->figures.count; i++) {
        const struct figure *figure = &headlines->figures.list[i];
        if (!figure->key || &headlines->page->section[figure->experiment + 1] != section)
            continue;
        struct phrase meaning = phrase_of("%s", figure->meaning);
        meaning.text[0] = (char)toupper((unsigned char)meaning.text[0]);
        double bytes = reading_shown(figure->reading).value;
        fputs("<div>", stream);
        html_element(stream, "dt", NULL, meaning.text);
        html_element(stream, "dd", NULL, isnan(bytes) ? INCONCLUSIVE : units_size(bytes).text);
        fputs("</div>", stream);
    }
    fputs("</dl>\n", stream);
}

/* A column for each mode, and a row for each level. */
static void put_hops(FILE *stream, const struct headlines *headlines,
                     const struct page_section *section)
{
    static const char *const levels[] = {"L2", "DRAM"};
    const struct table *rows = &section->result.rows;
    fputs("<div class=\"wide\"><table>\n<tr><th>Cycles per hop</th>", stream);
    for (size_t row = 0; row < rows->row_count && rows_agree(rows, row, 0, COL(ws_bytes)); row++)
        html_element(stream, "th", "number", table_text(rows, row, COL(mode)));
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        fprintf(stream, "</tr>\n<tr><td>From %s</td>", levels[i]);
        for (size_t row = 0; row < rows->row_count && rows_agree(rows, row, 0, COL(ws_bytes));
             row++) {
            struct reading cycles = figures_get(&headlines->figures, "%s_%s_hop_cycles", levels[i],
                                                table_text(rows, row, COL(mode)));
            html_element(stream, "td", "number",
                         isnan(cycles.value) ? "" : reading_number(cycles).text);
        }
    }
    fputs("</tr>\n</table></div>\n", stream);
}

static void put_answer(FILE *stream, const struct answer *answer)
{
    fputs("<details><summary>", stream);
    html_text(stream, answer->question);
    fputc(' ', stream);
    html_element(stream, answer->verdict ? "b" : "i", NULL,
                 answer->verdict ? answer->verdict : INCONCLUSIVE);
    if (strcmp(answer->standing, EXPLAIN_CONTRADICTS) == 0)
        html_element(stream, "mark", NULL, "CUDA documents otherwise");
    else if (strcmp(answer->standing, EXPLAIN_CONFIRMS) == 0)
        html_element(stream, "small", NULL, "documented");
    fputs("</summary>\n", stream);
    html_element(stream, "pre", NULL,
                 answer->evidence ? answer->evidence : "The evidence is in explain.csv.");
    fputs("</details>\n", stream);
}

static void put_answers(FILE *stream, const struct headlines *headlines,
                        const struct page_section *section)
{
    (void)section;
    const struct answer *end = headlines->answers + headlines->answer_count;
    for (const struct answer *answer = headlines->answers; answer < end;) {
        const char *topic = answer->topic;
        fputs("<div class=\"topic\">", stream);
        html_element(stream, "h3", NULL, topic);
        fputs("<div>\n", stream);
        for (; answer < end && strcmp(answer->topic, topic) == 0; answer++)
            put_answer(stream, answer);
        fputs("</div></div>\n", stream);
    }
}

/* What stands above the fold in place of the tables and answers of a section's text. */
static void (*const result_writers[])(FILE *stream, const struct headlines *headlines,
                                      const struct page_section *section) = {
    [VIEW_LEVELS] = put_levels,
    [VIEW_HOPS] = put_hops,
    [VIEW_ANSWERS] = put_answers,
    [VIEW_SIZES] = put_sizes};

static void put_part(FILE *stream, const struct result_part *part)
{
    static const char *const tags[] = {[PART_HEADING] = "h3",
                                       [PART_PARAGRAPH] = "p",
                                       [PART_VERBATIM] = "pre",
                                       [PART_WARNING] = "p"};
    if (part->type != PART_FINDING)
        html_element(stream, tags[part->type], part->type == PART_WARNING ? "warning" : NULL,
                     part->text);
    else if (part->shown)
        html_table(stream, &part->table, part->shown);
}

/* Of the text of `explain`, what is no answer. Only a note on skipped questions needs its topic. */
static void put_notes_on_answers(FILE *stream, const struct result_part *part)
{
    for (const char *topic = ""; part; part = part->next) {
        if (part->type == PART_HEADING)
            topic = part->text;
        else if (part->label.kind == KIND_SKIPPED)
            html_element(stream, "p", NULL, phrase_of("%s: %s", topic, part->text).text);
        else if (part->type != PART_VERBATIM && part->label.kind == KIND_PLAIN)
            put_part(stream, part);
    }
}

/* A recorded table of levels gives way to the levels that the headlines have found. */
static void put_notes(FILE *stream, const struct headlines *headlines,
                      const struct page_section *section)
{
    bool has_results = result_writers[section->experiment->view] != NULL;
    for (const struct result_part *part = section->result.parts; part; part = part->next) {
        bool is_of_levels = table_find(&part->table, COL(level)) >= 0 &&
                            table_find(&part->table, COL(latency_ns)) >= 0;
        if (part->type == PART_FINDING && has_results)
            continue;
        if (is_of_levels)
            put_levels(stream, headlines, section);
        else
            put_part(stream, part);
    }
}

static void put_section(FILE *stream, const struct headlines *headlines, size_t index)
{
    const struct page_section *section = &headlines->page->section[index];
    const struct experiment *experiment = section->experiment;
    /* A plot names levels and knees, so that of a disturbed section is no more than evidence. */
    bool shows_plot = experiment->view == VIEW_PLOT && !headlines->is_doubtful[index];
    fprintf(stream, "<section id=\"%s\">\n", section->name);
    html_element(stream, "h2", NULL, section->title);
    if (experiment->method)
        html_element(stream, "p", "method", experiment->method);
    if (experiment->say)
        html_element(stream, "p", NULL, experiment->say(&headlines->figures).text);
    if (shows_plot)
        html_picture(stream, section);
    if (result_writers[experiment->view])
        result_writers[experiment->view](stream, headlines, section);
    fprintf(stream, "<details class=\"evidence\"><summary>%s%s</summary>\n",
            shows_plot || !section->svg ? "Tables and notes" : "Plot and details",
            headlines->is_doubtful[index] ? ", from disturbed rows" : "");
    if (!shows_plot)
        html_picture(stream, section);
    if (experiment->view == VIEW_ANSWERS)
        put_notes_on_answers(stream, section->result.parts);
    else
        put_notes(stream, headlines, section);
    fputs("</details>\n</section>\n", stream);
}

static void put_unmeasured(FILE *stream, const struct page *page)
{
    size_t count = 0;
    for (const struct page_section *section = page->section + 1;
         section < page->section + page->count; section++) {
        if (section->has_rows || section->is_absent)
            continue;
        if (count++ == 0)
            fputs("<section id=\"unmeasured\">\n<h2>Not measured</h2>\n", stream);
        for (const struct result_part *part = section->result.parts; part; part = part->next)
            put_part(stream, part);
        if (!section->result.parts)
            html_element(stream, "p", "warning",
                         phrase_of("%s: the run ended before this section.", section->title).text);
    }
    fputs(count ? "</section>\n" : "", stream);
}

static void put_links(FILE *stream, const struct page *page)
{
    bool is_whole = true;
    fputs("<nav>\n", stream);
    for (size_t i = 1; i < page->count; i++) {
        is_whole &= page->section[i].has_rows || page->section[i].is_absent;
        if (!page->section[i].has_rows)
            continue;
        fprintf(stream, "<a href=\"#%s\">", page->section[i].name);
        html_text(stream, page->section[i].title);
        fputs("</a>\n", stream);
    }
    fputs(is_whole ? "</nav>\n" : "<a href=\"#unmeasured\">Not measured</a>\n</nav>\n", stream);
}

void html_write_page(FILE *stream, const struct headlines *headlines)
{
    const struct page *page = headlines->page;
    fprintf(stream,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "img-src data:; style-src 'unsafe-inline'\">\n<style>\n%s</style>\n",
            html_style);
    html_element(stream, "title", NULL, page->title);
    fputs("</head>\n<body>\n", stream);
    html_write_top(stream, headlines);
    put_links(stream, page);
    for (size_t i = 1; i < page->count; i++)
        if (page->section[i].has_rows)
            put_section(stream, headlines, i);
    put_unmeasured(stream, page);
    fputs("</body>\n</html>\n", stream);
}
