/* From an experiment's evidence to its verdict. Pure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum role {
    CONTROL_KEPT, /* a control: unless its lines are kept, there is no verdict */
    CONTROL_GONE,
    CASE_KEPT, /* a case, which the rule judges: it says yes if its lines are kept */
    CASE_GONE, /* a case that says yes if its lines are gone */
    ASIDE,     /* shown, but not judged */
    DRAWN,     /* only for the plot */
};

/* What does not apply is NAN. */
struct evidence {
    char label[56];
    enum role role;
    double share; /* of the lines that were kept, or of whatever the label names */
    double latency_cycles, ci95_pct;
    double value;
    const char *unit;
    double hit_ratio, offset_bytes, set_aside_bytes;
    bool disturbed;
};

#define INCONCLUSIVE "inconclusive"

enum { VERDICT_BYTES = 128, RULE_MAX_CASES = 128 };

struct verdict_text {
    char text[VERDICT_BYTES]; /* "" for inconclusive */
};

/* A rule gets only the cases among the evidence, and the question's `words`. Below, [0] stands for
 * words[0], and so on. Where no outcome applies, the verdict is inconclusive. */
typedef struct verdict_text rule_fn(const struct evidence *const *cases, size_t count,
                                    const char *const *words);

/* [0] if all cases say yes, [1] if all say no, [2] if some say each. */
rule_fn rule_yes_no;
/* One case: [0] if it says yes, [1] if no, [2] if its share lies clearly between. */
rule_fn rule_degree;
/* [0] if every share is at least 0.98, [1] if one is at most 0.9. */
rule_fn rule_always;
/* One case, whose share is an exact count: [0] if it is 1, else [1]. */
rule_fn rule_every;
/* The labels of the cases that say yes, wholly or in part; [0] if all say no. */
rule_fn rule_list;
/* Two cases, "A then B" and "B then A": [0] if A wins both, [1] if B does, [2] if the later wins,
 * [3] if the earlier does. */
rule_fn rule_order;
/* Two cases: [0] if the first share is larger, [1] if the second is, [2] if they are alike. */
rule_fn rule_shares;
/* Two cases: [0] if the second is faster, [1] if it is slower, [2] if they are within 1%. */
rule_fn rule_latency;
/* The same for the times in `value`, within 5%. */
rule_fn rule_time;
/* One case: its `value`, written as a size. */
rule_fn rule_size;
/* Each case asked for `offset_bytes` and got `value`: [0] if those are equal, else the step to
 * which requests are rounded up. */
rule_fn rule_rounding;
/* Cases by rising size, which is in `value`: the last size before the share falls below 0.95; [0]
 * if it does so at the first. */
rule_fn rule_run;
/* Cases by evenly rising `hit_ratio`: [0] if the share rises with it, else the height of the steps
 * in which it rises. */
rule_fn rule_steps;
/* The label of the first case from which on all say yes, for at least 98% of their lines; [0] if
 * the last says no. */
rule_fn rule_first;
/* Each `value` is a time, and the cases of one label come by rising set-aside: [0] followed by the
 * labels that get slower; [1] if none does. */
rule_fn rule_slows;
/* The labels, by rising `value`. */
rule_fn rule_ranking;

/* "inconclusive" if anything judged was disturbed, a control failed, or the rule cannot tell. */
struct verdict_text evidence_verdict(const struct evidence *evidence, size_t count, rule_fn *rule,
                                     const char *const *words);
