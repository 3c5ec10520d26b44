/* Latency while the other SMs make traffic, from idle to saturation. */
#pragma once

#include "measure/point.h"

enum { LOADED_POINTS = 17 };

struct loaded_curve {
    struct point points[LOADED_POINTS]; /* by rising pace; the first is idle */
    size_t knee;                        /* LOADED_POINTS if there is none */
};

/* The largest chain that is measured as "in L2". Its traffic goes to a region that fits in L2
 * beside it, since a larger one would simply evict it. */
uint64_t loaded_l2_limit_bytes(const struct measure_context *context);
bool loaded_is_in_l2(const struct placed_chain *placed);
/* The memory that the traffic for this chain reads and writes. */
struct region loaded_region(struct placed_chain *placed);

bool loaded_measure(struct placed_chain *placed, struct point_spec spec, enum traffic_kind kind,
                    struct loaded_curve *curve);
/* The runtime's device-to-device copy, counting bytes read and written; NAN on failure. */
double loaded_copy_gb_s(struct measure_context *context);
