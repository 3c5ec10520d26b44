/* From an experiment's evidence to its verdict. Pure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum role {
    CONTROL_KEPT, /* unless the controls come out so, there is no verdict */
    CONTROL_GONE,
    CASE_KEPT, /* a case; for a question of yes or no, it says yes by being kept */
    CASE_GONE, /* says yes by being gone */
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

/* Judges the cases alone. The comment on each rule says what its words stand for. */
typedef struct verdict_text rule_fn(const struct evidence *const *cases, size_t count,
                                    const char *const *words);

rule_fn rule_yes_no;   /* all say yes; all say no; some say each */
rule_fn rule_degree;   /* of one case: it says yes; no; clearly lies between */
rule_fn rule_always;   /* every share is whole; one clearly is not */
rule_fn rule_every;    /* of one exact count: it has no exception; it has one */
rule_fn rule_list;     /* the labels of those that say yes; the word if none does */
rule_fn rule_order;    /* of "A then B" and "B then A": A wins; B; the later; the earlier */
rule_fn rule_shares;   /* of two shares: the first is larger; the second; alike */
rule_fn rule_latency;  /* the second against the first: faster; slower; within 1% */
rule_fn rule_size;     /* the one value, as a size */
rule_fn rule_rounding; /* of values granted for offset_bytes asked */
rule_fn rule_run;      /* the largest size in a rising list that is still whole */
rule_fn rule_steps;    /* of shares against evenly rising hit ratios */
rule_fn rule_first; /* the label from which on all wholly say yes; the word if the last says no */
/* Of times, each label's with a rising set-aside: the first word and the labels that it slows; the
 * second word if it slows none. */
rule_fn rule_slows;
rule_fn rule_ranking; /* the labels by rising value */

/* "inconclusive" if anything judged was disturbed, a control failed, or the rule cannot tell. */
struct verdict_text evidence_verdict(const struct evidence *evidence, size_t count, rule_fn *rule,
                                     const char *const *words);
