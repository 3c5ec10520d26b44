/* The command's end of the injected library: has programs load it, and hears from it. */
#pragma once

#include "inject/message.h"

/* Sets the environment for the program, and returns a socket; -1, with the error, on failure.
 * `job` is the command's name. `range` is the NVTX range that is the step, and `plan` is to be
 * applied; each may be NULL. */
int injection_open(const char *job, double delay_s, const char *range,
                   const struct saved_plan *plan);

/* Reads a message that is waiting, and says which process sent it. False if there is none. Whatever
 * does not come from this user and this version is passed over. NOTE_PROFILED and NOTE_DECIDED also
 * fill `picture`. */
bool injection_receive(int socket, struct message *message, struct picture *picture, pid_t *sender);
