/* The command's end of the injected library: has programs load it, and hears from it. */
#pragma once

#include "inject/message.h"

/* Sets the environment for the program, and returns a socket; -1, with the error, on failure.
 * `job` is the command's name. `range` is the NVTX range that is the step, or NULL. */
int injection_open(const char *job, double delay_s, const char *range);

/* Reads a message that is waiting, and says which process sent it. False if there is none. Whatever
 * does not come from this user and this version is passed over. NOTE_PROFILED also fills `picture`.
 */
bool injection_receive(int socket, struct message *message, struct picture *picture, pid_t *sender);
