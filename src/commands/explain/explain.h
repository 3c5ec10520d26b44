/* What the report needs to read the rows of `explain` back. */
#pragma once

#include "experiments/explain/question.h"
#include "results/figure.h"

/* Standings. Reports record them, so they must stay as they are. */
#define EXPLAIN_CONFIRMS "as CUDA documents it"
#define EXPLAIN_CONTRADICTS "observed here, though CUDA documents otherwise"

/* What tells a question from all others, in the label of its paragraph. */
static inline struct phrase explain_question_id(const char *topic, const char *id)
{
    return phrase_of("%s %s", topic, id);
}

/* How far the answer can be trusted whose rows start at `first`. */
enum trust explain_answer_trust(const struct table *rows, size_t first);
/* The question that a row is evidence for; NULL if this version has none of that topic and id. */
const char *explain_question_text(const struct table *rows, size_t row);
