#include "size_list.h"

#include "base/error.h"
#include "chain.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define EDGE_SHARE 0.03

static bool add_size(struct size_list *sizes, uint64_t bytes, uint64_t stride_bytes)
{
    bytes -= bytes % stride_bytes;
    size_t at = sizes->count;
    while (at > 0 && sizes->bytes[at - 1] > bytes)
        at--;
    if (at > 0 && sizes->bytes[at - 1] == bytes)
        return true;
    if (sizes->count == SIZE_LIST_MAX)
        return failure(STATUS_USAGE,
                       "gives more than %d sizes; narrow the range, or take fewer steps",
                       SIZE_LIST_MAX);
    memmove(&sizes->bytes[at + 1], &sizes->bytes[at], (sizes->count++ - at) * sizeof bytes);
    sizes->bytes[at] = bytes;
    return true;
}

bool size_list_add_range(struct size_list *sizes, struct size_range range, int steps,
                         uint64_t stride_bytes)
{
    if (range.from / stride_bytes < 2)
        return failure(STATUS_USAGE,
                       "%" PRIu64 " holds fewer than two nodes %" PRIu64 " bytes "
                       "apart; ask for at least %" PRIu64 " bytes, or give a unit, as in 4M",
                       range.from, stride_bytes, 2 * stride_bytes);
    if (range.to / stride_bytes > CHAIN_MAX_NODES)
        return failure(STATUS_USAGE,
                       "%" PRIu64 " needs more than %" PRIu64 " nodes; ask for "
                       "less, or for a wider stride",
                       range.to, CHAIN_MAX_NODES);
    for (int step = 0;; step++) {
        double bytes = (double)range.from * exp2((double)step / steps);
        if (bytes >= (double)range.to)
            return add_size(sizes, range.to, stride_bytes);
        if (!add_size(sizes, (uint64_t)bytes, stride_bytes))
            return false;
    }
}

static bool split_bracket(struct size_list *sizes, const struct curve *curve, double edge_bytes,
                          uint64_t stride_bytes)
{
    size_t above = 0;
    while (above < curve->count && curve->points[above].ws_bytes <= edge_bytes)
        above++;
    if (above == 0 || above == curve->count) /* also for an edge that is NAN */
        return true;
    /* Each step starts from a size of whole nodes, so that rounding cannot widen the next. */
    for (uint64_t bytes = (uint64_t)curve->points[above - 1].ws_bytes;;) {
        uint64_t step_bytes = (uint64_t)(EDGE_SHARE * (double)bytes);
        bytes += step_bytes > stride_bytes ? step_bytes : stride_bytes;
        bytes -= bytes % stride_bytes;
        if ((double)bytes >= curve->points[above].ws_bytes)
            return true;
        if (!add_size(sizes, bytes, stride_bytes))
            return false;
    }
}

bool size_list_add_edges(struct size_list *sizes, const struct curve *curve,
                         const struct levels *levels, uint64_t stride_bytes)
{
    for (const struct level *level = levels->level; level < levels->level + levels->count; level++)
        if (!split_bracket(sizes, curve, level->fits_bytes, stride_bytes) ||
            !split_bracket(sizes, curve, level->halfway_bytes, stride_bytes))
            return false;
    return true;
}
