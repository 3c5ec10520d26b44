/* The answers of `explain`. The rows give each one's id and verdict. Its wording, standing and
 * evidence come from the report's own text, since another version may word a question otherwise. */
#include "figures.h"

#include "base/alloc.h"
#include "commands/explain/explain.h"

#include <string.h>

static void take_words(struct answer *answer, const struct result_part *part)
{
    struct phrase id = explain_question_id(answer->topic, answer->id);
    while (part && (part->label.kind != KIND_QUESTION || strcmp(part->label.detail, id.text) != 0))
        part = part->next;
    if (!part || !part->next || part->next->label.kind != KIND_ANSWER)
        return;
    const struct result_part *after = part->next->next;
    answer->question = part->text;
    TEXT_APPEND(answer->standing, "%s", part->next->label.detail);
    answer->evidence = after && after->type == PART_VERBATIM ? after->text : NULL;
}

static void add_answer(struct headlines *headlines, const struct page_section *section,
                       size_t first)
{
    const struct table *rows = &section->result.rows;
    struct answer answer = {
        table_text(rows, first, COL(topic)), table_text(rows, first, COL(question)),
        explain_question_text(rows, first), .verdict = table_text(rows, first, COL(verdict))};
    if (!answer.question)
        answer.question = answer.id;
    take_words(&answer, section->result.parts);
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
    for (size_t row = 0; row < rows->row_count; row++)
        if (!headlines_answer(headlines, table_text(rows, row, COL(topic)),
                              table_text(rows, row, COL(question))))
            add_answer(headlines, section, row);
}

const struct answer *headlines_answer(const struct headlines *headlines, const char *topic,
                                      const char *id)
{
    for (size_t i = 0; i < headlines->answer_count; i++)
        if (!strcmp(headlines->answers[i].topic, topic) && !strcmp(headlines->answers[i].id, id))
            return &headlines->answers[i];
    return NULL;
}
