/* The arguments of the kernels in guest_kernels.cu. */
#pragma once

#include <stdint.h>

enum { GUEST_SECTOR_BYTES = 32, GUEST_READ_THREADS = 256 };

struct guest_read_job {
    uint64_t address, bytes; /* both whole sectors */
    uint32_t run_limit;
    uint32_t *never; /* NULL: a store that might happen keeps the compiler from dropping loads */
};

struct guest_timing_job {
    const uint64_t *addresses;
    float *cycles;
    uint32_t count;
};

struct guest_stay_job {
    uint64_t ns;
    uint64_t *longest_gap_ns; /* may be NULL */
};
