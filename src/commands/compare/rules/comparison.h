/* What all kinds of check share: the recordings under comparison, and what they are held against.
 */
#pragma once

#include "tolerance.h"

struct comparison {
    const struct compared_run *base;     /* NULL in a fleet */
    struct compared_run *const *members; /* those that get checks */
    size_t count;
    double tolerance_pct;
    bool is_other_model;
    bool *is_throttled; /* one per recording; such a member is no part of its fleet's reference */
    struct estimate *estimates; /* one per recording, for the key at hand */
    double *values;             /* scratch, one per recording */
    double *scratch;            /* as long, and long enough for the points of any recording */
};

/* The recordings are the members, and then the baseline if there is one. */
static inline size_t recording_count(const struct comparison *comparison)
{
    return comparison->count + (comparison->base != NULL);
}

static inline const struct compared_run *recording_at(const struct comparison *comparison,
                                                      size_t index)
{
    return index < comparison->count ? comparison->members[index] : comparison->base;
}

/* The recordings' curves of one memory and mode. */
struct curve_set {
    struct check_key key;
    const struct compared_curve **curves; /* one per recording; NULL where it has none */
    double allowance_pct;                 /* added to the tolerance of its latencies */
};

struct fleet_rules comparison_rules(const struct comparison *comparison,
                                    const struct check_key *key, double allowance_pct);
/* The baseline's estimate, or the middle of the members' estimates. */
struct reference comparison_reference(const struct comparison *comparison,
                                      const struct check_key *key, double allowance_pct);
/* Judges one member's estimate, or every member's, and adds the check where one applies. */
bool comparison_check(const struct comparison *comparison, size_t member,
                      const struct check_key *key, const struct reference *reference);
bool comparison_check_all(const struct comparison *comparison, const struct check_key *key,
                          const struct reference *reference);
/* A member's check of the clock; NULL if there is none, or if the clock can excuse nothing. */
const struct check *comparison_clock(const struct comparison *comparison, size_t member);

bool check_append(struct compared_run *compared, struct check check);

bool check_sweeps(const struct comparison *comparison);
/* Also yields how far apart the edges of these curves may lie: the tolerance, or a fleet's limit.
 */
bool check_levels(const struct comparison *comparison, const struct curve_set *set,
                  double *edge_limit_pct);
bool check_curves(const struct comparison *comparison, const struct curve_set *set,
                  double edge_limit_pct);
/* Revises a member's checks of levels by what its checks of the curves have shown. */
void reconcile_levels(const struct comparison *comparison, const struct curve_set *set,
                      size_t member);
bool check_figures(const struct comparison *comparison);
