/* Callbacks on the driver's calls, from the CUPTI of the user's toolkit.
 *
 * CUPTI is found at run time and its headers are not needed to build. What is declared here has
 * kept its layout and its numbers in every version. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct cupti_call {
    int has_returned;
    const char *function_name;
    const void *arguments; /* a struct of the function's parameters, in their order */
    const int *result;     /* a CUresult, once it has returned */
    const char *kernel_name;
    void *context;
    uint32_t context_id; /* never reused, unlike the handle */
};

enum { CUPTI_MOST_CALLS = 2048 };

/* `wants` is asked about each function of the driver, by its number and name. False, with the
 * error, if there is no CUPTI or another tool has it. */
bool cupti_subscribe(bool (*wants)(uint32_t id, const char *name),
                     void (*on_call)(void *, int domain, uint32_t id, const struct cupti_call *));
/* Ends the callbacks. CUPTI still slows every launch afterwards, unless it also `detaches`. That
 * waits for every GPU without a limit, and is allowed only in the callback after a call. */
void cupti_leave(bool detaches);
