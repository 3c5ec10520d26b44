/* The helpers with which the questions' experiments are written. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "question.h"

#include <math.h>

/* Probes run on stream 0, and the evicting stream on 1. */
enum { STREAM_A = 2, STREAM_B = 3 };

extern const struct question streams_questions[], overlap_questions[], windows_questions[],
    graphs_questions[], properties_questions[], set_aside_questions[], hit_ratio_questions[],
    streaming_questions[], launches_questions[], fences_questions[], bypass_questions[],
    flush_questions[];

static inline uint64_t whole_pages(uint64_t bytes)
{
    return bytes / (4 * KIB) * (4 * KIB);
}

/* Adds a piece of evidence with nothing known yet. */
struct evidence *question_note(struct question_run *q, enum role role, const char *format, ...)
    PRINTF_LIKE(3);
struct evidence *question_note_outcome(struct question_run *q, enum role role, const char *label,
                                       struct residency outcome);
void question_note_bytes(struct evidence *evidence, uint64_t bytes);
/* Notes how much of the hot chain is left after the actions. */
struct evidence *question_trial(struct question_run *q, enum role role, const char *label,
                                const struct action *actions);
/* Notes the latency of the present chain, measured as a sweep does. */
struct evidence *question_note_point(struct question_run *q, enum role role, const char *label,
                                     enum mode mode);

/* The whole GPU reads the hot chain: with no window, or through one that gives it a property. */
struct action question_touch(const struct question_run *q, int stream);
struct action question_touch_as(const struct question_run *q, int stream,
                                enum access_property property);
struct action question_pin(const struct question_run *q);   /* as persisting, on stream A */
struct action question_evict(const struct question_run *q); /* enough ordinary loads to clear L2 */

/* The whole GPU writes the hot chain anew, where `read` would have read it. */
struct action question_as_write(const struct question_run *q, struct action read);

/* Adds two controls: ordinary lines stay in L2 if nothing is streamed, and question_evict evicts
 * them. */
void control_eviction(struct question_run *q);
/* Adds two controls: question_evict evicts ordinary lines, and leaves pinned ones. */
void control_pinning(struct question_run *q);

/* A trial on a chain of a few lines. It notes the share that hits in L1, for a probe with this
 * warm-up and fence. */
void l1_trial(struct question_run *q, enum role role, const char *label,
              const struct action *actions, struct chase_step probe);
/* Adds two controls: lines are in L1 after a warm-up, and not without one. */
void control_l1(struct question_run *q);
