#include "call.h"

#include "base/units.h"

#include <stdio.h>
#include <string.h>

_Static_assert((int)L2CHASE_FAILED == STATUS_FAILED && (int)L2CHASE_USAGE == STATUS_USAGE &&
                   (int)L2CHASE_DEVICE == STATUS_DEVICE &&
                   (int)L2CHASE_UNTRUSTED == STATUS_UNTRUSTED,
               "statuses are returned as they are");

static _Thread_local char last_error[1024];

const char *l2chase_version(void)
{
    return L2CHASE_VERSION;
}

const char *l2chase_last_error(void)
{
    return last_error;
}

fenv_t call_begin(void)
{
    fenv_t found;
    feholdexcept(&found);
    return found;
}

int call_end(const fenv_t *found)
{
    fesetenv(found);
    int status = error_status();
    snprintf(last_error, sizeof last_error, "%s", error_text());
    error_clear();
    return status;
}

bool call_read_struct(void *ours, size_t our_size, const void *theirs, const char *name)
{
    size_t size = 0;
    memcpy(&size, theirs, sizeof size);
    if (size < sizeof size || size > 4096 || size % sizeof size != 0)
        return failure(STATUS_USAGE, "a struct %s has a size of %zu; set it to sizeof the struct",
                       name, size);
    for (size_t at = our_size; at < size; at++)
        if (((const char *)theirs)[at] != 0)
            return failure(
                STATUS_USAGE,
                "a struct %s sets a member that this library, %s, does not know; update it", name,
                L2CHASE_VERSION);
    memset(ours, 0, our_size);
    memcpy(ours, theirs, min_u64(size, our_size));
    return true;
}

bool call_check_answer(const void *theirs, size_t our_size, const char *name)
{
    size_t size = 0;
    if (!theirs)
        return failure(STATUS_USAGE, "a struct %s is NULL; give a place for the answer", name);
    memcpy(&size, theirs, sizeof size);
    return size >= our_size ||
           failure(STATUS_USAGE, "a struct %s has a size of %zu; set it to sizeof the struct", name,
                   size);
}
