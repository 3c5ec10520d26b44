/* Has each experiment of a report reduce its rows, and keeps the figures. */
#include "figures.h"

#include "base/alloc.h"

#include <stdlib.h>
#include <string.h>

void figures_withhold(struct headlines *headlines, const struct page_section *section,
                      const char *what)
{
    headlines->is_doubtful[section - headlines->page->section] = true;
    result_add(
        &headlines->words, PART_WARNING, KIND_WITHHELD, NULL,
        "%s: %s are left out, because their rows were disturbed; measure again on an idle device",
        section->title, what);
}

/* Noisy rows are usual at the edges between levels, and a figure's interval allows for them. */
static void add_warnings(struct headlines *headlines, const struct page_section *section)
{
    for (const struct result_part *part = section->result.parts; part; part = part->next) {
        if (part->type != PART_WARNING || part->label.kind == KIND_NOISY_ROWS)
            continue;
        bool is_of_rows = part->label.kind == KIND_DOUBTFUL_ROWS;
        result_warn(&headlines->words, "%s%s%s", is_of_rows ? section->title : "",
                    is_of_rows ? ": " : "", part->text);
    }
}

static void add_figures(struct headlines *headlines, const struct page_section *section)
{
    const struct table *table = &section->result.rows;
    struct figures *figures = &headlines->figures;
    size_t first = figures->count, *rows = alloc_array(table->row_count, sizeof *rows);
    if (!rows)
        return;
    for (size_t row = 0; row < table->row_count; row++)
        rows[row] = row;
    experiment_reduce(section->experiment, table, rows, table->row_count, SERIES_AS_RECORDED,
                      figures);
    free(rows);
    if (section->experiment->has_curves)
        figures_of_levels(headlines, section);
    if (section->experiment->view == VIEW_ANSWERS)
        answers_of_explain(headlines, section);
    for (size_t i = first; i < figures->count; i++)
        if (figures->list[i].key && figures->list[i].reading.trust == TRUST_DISTURBED)
            figures_withhold(headlines, section, "some figures");
}

bool headlines_find(const struct page *page, struct headlines *headlines)
{
    *headlines = (struct headlines){.page = page, .device_rows = &page->section[1].result.rows};
    for (size_t i = 1; i < page->count; i++) {
        headlines->figures.experiment = i - 1;
        add_warnings(headlines, &page->section[i]);
        if (page->section[i].result.rows.row_count > 0)
            add_figures(headlines, &page->section[i]);
    }
    sentences_add(headlines);
    return error_status() == STATUS_OK;
}

void headlines_free(struct headlines *headlines)
{
    figures_free(&headlines->figures);
    free(headlines->levels);
    free(headlines->answers);
    result_free(&headlines->words);
}
