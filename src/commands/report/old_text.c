/* The first format of report.txt has no labels, so they are told from the sentences that version
 * 1.0 wrote. Nothing else in l2chase reads a sentence. */
#include "page.h"

#include "commands/explain/explain.h"

#include <string.h>

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static size_t next_question_row(const struct table *rows, size_t first)
{
    size_t row = first;
    while (row < rows->row_count && rows_agree(rows, row, first, COL(topic)) &&
           rows_agree(rows, row, first, COL(question)))
        row++;
    return row;
}

/* Questions are in the order of their rows. The line after one reads "-> verdict (standing)". */
static void label_question(struct result_part *question, const struct table *rows, size_t row)
{
    struct result_part *answer = question->next;
    question->label.kind = KIND_QUESTION;
    answer->label.kind = KIND_ANSWER;
    if (row == rows->row_count)
        return;
    struct phrase start = phrase_of("-> %s (", table_text(rows, row, COL(verdict)));
    if (!starts_with(answer->text, start.text))
        return;
    const char *standing = answer->text + strlen(start.text);
    TEXT_APPEND(answer->label.detail, "%.*s", (int)strcspn(standing, ")"), standing);
    TEXT_APPEND(
        question->label.detail, "%s",
        explain_question_id(table_text(rows, row, COL(topic)), table_text(rows, row, COL(question)))
            .text);
}

void page_label_old_text(struct page_section *section)
{
    const struct table *rows = &section->result.rows;
    size_t row = 0;
    for (struct result_part *part = section->result.parts; part; part = part->next) {
        if (part->type == PART_WARNING && starts_with(part->text, "noisy:")) {
            part->label.kind = KIND_NOISY_ROWS;
        } else if (part->type == PART_WARNING && strstr(part->text, " rows ")) {
            part->label.kind = KIND_DOUBTFUL_ROWS;
        } else if (part->type == PART_PARAGRAPH && starts_with(part->text, "Skipped")) {
            part->label.kind = KIND_SKIPPED;
        } else if (part->type == PART_PARAGRAPH && part->next &&
                   starts_with(part->next->text, "-> ")) {
            label_question(part, rows, row);
            row = next_question_row(rows, row);
        }
    }
}
