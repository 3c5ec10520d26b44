#include "curve.h"

#include "device/modes.h"

#include <stdlib.h>
#include <string.h>

void curve_describe(struct curve *curve, const struct curve_origin *origin)
{
    enum mode mode = mode_find(origin->mode);
    double line_bytes = origin->line_bytes > 0       ? origin->line_bytes
                        : origin->stride_bytes <= 64 ? 64
                                                     : 128;
    /* A long copy brings in all its lines at once, so for the caches they count as one large
     * line. */
    if (mode == MODE_bulk && origin->copy_bytes > line_bytes)
        line_bytes *= ceil(origin->copy_bytes / line_bytes);
    curve->mode = origin->mode;
    curve->memory = origin->memory;
    curve->is_cpu = origin->is_cpu;
    memcpy(curve->reported_bytes, origin->reported_bytes, sizeof curve->reported_bytes);
    curve->is_evicted = origin->is_evicted;
    curve->lines_per_node = origin->stride_bytes > 0 ? origin->stride_bytes / line_bytes : 1;
    curve->is_blended = origin->is_sequential && (curve->is_cpu || curve->lines_per_node < 1);
    curve->shows_capacity =
        !origin->is_sequential && curve->lines_per_node == 1 && !curve->is_evicted;
    curve->bypasses_l1 = mode != MODE_COUNT && !(mode_infos[mode].traits & FILLS_L1);
}

static int by_size(const void *left, const void *right)
{
    const struct curve_point *a = left, *b = right;
    if (a->ws_bytes != b->ws_bytes)
        return a->ws_bytes > b->ws_bytes ? 1 : -1;
    return (a->row > b->row) - (a->row < b->row);
}

void curve_sort(struct curve *curve)
{
    qsort(curve->points, curve->count, sizeof *curve->points, by_size);
}
