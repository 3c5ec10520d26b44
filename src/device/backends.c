#include "backends.h"

const struct backend *const backends[BACKENDS] = {&cuda_backend, &cpu_backend};
