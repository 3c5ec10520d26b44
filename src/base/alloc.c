#include "alloc.h"

#include "error.h"

#include <stdlib.h>

static void *checked(void *block, size_t count, size_t size)
{
    if (!block)
        error_record(STATUS_FAILED, "out of host memory for %.0f bytes; free some, or ask for less",
                     (double)count * (double)size);
    return block;
}

void *alloc_array(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size), count, size);
}

void *resize_array(void *block, size_t count, size_t size)
{
    return checked(reallocarray(block, count ? count : 1, size), count, size);
}
