/* Decides which curves of the recordings are set against each other. */
#include "comparison.h"

#include "base/alloc.h"

#include <stdlib.h>
#include <string.h>

/* Pinned host memory is as fast as the host's bus and pages make it, and another block's shared
 * memory depends on where the two SMs lie. On healthy cards they have differed by 10% and 15%. */
static const double placement_allowance_pct = 25;

/* A load with no flag caches in L1 as `ca` does, and other tools' curves name no mode. */
static bool is_default_load(const char *mode)
{
    return !*mode || strcmp(mode, "plain") == 0 || strcmp(mode, "ca") == 0;
}

bool compared_share_a_memory(const struct compared_run *one, const struct compared_run *other)
{
    for (size_t i = 0; i < one->curve_count; i++)
        for (size_t at = 0; at < other->curve_count; at++)
            if (strcmp(one->curves[i].curve.memory, other->curves[at].curve.memory) == 0)
                return true;
    return false;
}

static const struct compared_curve *curve_like(const struct compared_run *compared,
                                               const struct compared_curve *like, bool any_memory)
{
    const struct compared_curve *stand_in = NULL;
    for (size_t i = 0; i < compared->curve_count; i++) {
        const struct compared_curve *own = &compared->curves[i];
        if (any_memory ? own->is_other_memory || like->is_other_memory
                       : strcmp(own->curve.memory, like->curve.memory) != 0)
            continue;
        if (strcmp(own->curve.mode, like->curve.mode) == 0)
            return own;
        if (is_default_load(own->curve.mode) && is_default_load(like->curve.mode))
            stand_in = own;
    }
    return stand_in;
}

/* Two recordings that have no memory in common are still compared, by their main sweeps. */
static void gather(const struct comparison *comparison, const struct compared_curve *like,
                   struct curve_set *set)
{
    bool any_memory =
        comparison->base && !compared_share_a_memory(comparison->base, *comparison->members);
    set->key = check_key_of(EXPERIMENT_SWEEP, QUANTITY_CYCLES);
    set->key.memory = like->curve.memory;
    set->key.mode = like->curve.mode;
    for (size_t i = 0; i < recording_count(comparison); i++) {
        set->curves[i] = curve_like(recording_at(comparison, i), like, any_memory);
        set->key.is_other_memory |= set->curves[i] && set->curves[i]->is_other_memory;
    }
    bool depends_on_placement =
        strcmp(like->curve.memory, "host") == 0 || strcmp(like->curve.memory, "cluster") == 0;
    set->allowance_pct =
        set->key.is_other_memory && depends_on_placement ? placement_allowance_pct : 0;
}

/* Checks the set, and marks its curves in `is_done`, which has `most` places for each recording. */
static bool check_set(const struct comparison *comparison, const struct curve_set *set,
                      bool *is_done, size_t most)
{
    size_t present = 0;
    for (size_t i = 0; i < recording_count(comparison); i++) {
        if (!set->curves[i])
            continue;
        is_done[i * most + (size_t)(set->curves[i] - recording_at(comparison, i)->curves)] = true;
        present++;
    }
    if (present < 2)
        return true;
    double edge_limit_pct;
    if (!check_levels(comparison, set, &edge_limit_pct) ||
        !check_curves(comparison, set, edge_limit_pct))
        return false;
    for (size_t i = 0; i < comparison->count; i++)
        if (set->curves[i])
            reconcile_levels(comparison, set, i);
    return true;
}

bool check_sweeps(const struct comparison *comparison)
{
    size_t recordings = recording_count(comparison), most = 0;
    for (size_t i = 0; i < recordings; i++)
        if (recording_at(comparison, i)->curve_count > most)
            most = recording_at(comparison, i)->curve_count;
    struct curve_set set = {.curves = alloc_array(recordings, sizeof(struct compared_curve *))};
    bool *is_done = alloc_array(recordings * most, sizeof *is_done);
    bool ok = set.curves && is_done;
    for (size_t turn = 0; turn < recordings; turn++) {
        size_t owner = (turn + comparison->count) % recordings; /* the baseline names the modes */
        for (size_t i = 0; ok && i < recording_at(comparison, owner)->curve_count; i++) {
            if (is_done[owner * most + i])
                continue;
            gather(comparison, &recording_at(comparison, owner)->curves[i], &set);
            ok = check_set(comparison, &set, is_done, most);
        }
    }
    free(is_done);
    free(set.curves);
    return ok;
}
