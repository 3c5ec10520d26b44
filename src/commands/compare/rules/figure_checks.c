/* Checks the figures of all but sweeps, and notes what a recording ought to hold but does not. */
#include "comparison.h"

#include "estimate.h"

#include <math.h>

static const struct compared_figure *figure_on(const struct compared_run *compared,
                                               const struct check_key *key)
{
    for (size_t i = 0; i < compared->figure_count; i++)
        if (key_equal(&compared->figures[i].key, key))
            return &compared->figures[i];
    return NULL;
}

/* A fleet expects an experiment if most of the members that are comparable with this one have it.
 * Sweeps and maps that were given as separate files therefore do not miss each other. */
static bool most_peers_have(const struct comparison *comparison, const struct compared_run *member,
                            size_t experiment)
{
    size_t peers = 0, having = 0;
    for (size_t i = 0; i < comparison->count; i++) {
        bool is_peer = comparison->members[i]->experiments & member->experiments;
        peers += is_peer;
        having += is_peer && compared_has(comparison->members[i], experiment);
    }
    return 2 * having >= peers && having > 0;
}

/* An optional experiment is missed only where it was tried, and was too disturbed to use. */
static bool may_lack(const struct compared_run *compared, size_t experiment)
{
    return experiments[experiment]->is_optional && !(compared->experiments_read & 1U << experiment);
}

static bool misses(const struct comparison *comparison, const struct compared_run *member,
                   size_t experiment)
{
    bool has_it = compared_has(member, experiment);
    if (!comparison->base)
        return !has_it && !may_lack(member, experiment) &&
               most_peers_have(comparison, member, experiment);
    const struct compared_run *lacking = has_it ? comparison->base : member;
    return has_it != compared_has(comparison->base, experiment) && lacking->is_report &&
           !may_lack(lacking, experiment);
}

static bool check_experiments(const struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->count; i++)
        for (size_t experiment = 0; experiment < experiment_count; experiment++) {
            struct check_key key = check_key_of(experiment, QUANTITY_NONE);
            if (misses(comparison, comparison->members[i], experiment) &&
                !check_append(
                    comparison->members[i],
                    check_without_values(&key, OUTCOME_INCONCLUSIVE, REMARK_NOT_MEASURED)))
                return false;
        }
    return true;
}

/* Fills the recordings' estimates. A recording with no such figure has not measured it if it is a
 * report, or if most of its fleet has the figure. The count of partitions speaks for a missing
 * partition.
 */
static void gather(const struct comparison *comparison, const struct check_key *key)
{
    size_t with_experiment = 0, with_figure = 0;
    for (size_t i = 0; i < recording_count(comparison); i++) {
        with_experiment += compared_has(recording_at(comparison, i), key->experiment);
        with_figure += figure_on(recording_at(comparison, i), key) != NULL;
    }
    for (size_t i = 0; i < recording_count(comparison); i++) {
        const struct compared_run *compared = recording_at(comparison, i);
        const struct compared_figure *figure = figure_on(compared, key);
        bool is_expected =
            compared_has(compared, key->experiment) && !key->is_ranked &&
            (comparison->base ? compared->is_report : 2 * with_figure > with_experiment);
        comparison->estimates[i] =
            figure ? figure->estimate
                   : estimate_unknown(is_expected ? REMARK_NOT_MEASURED : REMARK_NONE);
    }
}

/* A figure whose rows are disturbed or cut off on every side must not pass in silence. */
static bool is_lost_on_all_sides(const struct comparison *comparison, size_t member,
                                 const struct check_key *key, const struct reference *reference)
{
    return key->quantity == QUANTITY_BANDWIDTH && isnan(reference->estimate.value) &&
           comparison->estimates[member].remark == REMARK_NOT_MEASURED &&
           (!comparison->base || reference->estimate.remark == REMARK_NOT_MEASURED);
}

static bool check_figure(const struct comparison *comparison, const struct compared_figure *figure)
{
    const struct check_key *key = &figure->key;
    gather(comparison, key);
    struct reference reference = comparison_reference(comparison, key, figure->allowance_pct);
    for (size_t i = 0; i < comparison->count; i++)
        if (is_lost_on_all_sides(comparison, i, key, &reference) &&
            !check_append(comparison->members[i],
                          check_without_values(key, OUTCOME_INCONCLUSIVE, REMARK_NOT_MEASURED)))
            return false;
    return comparison_check_all(comparison, key, &reference);
}

bool check_figures(const struct comparison *comparison)
{
    struct compared_run all = {0}; /* one figure for each key that any recording has */
    bool ok = check_experiments(comparison);
    for (size_t i = recording_count(comparison); i-- > 0;)
        for (size_t at = 0; ok && at < recording_at(comparison, i)->figure_count; at++)
            ok = compared_add_figure(&all, recording_at(comparison, i)->figures[at]);
    for (size_t i = 0; ok && i < all.figure_count; i++)
        ok = check_figure(comparison, &all.figures[i]);
    compared_free(&all);
    return ok;
}
