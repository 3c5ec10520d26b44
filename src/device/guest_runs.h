/* Which part of a range a share is. The host and the kernels both need it.
 *
 * A share is made of runs of a fixed length. They are picked by multiples of the golden ratio,
 * which spreads them evenly and keeps them out of step with the rows of any matrix. */
#pragma once

#include <stdint.h>

enum { GUEST_RUN_BYTES = 4096 };
#define GUEST_RUN_LIMIT(share) ((uint32_t)((share)*UINT32_MAX))
#define GUEST_TAKES_RUN(run, limit) ((uint32_t)(run)*0x9E3779B9U <= (limit))
