/* Tells a signal that was sent to l2chase alone from one that the program has got too.
 *
 * A signal does not say whether it was sent to a process or to its group. So a third process of the
 * group, which does nothing else, is asked whether it has the same one. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct witness {
    pid_t pid;
    int socket;
};

/* Call it with the signals blocked. `words` are the program's, within this process's arguments. */
bool witness_start(struct witness *witness, char *const *words);
bool witness_has_got(const struct witness *witness, int number, pid_t sender);
void witness_end(const struct witness *witness);
