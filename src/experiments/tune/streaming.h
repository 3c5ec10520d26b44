/* The stages of the search that choose what each kernel streams. */
#pragma once

#include "trials.h"

/* Each kernel streams its first candidate. */
uint64_t streaming_first_choice(const struct tune_space *space);
/* Tries that, then other candidates for one group at a time, and then windows that leave the
 * buffers' starts out. Returns the streams that were fastest with whole windows. */
uint64_t streaming_search(struct trials *trials);
