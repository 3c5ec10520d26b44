/* The command's end of the injected library: has programs load it, and hears from it. */
#pragma once

#include "inject/message.h"

/* Sets the environment for the program, and returns a socket; -1, with the error, on failure. */
int injection_open(double delay_s);

/* Reads a message that is waiting, and says which process sent it. False if there is none. Whatever
 * does not come from this user and this version is passed over. */
bool injection_receive(int socket, struct message *message, pid_t *sender);
