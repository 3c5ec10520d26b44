/* The questions that `explain` answers: each is one small experiment and one table entry. */
#pragma once

#include "measure/residency.h"
#include "rules.h"

enum { TOPIC_COUNT = 12, QUESTION_MAX_EVIDENCE = 2048 };

/* An experiment in progress. It starts with the hot chain in place at `hot`, and the set-aside at
 * its largest. */
struct question_run {
    struct residency_trials *trials;
    struct region hot;
    uint64_t set_aside_bytes;
    struct evidence evidence[QUESTION_MAX_EVIDENCE];
    size_t count;
};

struct question {
    const char *id;
    const char *text;
    void (*experiment)(struct question_run *asking);
    rule_fn *rule;
    /* The verdicts that the rule chooses from; see rules.h. */
    const char *words[4];
    const char *promised; /* the verdict that CUDA's documentation promises, if it does */
    bool works_without_persistence;
};

struct topic {
    const char *name;
    const struct question *questions; /* the last has no id */
};

const struct topic *topic_at(size_t index); /* NULL after the last */
/* The largest chain that any experiment lays. */
uint64_t question_largest_bytes(const struct measure_context *context);
/* Runs the experiment from the common starting point, and judges it. */
bool question_ask(struct question_run *asking, const struct question *question,
                  struct verdict_text *verdict);
