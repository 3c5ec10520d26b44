#include "streaming.h"

#define WORTH_PCT 0.7 /* what a change must gain, so that noise does not lead the search astray */
enum { PASSES = 2, ROUNDS_TO_LEAD = 4 };

static uint64_t with_rank(uint64_t streams, unsigned group, unsigned rank)
{
    return (streams & ~((uint64_t)TUNE_STREAM_RANKS << 2 * group)) | (uint64_t)rank << 2 * group;
}

uint64_t streaming_first_choice(const struct tune_space *space)
{
    uint64_t streams = 0;
    for (size_t i = 0; i < space->stream_count; i++)
        streams = with_rank(streams, space->streams[i].group, 1);
    return streams;
}

static unsigned ranks_of(const struct tune_space *space, unsigned group)
{
    unsigned most = 0;
    for (const struct stream_option *at = space->streams; at < space->streams + space->stream_count;
         at++)
        most = at->group == group && at->rank > most ? at->rank : most;
    return most;
}

struct stream_leader {
    uint64_t streams;
    double pct;
};

static bool challenge(struct trials *trials, struct stream_leader *leader, uint64_t streams)
{
    struct tune_choice choice = tune_baseline(trials->space);
    choice.streams = streams;
    struct tune_trial *trial = trials_try(trials, choice);
    if (trial && trial->change.pct < leader->pct - WORTH_PCT)
        tune_rounds_add_up_to(&trials->rounds, trial, ROUNDS_TO_LEAD);
    if (!trial || trial->change.pct >= leader->pct - WORTH_PCT)
        return false;
    *leader = (struct stream_leader){streams, trial->change.pct};
    return true;
}

uint64_t streaming_search(struct trials *trials)
{
    const struct tune_space *space = trials->space;
    struct stream_leader leader = {0};
    challenge(trials, &leader, streaming_first_choice(space));
    bool has_moved = true;
    for (int pass = 0; has_moved && pass < PASSES; pass++) {
        has_moved = false;
        for (unsigned group = 0; group < TUNE_STREAM_GROUPS; group++)
            for (unsigned rank = 0, most = ranks_of(space, group); most && rank <= most; rank++)
                has_moved |= challenge(trials, &leader, with_rank(leader.streams, group, rank));
    }
    return leader.streams;
}
