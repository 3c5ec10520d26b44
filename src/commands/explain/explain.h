/* What the report needs to read the rows of `explain` back. */
#pragma once

#include "experiments/explain/question.h"
#include "results/figure.h"

/* The line after a question reads "-> verdict (standing)". Reports keep such lines, so these words
 * must stay as they are. */
#define EXPLAIN_ARROW "-> "
#define EXPLAIN_CONFIRMS "as CUDA documents it"
#define EXPLAIN_CONTRADICTS "observed here, though CUDA documents otherwise"

/* How far the answer can be trusted whose rows start at `first`. */
enum trust explain_answer_trust(const struct table *rows, size_t first);
/* The question that a row is evidence for; NULL if this version has none of that topic and id. */
const char *explain_question_text(const struct table *rows, size_t row);
