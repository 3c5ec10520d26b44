/* What the injected library does at each of the program's launches. Calls never overlap. */
#pragma once

#include "allocations.h"
#include "launch.h"

/* False if there is nothing to do in this process. */
bool tuner_start(const struct allocations *allocations);
/* True if it wants tuner_after_launch too. */
bool tuner_before_launch(const struct program_launch *launch);
void tuner_after_launch(const struct program_launch *launch);
void tuner_note_hook(double ns); /* how long one took; a sample of them is enough */

/* Something other than the step is about to happen. It unpins until the step is back. */
void tuner_interrupt(void);
void tuner_note_profiler(bool is_recording);
/* Call it before the memory is freed. */
void tuner_forget_memory(uint64_t from, uint64_t to);
void tuner_forget_context(const struct queue *queue);
/* The program is about to set the set-aside, which is then its own and is never restored. */
void tuner_yield_set_aside(bool changes_it);
/* The set-aside that the thread's context would have without us. */
uint64_t tuner_hide_set_aside(uint64_t bytes);

/* It has undone everything, and needs no more calls. */
bool tuner_has_left(void);
