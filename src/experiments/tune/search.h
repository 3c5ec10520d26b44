/* The search for the pin and the streams that make a program's step fastest. Pure: it only asks for
 * timings, and given the same answers it asks the same questions. */
#pragma once

#include "change.h"
#include "measure/pinner.h"

enum { TUNE_MAX_BUFFERS = PIN_MAX_RANGES, TUNE_MAX_TRIALS = 256, TUNE_MAX_TIMINGS = 2048 };

/* A smaller gain is not worth a setting that can turn into a cost. */
#define TUNE_LEAST_GAIN_PCT 2.0

/* A launch of a picture, and one of its uses, by their places there. */
struct use_place {
    uint32_t launch, use;
};

enum { TUNE_MAX_STREAMS = 256, TUNE_STREAM_GROUPS = 32, TUNE_STREAM_RANKS = 3 };

/* A buffer that one launch may stream. The launches of a group change their ranks together. */
struct stream_option {
    struct use_place place;
    uint8_t group, rank; /* a launch's likeliest has rank 1 */
    uint64_t address, bytes;
};

/* What the search can choose from. */
struct tune_space {
    struct guest_range buffers[TUNE_MAX_BUFFERS];
    size_t buffer_count;
    uint64_t set_asides[PIN_MAX_SET_ASIDES]; /* rising; the first is the program's own */
    size_t set_aside_count;
    uint64_t l2_bytes;
    struct stream_option streams[TUNE_STREAM_RANKS * TUNE_MAX_STREAMS]; /* in order of launch */
    size_t stream_count;
};

/* One candidate. The same share of each of its buffers is pinned. With no buffers and no
 * streams it is the baseline. */
struct tune_choice {
    uint32_t buffers; /* bit i stands for buffer i */
    bool is_spread;   /* the share is spread over each buffer; else it is the buffer's start */
    uint64_t pinned_bytes, set_aside_bytes;
    uint64_t streams; /* two bits for each group: the rank that streams, or 0 */
    /* With no pin: so much of the streamed buffers gets no window, so that it can stay in L2. Each
     * gives the same share of itself, from its start. */
    uint64_t unstreamed_bytes;
};

struct tune_trial {
    struct tune_choice choice;
    struct change change;
};

enum tune_verdict { TUNE_GAIN, TUNE_LEAVE, TUNE_INCONCLUSIVE };

struct tune_outcome {
    enum tune_verdict verdict;
    struct tune_trial trials[TUNE_MAX_TRIALS];
    size_t trial_count;
    /* Timed afresh, since the fastest of many noisy trials looks better than it is. */
    struct tune_trial best;
    /* The Programming Guide's recipe: the largest set-aside, and the share of one buffer that fills
     * it. It streams nothing, unlike the Guide's window. */
    struct tune_trial recipe;
    double baseline_ns; /* of a step */
    bool was_hurried;   /* there was no time to try each buffer and group once */
};

enum tune_length { TUNE_BRIEF, TUNE_LONG, TUNE_LONGEST };

/* Times the step under a choice. False stops the search. */
struct tune_timer {
    bool (*time)(void *user, const struct tune_choice *choice, enum tune_length length,
                 double *step_ns);
    void *user;
    /* The share of its time that the search has used, as of the last timing. */
    double (*spent)(void *user);
};

/* False if the timer stopped it. `space` must have at least one buffer, and one set-aside above
 * 0. */
bool tune_search(const struct tune_space *space, struct tune_timer timer,
                 struct tune_outcome *outcome);

/* Only times `outcome->best.choice` afresh, and gives the verdict on that. */
bool tune_check(const struct tune_space *space, struct tune_timer timer,
                struct tune_outcome *outcome);

struct tune_choice tune_baseline(const struct tune_space *space);
bool tune_is_same_choice(const struct tune_choice *a, const struct tune_choice *b);
bool tune_is_group(uint32_t buffers); /* of more than one */
uint64_t tune_bytes_of(const struct tune_space *space, uint32_t buffers);
/* What a choice pins of one buffer; no bytes if it is not among its buffers. */
struct guest_range tune_range(const struct tune_space *space, const struct tune_choice *choice,
                              size_t buffer);
struct pin tune_pin(const struct tune_space *space, const struct tune_choice *choice);
bool tune_streams(const struct tune_choice *choice, const struct stream_option *option);
/* Of the buffers that a choice streams, each counted once. */
uint64_t tune_streamed_bytes(const struct tune_space *space, const struct tune_choice *choice);
/* Sets, for each of the space's streams, how many bytes of its start get no window. */
void tune_window_starts(const struct tune_space *space, const struct tune_choice *choice,
                        uint64_t *starts);
const char *tune_verdict_name(const struct tune_outcome *outcome);
