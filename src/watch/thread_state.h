/* A hook runs on one of the program's threads, which must get back what it had. */
#pragma once

#include "device/cuda/driver.h"

#include <errno.h>
#include <fenv.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

struct thread_state {
    int error_number;
    CUstreamCaptureMode capture_mode;
#ifdef __x86_64__
    unsigned floats; /* fenv_t also holds the x87 unit, which would double the cost of a hook */
#else
    fenv_t floats;
#endif
};

/* Traps are held off, since a program that traps on NaN would die of ours. In any capture mode but
 * the relaxed one, our calls would break a capture, even another thread's. */
static inline void thread_state_save(struct thread_state *state)
{
    state->error_number = errno;
    state->capture_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    cuda_driver()->cuThreadExchangeStreamCaptureMode(&state->capture_mode);
#ifdef __x86_64__
    state->floats = _mm_getcsr();
    _mm_setcsr(state->floats | _MM_MASK_MASK);
#else
    feholdexcept(&state->floats);
#endif
}

static inline void thread_state_restore(struct thread_state *state)
{
#ifdef __x86_64__
    _mm_setcsr(state->floats);
#else
    fesetenv(&state->floats);
#endif
    cuda_driver()->cuThreadExchangeStreamCaptureMode(&state->capture_mode);
    errno = state->error_number;
}
