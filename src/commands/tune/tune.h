/* A decision, as words, code and rows. Buffers are numbered from 1. */
#pragma once

#include "base/text.h"
#include "inject/message.h"
#include "results/result.h"

struct tuned {
    const struct decision *decision;
    pid_t pid;
    int number; /* of the decision in this run, from 1 */
};

void tune_put_words(struct result *result, const struct tuned *tuned);
/* The rows, and the findings `decisions` and `buffers`. */
void tune_put_rows(struct result *result, const struct tuned *tuned);

struct code {
    char text[4096];
};

/* What makes the winner permanent; "" unless the verdict is to pin. */
struct code tune_c_code(const struct decision *decision);
struct code tune_python_code(const struct decision *decision);

bool tune_guesses_size(const struct decision *decision, uint32_t buffers); /* of any of them */
struct phrase tune_buffer_numbers(uint32_t buffers, const char *separator);
/* Demangled, and joined by "; ". Brief ones are indented lines, without namespaces or parameters.
 */
struct code tune_kernel_names(const struct buffer_label *label, bool is_brief);
