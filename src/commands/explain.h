/* What the report needs to read the rows of `explain` back. */
#pragma once

#include "experiments/explain/question.h"
#include "results/table.h"

/* The question that a row is evidence for; NULL if this version has none of that topic and id. */
const struct question *explain_find_question(const struct table *rows, size_t row);
