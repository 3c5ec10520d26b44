/* A decision, as words, code and rows. Buffers and launches are numbered from 1. */
#pragma once

#include "base/text.h"
#include "experiments/profile/findings.h"
#include "experiments/tune/decision.h"
#include "results/result.h"

#include <sys/types.h>

enum { TUNED_MOST_OPTIONS = TUNE_STREAM_RANKS * TUNE_MAX_STREAMS };

struct tuned {
    const struct decision *decision;
    pid_t pid;
    int number; /* of the decision in this run, from 1 */
    struct findings findings;
    /* Those of the space, and then those that can only stream. */
    struct step_buffer buffers[TUNE_MAX_BUFFERS + TUNED_MOST_OPTIONS];
    size_t buffer_count;
    size_t buffer_of[TUNED_MOST_OPTIONS]; /* each stream option's place in `buffers` */
};

/* Fills what follows `number`. Free the findings after a failure too. */
bool tuned_draw(struct tuned *tuned, const struct picture *picture);

void tune_put_words(struct result *result, const struct tuned *tuned);
/* The rows, and the findings `decisions`, `buffers` and `streams`. */
void tune_put_rows(struct result *result, const struct tuned *tuned);

/* Whether the outcome's `best` was timed. */
bool tuned_has_best(const struct decision *decision);
bool tuned_gains(const struct decision *decision);
/* What is kept: the best trial if it gains, or else the baseline. */
struct tune_trial tuned_kept(const struct decision *decision);
/* Trials are timed after any clearing. These give the step before that, and a change from there. */
double tuned_first_step_us(const struct decision *decision);
struct change tuned_whole_change(const struct decision *decision, const struct change *change);
/* The reason is the cause, and then so many of the costliest kernels. */
struct phrase tuned_cause(const struct tuned *tuned);
size_t tuned_costliest(const struct tuned *tuned);
struct phrase tuned_reason(const struct tuned *tuned);

const struct merged_kernel *tuned_kernel(const struct tuned *tuned, uint32_t launch);
bool tuned_guesses_size(const struct tuned *tuned, uint32_t buffers); /* of any of them */
struct phrase tuned_buffer_numbers(uint32_t buffers, const char *separator);

struct long_text {
    char text[4096];
};

/* The kernels that use a buffer: demangled and joined by "; ", or short names on indented lines. */
struct long_text tuned_users(const struct tuned *tuned, size_t buffer, bool is_brief);

/* What pins as the winner does; "" unless the verdict is to pin. */
struct long_text tune_c_code(const struct tuned *tuned);
struct long_text tune_python_code(const struct tuned *tuned);
