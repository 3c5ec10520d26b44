/* Where the tuner stands, and the ways from one stage to another. Each takes care of what is
 * pinned, and tells the command. tuner.c decides when to take them. */
#pragma once

#include "briefing.h"
#include "keeper.h"

#define LOOK_NS 0.25e9 /* between looks for a step, and the least that it must have repeated */
#define SETBACK_NS 1e9

enum stage { WATCHING, SEARCHING, KEEPING, LEAVING, LEFT };

struct tuner {
    enum stage stage;
    bool is_approaching;  /* the stage begins once the GPU is idle */
    struct queue *queue;  /* of the one context that is tuned */
    struct pinner pinner; /* has a guest from the first search on */
    struct searcher searcher;
    struct keeper keeper;
    struct step_history history;
    struct briefing briefing;
    bool has_decided, searches_no_more, is_profiled;
    bool has_named_other_context, has_named_profiler, has_named_delay;
    const char *why_unpinned; /* to be told once that is so */
    double launch_ns, first_look_ns, watch_ns, approach_ns, look_ns, steady_ns;
    int looks, setbacks;
};

bool stages_is_in_context(const struct tuner *tuner); /* the calling thread is in the tuned one */
bool stages_holds_anything(const struct tuner *tuner);
bool stages_needs_markers(const struct tuner *tuner);
bool stages_drain(struct tuner *tuner, const struct program_launch *launch);
void stages_let_go(struct tuner *tuner); /* unpins */

void stages_watch_again(struct tuner *tuner, double after_ns);
void stages_pause(struct tuner *tuner);
void stages_approach(struct tuner *tuner, enum stage stage);
void stages_end_searching(struct tuner *tuner);

/* Searching ends for good: with one line, or with a decision if the profile can give one. */
void stages_decline(struct tuner *tuner, const char *why);
void stages_end_without_search(struct tuner *tuner, const char *why);

void stages_tell_decision(struct tuner *tuner);
void stages_try_later(struct tuner *tuner, const char *why);
void stages_leave(struct tuner *tuner, bool is_idle);
void stages_forget_findings(struct tuner *tuner);
void stages_give_up_on_error(struct tuner *tuner);
