/* Runs the user's program as if l2chase were not in between. */
#pragma once

#include "witness.h"

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

struct child {
    pid_t pid;
    int signals; /* a descriptor that is readable when child_serve_signal has work */
    struct witness witness;
    bool has_ended;
    int wait_status;
};

/* The program gets the environment as it now is, and the standard input and output, which this
 * process gives up. False, with the error, if it could not be started. */
bool child_start(struct child *child, char *const *words);
/* Passes on one signal, or notes the program's end. */
void child_serve_signal(struct child *child);
/* The program's exit status. If a signal ended it, that now ends this process too. */
int child_finish(const struct child *child);
