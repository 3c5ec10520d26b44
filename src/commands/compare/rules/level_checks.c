/* Checks the latency and the capacity of each level that a curve of the set has. */
#include "comparison.h"

#include "estimate.h"

#include "base/alloc.h"
#include "base/stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct level_search {
    const struct comparison *comparison;
    const struct curve_set *set;
    double edge_limit_pct;
};

static const struct level *level_of(const struct level_search *search, size_t recording,
                                    const char *name)
{
    const struct compared_curve *curve = search->set->curves[recording];
    return curve ? estimate_find_level(&curve->levels, name) : NULL;
}

static struct level_span own_span(const struct level_search *search, size_t recording,
                                  const struct level *level)
{
    const struct compared_curve *curve = search->set->curves[recording];
    return (struct level_span){level->name, curve->curve.points[level->first].ws_bytes,
                               curve->curve.points[level->last].ws_bytes, curve->has_single_sizes,
                               estimate_next_name(&curve->levels, level)};
}

/* Finds the sizes that the typical plateau of this name covers; of two, those that both cover.
 * False if fewer than half of the curves have the level. */
static bool find_common_span(const struct level_search *search, struct level_span *span)
{
    const struct comparison *comparison = search->comparison;
    size_t with_curve = 0;
    size_t with_level = 0;
    size_t lead = 0; /* of the commonest next level, by Boyer and Moore's majority vote */
    for (size_t i = 0; i < recording_count(comparison); i++) {
        const struct level *level = level_of(search, i, span->name);
        with_curve += search->set->curves[i] != NULL;
        if (!level)
            continue;
        struct level_span own = own_span(search, i, level);
        comparison->values[with_level] = own.from_bytes;
        comparison->scratch[with_level++] = own.to_bytes;
        span->is_single_size |= own.is_single_size;
        span->next_name = lead == 0 ? own.next_name : span->next_name;
        lead = strcmp(own.next_name, span->next_name) == 0 ? lead + 1 : lead - 1;
    }
    if (with_level == 0 || 2 * with_level < with_curve)
        return false;
    span->next_name = lead > 0 ? span->next_name : "";
    stats_sort(comparison->values, with_level);
    stats_sort(comparison->scratch, with_level);
    span->from_bytes = comparison->values[with_level / 2];
    span->to_bytes = comparison->scratch[(with_level - 1) / 2];
    return true;
}

static struct check_key level_key(const struct level_search *search, const struct level_span *span,
                                  enum quantity quantity)
{
    struct check_key key = search->set->key;
    key.level = span->name;
    key.quantity = quantity;
    return key;
}

static bool check_common_level(struct level_search *search, const struct level_span *span)
{
    const struct comparison *comparison = search->comparison;
    for (enum quantity quantity = 0; quantity <= QUANTITY_BYTES; quantity++) {
        for (size_t i = 0; i < recording_count(comparison); i++)
            comparison->estimates[i] =
                estimate_level(search->set->curves[i], span, quantity, comparison->scratch);
        struct check_key key = level_key(search, span, quantity);
        struct reference reference = comparison_reference(
            comparison, &key, quantity_is_latency(quantity) ? search->set->allowance_pct : 0);
        if (quantity == QUANTITY_BYTES)
            search->edge_limit_pct = fmax(search->edge_limit_pct, reference.scatter.limit_pct);
        if (!comparison_check_all(comparison, &key, &reference))
            return false;
    }
    return true;
}

static bool has_span(const struct level_search *search, size_t recording,
                     const struct level_span *span)
{
    const struct level *level = level_of(search, recording, span->name);
    if (!level)
        return false;
    struct level_span own = own_span(search, recording, level);
    return own.from_bytes == span->from_bytes && own.to_bytes == span->to_bytes;
}

/* Members with a level that most of the fleet lacks are held against what the whole fleet measured
 * at those sizes. This checks all that have it at the same sizes as `first`. */
static bool check_rare_level(const struct level_search *search, size_t first, const char *name)
{
    const struct comparison *comparison = search->comparison;
    struct level_span span = own_span(search, first, level_of(search, first, name));
    for (size_t i = 0; i < first; i++)
        if (has_span(search, i, &span))
            return true;
    for (enum quantity unit = 0; quantity_is_latency(unit); unit++) {
        for (size_t i = 0; i < comparison->count; i++)
            comparison->estimates[i] =
                estimate_sizes(search->set->curves[i], &span, unit, comparison->scratch);
        struct check_key key = level_key(search, &span, unit);
        struct reference reference =
            comparison_reference(comparison, &key, search->set->allowance_pct);
        if (reference.is_lone)
            reference.estimate = estimate_unknown(REMARK_NOT_MEASURED);
        for (size_t i = first; i < comparison->count; i++)
            if (has_span(search, i, &span) && !comparison_check(comparison, i, &key, &reference))
                return false;
    }
    return true;
}

static bool check_level(struct level_search *search, const char *name)
{
    struct level_span span = {name, .next_name = ""};
    if (find_common_span(search, &span))
        return check_common_level(search, &span);
    for (size_t i = 0; i < search->comparison->count; i++)
        if (level_of(search, i, name) && !check_rare_level(search, i, name))
            return false;
    return true;
}

static bool is_listed(const char *const *names, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0)
            return true;
    return false;
}

bool check_levels(const struct comparison *comparison, const struct curve_set *set,
                  double *edge_limit_pct)
{
    struct level_search search = {comparison, set, comparison->tolerance_pct};
    size_t recordings = recording_count(comparison), name_count = 0;
    const char **names = alloc_array(recordings * LEVELS_MAX, sizeof(const char *));
    bool ok = names != NULL;
    for (size_t turn = 0; turn < recordings; turn++) {
        const struct compared_curve *curve = set->curves[(turn + comparison->count) % recordings];
        for (size_t i = 0; ok && curve && i < curve->levels.count; i++) {
            const char *name = curve->levels.level[i].name;
            if (is_listed(names, name_count, name))
                continue;
            names[name_count++] = name;
            ok = check_level(&search, name);
        }
    }
    free(names);
    *edge_limit_pct = search.edge_limit_pct;
    return ok;
}
