/* The kinds of device that can be measured. */
#pragma once

#include "device.h"

struct backend {
    enum device_kind kind;
    unsigned abilities; /* of all its devices: a set of enum ability */
    /* Their line size, so that sizes can be checked before a device is opened. */
    uint64_t (*line_bytes)(void);
    int (*count)(void); /* 0, with the reason recorded as the error, if there is none */
    bool (*describe)(int index, struct device_info *info);
    struct device *(*open)(int index);
    /* Whether the machine has such a device, even if `count` finds none to use. May be NULL. */
    bool (*is_fitted)(void);
};

enum { BACKENDS = 2 };
extern const struct backend *const backends[BACKENDS]; /* the preferred one first */
extern const struct backend cuda_backend, cpu_backend;

const struct backend *backend_of_kind(enum device_kind kind);
/* The first that the machine has. A device that is there but cannot be used counts, since that is
 * an error and no reason to measure another. */
const struct backend *backend_found(void);

/* Whether the machine has an NVIDIA GPU at all, usable or not. */
bool cuda_is_on_the_bus(void);
