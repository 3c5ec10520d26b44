/* The calls of NVIDIA's driver that the runtime lacks. It is loaded only when a GPU is asked for,
 * so that the program also starts where there is none. */
#pragma once

#include <cuda.h>

#define DRIVER_CALLS(X) X(cuCtxGetCurrent) X(cuCtxSetCurrent)

struct cuda_driver {
#define DRIVER_MEMBER(name) __typeof__(name) *(name);
    DRIVER_CALLS(DRIVER_MEMBER)
};

/* NULL, with the error, if there is no driver. */
const struct cuda_driver *cuda_driver(void);
