/* What the injected library does at each of the program's launches. Calls never overlap. */
#pragma once

#include "launch.h"

void tuner_start(const struct allocations *allocations, double delay_ns);
void tuner_before_launch(const struct launch *launch);
void tuner_after_launch(const struct launch *launch);
/* These two may overlap with other calls. */
bool tuner_wants_launch_ends(void);
bool tuner_ignores(uint32_t context_id);

/* Call it before the memory is freed. */
void tuner_forget_memory(uint64_t from, uint64_t to);
/* The program has set the set-aside, which is then its own and is never restored. */
void tuner_note_set_aside(uint32_t context_id);
/* The set-aside that the program would have read without us. */
uint64_t tuner_hide_set_aside(uint32_t context_id, uint64_t bytes);

/* It has undone everything, and needs no more calls. */
bool tuner_has_left(void);
bool tuner_has_left_gpu_idle(void); /* and the program has no other */
