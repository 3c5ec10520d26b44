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

/* Starts a public function. It turns floating-point traps off, since the library uses NAN for
 * unknown values, and returns the caller's environment for call_end. */
fenv_t call_begin(void);
/* Ends a call: returns its status, and moves its error to where l2chase_last_error finds it. */
int call_end(const fenv_t *found);

/* Copies a caller's struct, which starts with its size, into ours. If theirs is shorter, the rest
 * of ours is zeroed. It may be longer only if its extra bytes are all zero. */
bool call_read_struct(void *ours, size_t our_size, const void *theirs, const char *name);
/* Whether a caller's struct, which starts with its size, has room for an answer of ours. */
bool call_check_answer(const void *theirs, size_t our_size, const char *name);
