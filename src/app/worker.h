/* Work on a thread of its own. It stops at the signals that stop its starter, and its failure
 * becomes that thread's. */
#pragma once

#include "base/text.h"

#include <pthread.h>
#include <signal.h>

struct worker {
    bool (*work)(void *context);
    void *context;
    const volatile sig_atomic_t *caught_signal;
    pthread_t thread;
    bool has_thread;
    int status;
    struct phrase cause;
};

/* If no thread can be had, the work is done before this returns. */
void worker_start(struct worker *worker, bool (*work)(void *context), void *context);
/* Waits for the work to end, and records its failure. */
void worker_finish(struct worker *worker);
