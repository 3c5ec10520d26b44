#include "l2_partitions.h"

#include "base/error.h"
#include "measure/placed_chain.h"

#include <math.h>

enum { LINES = 1024, MOST_PARTITIONS = 8, UNCLEAR = -1, NOT_YET = -2 };
#define SAME_RATIO 1.04
#define OTHER_RATIO 1.10

/* Lines that `loader_sm` has loaded are near hits for the SMs of its partition, but partly far hits
 * for any other SM, until that has loaded them too. Returns the time of the first lap of `sm` over
 * that of its second, which is about 1 in the same partition; NAN if disturbed. */
static double first_lap_ratio(struct placed_chain *placed, int loader_sm, int sm)
{
    struct chase_timing timing = {0};
    for (int attempt = 0; attempt < MEASURE_ATTEMPTS; attempt++) {
        struct chase_step step = placed_chain_step(placed, 0, MODE_cg, NULL);
        guard_begin(placed->context);
        context_flush(placed->context);
        step.sm = loader_sm;
        placed_chain_walk(placed, &step, LINES, true);
        step.sm = sm;
        step.batches = 2;
        step.batch_hops = LINES - 1;
        bool ok = guard_chase(placed->context, &step, &timing);
        /* Light outside traffic cannot evict the lines in the time of two short laps. */
        if (guard_outside(placed->context) == OUTSIDE_LIGHT)
            guard_excuse(placed->context);
        if (guard_end(placed->context) && ok)
            return timing.batch_ticks[0] / timing.batch_ticks[1];
    }
    return NAN;
}

/* Gives `number` to the first SM that has no partition yet, and to all that share its partition. As
 * a control, that SM must find its own lines near. */
static void gather(struct placed_chain *placed, int number, int *partitions)
{
    const struct device *device = placed->context->device;
    int founder = -1;
    for (int i = 0; i < device->info.sm_count; i++) {
        if (partitions[i] != NOT_YET)
            continue;
        founder = founder < 0 ? i : founder;
        double ratio = first_lap_ratio(placed, device->sms[founder], device->sms[i]);
        partitions[i] = ratio < SAME_RATIO ? number : ratio > OTHER_RATIO ? NOT_YET : UNCLEAR;
        if (partitions[founder] != number)
            return;
    }
}

bool partition_find(struct measure_context *context, int partitions[DEVICE_MAX_SMS])
{
    int count = context->device->info.sm_count;
    for (int i = 0; i < count; i++)
        partitions[i] = NOT_YET;
    struct placed_chain placed;
    /* Nodes are 4 KiB and one line apart, since neighbouring lines may all belong to one
     * partition. */
    uint64_t stride_bytes = 33 * context->device->info.line_bytes;
    if (placed_chain_open(&placed, context, (struct memory){0}, stride_bytes, PATTERN_RANDOM,
                          LINES * stride_bytes) &&
        placed_chain_resize(&placed, LINES * stride_bytes))
        for (int number = 0; number < MOST_PARTITIONS; number++)
            gather(&placed, number, partitions);
    placed_chain_close(&placed);
    for (int i = 0; i < count; i++)
        partitions[i] = partitions[i] < 0 ? UNCLEAR : partitions[i];
    return error_none();
}
