/* The answers of `explain`. The rows give each one's id and verdict. Its wording, standing and
 * evidence come from the report's own text, since another version may word a question otherwise. */
#include "figures.h"

#include "base/alloc.h"
#include "commands/explain/explain.h"

#include <string.h>

bool headlines_is_question(const struct result_part *part)
{
    return part->type == PART_PARAGRAPH && part->next && part->next->type == PART_PARAGRAPH &&
           strncmp(part->next->text, EXPLAIN_ARROW, strlen(EXPLAIN_ARROW)) == 0;
}

static const struct result_part *next_question(const struct result_part *part)
{
    while (part && !headlines_is_question(part))
        part = part->next;
    return part;
}

/* The line after a question reads "-> verdict (standing)". */
static void take_words(struct answer *answer, const struct result_part *question)
{
    const char *line = question->next->text;
    struct phrase start = phrase_of(EXPLAIN_ARROW "%s (", answer->verdict);
    size_t length = strlen(start.text);
    if (strncmp(line, start.text, length) != 0)
        return;
    const struct result_part *after = question->next->next;
    answer->question = question->text;
    TEXT_APPEND(answer->standing, "%.*s", (int)strcspn(line + length, ")"), line + length);
    answer->evidence = after && after->type == PART_VERBATIM ? after->text : NULL;
}

static void add_answer(struct headlines *headlines, const struct page_section *section,
                       size_t first, const struct result_part *question)
{
    const struct table *rows = &section->result.rows;
    struct answer answer = {
        table_text(rows, first, COL(topic)), table_text(rows, first, COL(question)),
        explain_question_text(rows, first), .verdict = table_text(rows, first, COL(verdict))};
    if (!answer.question)
        answer.question = answer.id;
    if (question)
        take_words(&answer, question);
    answer.trust = explain_answer_trust(rows, first);
    if (answer.trust != TRUST_OK) {
        answer.verdict = NULL;
        answer.standing[0] = '\0';
    }
    if (answer.trust == TRUST_DISTURBED)
        figures_withhold(headlines, section, "some answers");
    struct answer *all = resize_array(headlines->answers, headlines->answer_count + 1, sizeof *all);
    if (!all)
        return;
    headlines->answers = all;
    all[headlines->answer_count++] = answer;
}

void answers_of_explain(struct headlines *headlines, const struct page_section *section)
{
    const struct table *rows = &section->result.rows;
    const struct result_part *question = next_question(section->result.parts);
    for (size_t row = 0; row < rows->row_count; row++) {
        if (headlines_answer(headlines, table_text(rows, row, COL(topic)),
                             table_text(rows, row, COL(question))))
            continue;
        add_answer(headlines, section, row, question);
        question = question ? next_question(question->next) : NULL;
    }
}

const struct answer *headlines_answer(const struct headlines *headlines, const char *topic,
                                      const char *id)
{
    for (size_t i = 0; i < headlines->answer_count; i++)
        if (!strcmp(headlines->answers[i].topic, topic) && !strcmp(headlines->answers[i].id, id))
            return &headlines->answers[i];
    return NULL;
}
