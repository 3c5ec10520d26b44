/* What the driver tells of a kernel. Asking takes microseconds, so the answers are kept. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { KERNEL_MOST_PARAMETERS = 120 };

/* Before CUDA 12.4 it has no name and no parameters. */
struct kernel_facts {
    const void *kernel;
    uint64_t generation;
    const char *name;
    uint32_t name_hash;
    size_t parameter_count;
    uint16_t parameter_bytes[KERNEL_MOST_PARAMETERS];
};

/* Of a CUfunction or a CUkernel. Valid until the next call. */
const struct kernel_facts *kernels_describe(void *kernel);
/* Call it when any are unloaded, since their handles will be used again. */
void kernels_forget(void);
