#include "link_point.h"

#include "analysis/stopping.h"
#include "base/error.h"
#include "base/units.h"

#include <math.h>

/* A sample of copies takes about a millisecond or more, so that its start and the wait for its end
 * count for little. */
enum { FEWEST_VALUES = 4, MOST_COPIES = 512 };
#define SAMPLE_BYTES (256 * MIB)

const char *link_traffic_name(enum link_traffic traffic)
{
    static const char *const names[] = {"to-gpu", "from-gpu", "both-ways", "direct-read"};
    return names[traffic];
}

uint64_t link_default_bytes(struct device *device, struct memory memory)
{
    uint64_t room_bytes =
        min_u64(device_room(device, memory), device_room(device, (struct memory){0}));
    return min_u64(SAMPLE_BYTES, pow2_floor(room_bytes / 2));
}

bool link_bench_open(struct link_bench *bench, struct measure_context *context,
                     struct memory memory, uint64_t bytes, double precision_pct)
{
    *bench = (struct link_bench){context, context_other(context, bytes).buffer,
                                 .precision_pct = precision_pct};
    bench->other = device_alloc(context->device, memory, bytes);
    return bench->other != NULL;
}

/* A kernel reads each byte once, since SMs that want the same line would share one transfer.
 * Returns the bytes that were moved. */
static double move(const struct link_bench *bench, enum link_traffic traffic, uint64_t bytes,
                   double *elapsed_ns)
{
    struct device *device = bench->context->device;
    if (traffic == LINK_DIRECT_READ) {
        device_stream(device, &(struct stream_step){{bench->other, 0, bytes}, .mode = MODE_cv},
                      elapsed_ns);
        return (double)bytes;
    }
    struct transfer_step step = {bench->own,
                                 bench->other,
                                 bytes,
                                 (int)min_u64((SAMPLE_BYTES - 1) / bytes + 1, MOST_COPIES),
                                 traffic != LINK_FROM_GPU,
                                 traffic != LINK_TO_GPU};
    device_transfer(device, &step, elapsed_ns);
    return (double)bytes * step.count * (step.goes_in + step.goes_out);
}

bool link_point_measure(const struct link_bench *bench, enum link_traffic traffic, uint64_t bytes,
                        struct flow_point *point)
{
    struct sampling_state sampling = {.fewest_values = FEWEST_VALUES};
    enum stop stop = STOP_NOT_YET;
    double elapsed_ns;
    move(bench, traffic, bytes, &elapsed_ns); /* maps the pages, and wakes the link */
    while (stop == STOP_NOT_YET && error_none()) {
        guard_begin_unwatched(bench->context);
        double moved_bytes = move(bench, traffic, bytes, &elapsed_ns);
        bool is_clean = guard_end(bench->context);
        *(is_clean ? &sampling.clean_tries : &sampling.disturbed_tries) += 1;
        /* The time per byte, since a mean of rates would flatter. */
        if (is_clean) {
            stats_add(&sampling.values, elapsed_ns / moved_bytes);
            sampling.spent_ns += elapsed_ns;
        }
        stop = stopping_rule(&sampling, bench->precision_pct, MEASURE_ATTEMPTS);
    }
    *point = (struct flow_point){.gb_s = sampling.values.count ? 1 / sampling.values.mean : NAN,
                                 .ci95_pct = stopping_ci95_pct(&sampling),
                                 .status = stop == STOP_DISTURBED ? POINT_DISTURBED
                                           : stop == STOP_BOUND   ? POINT_NOISY
                                                                  : POINT_OK,
                                 .samples = sampling.values.count};
    context_count(bench->context, stop == STOP_DISTURBED);
    return error_none();
}
