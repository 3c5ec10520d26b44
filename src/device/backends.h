/* The kinds of device that can be measured. */
#pragma once

#include "device.h"

struct backend {
    unsigned abilities; /* of all its devices: a set of enum ability */
    /* Their line size, so that sizes can be checked before a device is opened. */
    uint64_t (*line_bytes)(void);
    int (*count)(void); /* 0, with the reason recorded as the error, if there is none */
    bool (*describe)(int index, struct device_info *info);
    struct device *(*open)(int index);
};

enum { BACKEND_CUDA, BACKEND_CPU, BACKENDS };
extern const struct backend *const backends[BACKENDS];
extern const struct backend cuda_backend, cpu_backend;

/* Whether the machine has an NVIDIA GPU at all, usable or not. */
bool cuda_is_on_the_bus(void);
