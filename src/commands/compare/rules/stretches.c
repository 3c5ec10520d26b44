#include "stretches.h"

#include "comparison.h"
#include "estimate.h"

#include "base/alloc.h"
#include "base/stats.h"

#include <stdlib.h>
#include <string.h>

/* How well one size shows that two curves differ. From none to the best. */
enum evidence {
    EVIDENCE_NONE,
    EVIDENCE_NOISY,  /* beyond the limit, but by less than the noise */
    EVIDENCE_SPLIT,  /* within a fleet's limit, but in the smaller of two clusters */
    EVIDENCE_EDGE,   /* an edge that was not measured, or that other work moves, could explain it */
    EVIDENCE_LIKELY, /* only a steep edge hidden between two measured sizes could explain it */
    EVIDENCE_SURE,
    EVIDENCE_KINDS,
};

/* Noise alone puts a few neighbours beyond the limit now and then, but hardly this many. */
enum { NOISY_SIZES = 6 };

/* A size that one of the two curves measured, and that the other covers. */
struct shared_size {
    const struct reference_point *reference;
    struct profile_reading own;
    double difference; /* own less reference */
    double margin;
};

struct stretch_search {
    const struct reference_curve *reference;
    struct shared_size *sizes;
    size_t count;
    double *scratch;
    struct band clock_effect; /* the differences that the changed clock can cause */
    bool is_busy_host, has_long_slopes;
};

/* The largest difference in this direction that is the same. `sign` is 1 for slower, or -1. */
static double limit_of(const struct stretch_search *search, const struct shared_size *size,
                       int sign)
{
    double share = size->reference->limits.limit_pct / 100;
    return sign > 0 || search->reference->is_baseline ? log1p(share) : -log1p(-fmin(share, 0.99));
}

static bool is_in_smaller_cluster(const struct shared_size *size)
{
    const struct fleet_limits *limits = &size->reference->limits;
    double latency = exp(size->own.latency);
    return latency < limits->doubt_below || latency > limits->doubt_above;
}

/* Two clusters lie more than the tolerance apart, so half of that from a reference between them. On
 * a slope the clusters may be of edges, and say nothing about how far apart the latencies are. */
static double cluster_limit(const struct stretch_search *search, const struct shared_size *size)
{
    const struct reference_point *reference = size->reference;
    double tolerance = log1p(search->reference->tolerance_pct / 100);
    bool is_flat = reference->reading.likely.high - reference->reading.likely.low < tolerance;
    return reference->limits.has_equal_clusters && is_flat ? tolerance / 2 : tolerance;
}

static double clock_share(const struct stretch_search *search, int sign)
{
    return sign > 0 ? search->clock_effect.high : -search->clock_effect.low;
}

/* 1 where the curve is slower than the same, -1 where it is faster, and else 0. */
static int direction_of(const struct stretch_search *search, const struct shared_size *size)
{
    int sign = size->difference > 0 ? 1 : -1;
    double limit =
        is_in_smaller_cluster(size) ? cluster_limit(search, size) : limit_of(search, size, sign);
    return fabs(size->difference) - clock_share(search, sign) > limit ? sign : 0;
}

static double distance_beyond(double latency, struct band band, bool is_above)
{
    return is_above ? latency - band.high : band.low - latency;
}

/* Holds one curve's measured latency against all that the other curve has near that size. */
static enum evidence weigh_side(const struct stretch_search *search, const struct shared_size *size,
                                int sign, bool is_own)
{
    const struct profile_reading *point = is_own ? &size->own : &size->reference->reading;
    const struct profile_reading *other = is_own ? &size->reference->reading : &size->own;
    bool is_above = is_own == (sign > 0);
    bool is_open = is_above ? other->is_open_above : other->is_open_below;
    double limit = limit_of(search, size, sign), clock = clock_share(search, sign);
    /* A curve that ends in mid-slope may reach any latency just past its end. */
    if (!point->is_measured || (is_open && other->likely.high - other->likely.low > limit))
        return EVIDENCE_NONE;
    double excess = distance_beyond(point->latency, other->likely, is_above) - clock;
    if (excess <= limit + size->margin) {
        bool is_split =
            is_in_smaller_cluster(size) && excess > cluster_limit(search, size) + size->margin;
        return is_split ? EVIDENCE_SPLIT : excess > limit ? EVIDENCE_NOISY : EVIDENCE_NONE;
    }
    if (is_open)
        return EVIDENCE_EDGE;
    double sure_limit = fmax(limit, search->is_busy_host ? log(BUSY_LATENCY_FACTOR) : 0);
    if (distance_beyond(point->latency, other->possible, is_above) - clock >
        sure_limit + size->margin)
        return EVIDENCE_SURE;
    return search->reference->is_cpu ? EVIDENCE_EDGE : EVIDENCE_LIKELY;
}

/* One size never decides. Two that are only likely do not either, unless the slopes are long: on a
 * coarse grid each may sit on a steep edge of its own. */
static void decide(const struct stretch_search *search, const size_t *found, struct check *check)
{
    size_t strong = found[EVIDENCE_SURE] + found[EVIDENCE_LIKELY];
    size_t doubtful = strong + found[EVIDENCE_EDGE] + found[EVIDENCE_SPLIT];
    if (strong > 2 || (strong == 2 && (found[EVIDENCE_SURE] > 0 || search->has_long_slopes))) {
        check->outcome = OUTCOME_DIFFERENT;
    } else if (doubtful >= 2 || doubtful + found[EVIDENCE_NOISY] >= NOISY_SIZES) {
        check->outcome = OUTCOME_INCONCLUSIVE;
        check->remark = search->is_busy_host    ? REMARK_BUSY_HOST
                        : found[EVIDENCE_SPLIT] ? REMARK_SPLIT
                        : doubtful >= 2         ? REMARK_EDGE
                                                : REMARK_UNCERTAIN;
    }
}

static struct check check_over(const struct stretch_search *search, size_t first, size_t end)
{
    struct check check = check_without_values(&search->reference->key, OUTCOME_SAME, REMARK_NONE);
    check.from_bytes = round(exp(search->sizes[first].reference->size));
    check.to_bytes = round(exp(search->sizes[end - 1].reference->size));
    return check;
}

/* A stretch is reported by the size with its median difference. */
static void put_median(const struct stretch_search *search, size_t first, size_t end, int sign,
                       struct check *check)
{
    for (size_t i = first; i < end; i++)
        search->scratch[i - first] = fabs(search->sizes[i].difference);
    stats_sort(search->scratch, end - first);
    const struct shared_size *size = &search->sizes[first];
    while (fabs(size->difference) != search->scratch[(end - first) / 2])
        size++;
    check->value = exp(size->own.latency);
    check->reference = exp(size->reference->reading.latency);
    check->difference_pct = 100 * expm1(size->difference);
    check->margin_pct = 100 * size->margin;
    check->limit_pct = 100 * fabs(expm1(sign * limit_of(search, size, sign)));
}

static bool check_stretch(const struct stretch_search *search, size_t first, size_t end, int sign,
                          struct compared_run *compared)
{
    size_t found[EVIDENCE_KINDS] = {0};
    for (size_t i = first; i < end; i++) {
        enum evidence own = weigh_side(search, &search->sizes[i], sign, true);
        enum evidence other = weigh_side(search, &search->sizes[i], sign, false);
        found[own > other ? own : other]++;
    }
    struct check check = check_over(search, first, end);
    decide(search, found, &check);
    if (check.outcome == OUTCOME_SAME)
        return true;
    put_median(search, first, end, sign, &check);
    return check_append(compared, check);
}

static void list_shared_sizes(struct stretch_search *search, const struct profile *profile)
{
    const struct reference_curve *reference = search->reference;
    for (size_t i = 0; i < reference->count; i++) {
        const struct reference_point *point = &reference->points[i];
        struct profile_reading own =
            profile_read(profile, reference->key.quantity, point->size, reference->slack);
        if (!isnan(own.latency) && (own.is_measured || point->reading.is_measured))
            search->sizes[search->count++] = (struct shared_size){
                point, own, .difference = own.latency - point->reading.latency};
    }
}

/* A size's margin is what its rows state, or what the scatter of the differences shows. That is
 * read from the steps between neighbours, whose median is 0.954 standard deviations. Of a few
 * sizes, most steps may be the ends of a true difference, so they show nothing. */
static void set_margins(const struct stretch_search *search)
{
    enum { LEAST_STEPS = 8 };
    size_t steps = search->count - 1;
    for (size_t i = 0; i < steps; i++)
        search->scratch[i] = fabs(search->sizes[i + 1].difference - search->sizes[i].difference);
    double seen = steps < LEAST_STEPS ? 0 : 1.96 * stats_median(search->scratch, steps) / 0.954;
    for (struct shared_size *size = search->sizes; size < search->sizes + search->count; size++)
        size->margin = fmax(seen, stats_combine(size->own.ci95, size->reference->reading.ci95));
}

static bool has_latency_check(const struct compared_run *compared, const struct check_key *curve)
{
    for (size_t i = compared->check_count; i-- > 0;) {
        const struct check *check = &compared->checks[i];
        if (check->key.quantity == curve->quantity && check->remark != REMARK_NOT_MEASURED &&
            strcmp(check->key.mode, curve->mode) == 0 &&
            strcmp(check->key.memory, curve->memory) == 0)
            return true;
    }
    return false;
}

static bool check_stretches(const struct stretch_search *search, struct compared_run *compared)
{
    set_margins(search);
    for (size_t first = 0, end = 0; first < search->count; first = end) {
        int sign = direction_of(search, &search->sizes[first]);
        for (end = first + 1;
             end < search->count && direction_of(search, &search->sizes[end]) == sign;)
            end++;
        if (sign != 0 && !check_stretch(search, first, end, sign, compared))
            return false;
    }
    return has_latency_check(compared, &search->reference->key) ||
           check_append(compared, check_over(search, 0, search->count));
}

/* A healthy level lies anywhere between keeping its cycles and keeping its nanoseconds. */
static struct band clock_effect(const struct check *clock, enum quantity unit)
{
    double change = clock ? log(clock->value / clock->reference) : 0;
    change = unit == QUANTITY_CYCLES ? change : -change;
    return (struct band){fmin(change, 0), fmax(change, 0)};
}

bool stretches_check(const struct reference_curve *reference, const struct compared_curve *curve,
                     const struct check *clock, struct compared_run *compared)
{
    struct stretch_search search = {
        .reference = reference,
        .sizes = alloc_array(reference->count, sizeof *search.sizes),
        .scratch = alloc_array(reference->count, sizeof *search.scratch),
        .clock_effect = clock_effect(clock, reference->key.quantity),
        .is_busy_host = reference->is_busy_host || estimate_is_busy_host(curve),
        .has_long_slopes = reference->has_long_slopes && curve->profile.has_long_slopes};
    bool ok = search.sizes && search.scratch;
    if (ok)
        list_shared_sizes(&search, &curve->profile);
    ok = ok && (search.count < 2 || check_stretches(&search, compared));
    free(search.sizes);
    free(search.scratch);
    return ok;
}
