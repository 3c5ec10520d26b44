/* Which bytes of a range belong to its `share`. The host and the kernels must agree on that.
 *
 * The range is cut into runs of a fixed length. A run is taken if its index times the golden ratio,
 * modulo 1, is within the share. That spreads the runs evenly, and keeps them out of step with the
 * rows of any matrix. */
#pragma once

#include <stdint.h>

enum { GUEST_RUN_BYTES = 4096 };
#define GUEST_RUN_LIMIT(share) ((uint32_t)((share)*UINT32_MAX))
#define GUEST_TAKES_RUN(run, limit) ((uint32_t)(run)*0x9E3779B9U <= (limit))
