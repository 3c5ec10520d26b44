#include "streaming.h"

#define WORTH_PCT 0.7   /* what a change must gain, so that noise does not lead the search astray */
#define ENDS_SHARE 0.05 /* of the budget, beyond what the stage was given */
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

/* Whether the choice has taken the lead. */
static bool challenge(struct trials *trials, struct tune_trial *leader, uint64_t streams,
                      uint64_t unstreamed_bytes)
{
    struct tune_choice choice = tune_baseline(trials->space);
    choice.streams = streams;
    choice.unstreamed_bytes = unstreamed_bytes;
    if (unstreamed_bytes && unstreamed_bytes >= tune_streamed_bytes(trials->space, &choice))
        return false;
    struct tune_trial *trial = trials_try(trials, choice);
    if (trial && trial->change.pct < leader->change.pct - WORTH_PCT)
        tune_rounds_add_up_to(&trials->rounds, trial, ROUNDS_TO_LEAD);
    if (!trial || trial->change.pct >= leader->change.pct - WORTH_PCT)
        return false;
    *leader = *trial;
    return true;
}

/* Data that is too large for L2 evicts itself, unless most of it streams: then its start stays.
 * Half of L2 is the likeliest room for that, and less where other data stays too. */
static void try_ends(struct trials *trials, struct tune_trial *leader)
{
    const uint64_t unit = trials->space->l2_bytes / 16, best_streams = leader->choice.streams;
    challenge(trials, leader, streaming_first_choice(trials->space), 8 * unit);
    for (uint64_t bytes = 2 * unit; best_streams && bytes <= 8 * unit; bytes *= 2)
        challenge(trials, leader, best_streams, bytes);
    for (bool has_moved = true; has_moved && leader->choice.unstreamed_bytes > 0;) {
        const struct tune_choice around = leader->choice;
        has_moved = challenge(trials, leader, around.streams, around.unstreamed_bytes + unit) ||
                    challenge(trials, leader, around.streams, around.unstreamed_bytes - unit);
    }
}

uint64_t streaming_search(struct trials *trials)
{
    const struct tune_space *space = trials->space;
    struct tune_trial leader = {0};
    challenge(trials, &leader, streaming_first_choice(space), 0);
    bool has_moved = true;
    for (int pass = 0; has_moved && pass < PASSES; pass++) {
        has_moved = false;
        for (unsigned group = 0; group < TUNE_STREAM_GROUPS; group++)
            for (unsigned rank = 0, most = ranks_of(space, group); most && rank <= most; rank++)
                has_moved |=
                    challenge(trials, &leader, with_rank(leader.choice.streams, group, rank), 0);
    }
    uint64_t best_streams = leader.choice.streams;
    trials->most_spent += ENDS_SHARE;
    try_ends(trials, &leader);
    return best_streams;
}
