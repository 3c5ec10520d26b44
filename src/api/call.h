/* What every public function shares. */
#pragma once

#include "base/error.h"
#include "device/backends.h"
#include "l2chase.h"

#include <fenv.h>

struct l2chase_device {
    const struct backend *backend;
    int index;
    struct device_info info;
};

/* Starts a call. It holds off floating-point traps, since the library uses NAN for the unknown. */
fenv_t call_begin(void);
/* Ends a call: returns its status, and moves its error to where l2chase_last_error finds it. */
int call_end(const fenv_t *found);

/* Copies a caller's struct, which starts with its size, over a zeroed one of ours. It may be
 * shorter than ours, and longer if all that we do not know of is zero. */
bool call_read_struct(void *ours, size_t our_size, const void *theirs, const char *name);
