/* What a choice pins and streams. */
#include "search.h"

#include "base/units.h"

struct tune_choice tune_baseline(const struct tune_space *space)
{
    return (struct tune_choice){.set_aside_bytes = space->set_asides[0]};
}

bool tune_is_same_choice(const struct tune_choice *a, const struct tune_choice *b)
{
    return a->buffers == b->buffers && a->is_spread == b->is_spread &&
           a->pinned_bytes == b->pinned_bytes && a->set_aside_bytes == b->set_aside_bytes &&
           a->streams == b->streams;
}

bool tune_is_group(uint32_t buffers)
{
    return (buffers & (buffers - 1)) != 0;
}

uint64_t tune_bytes_of(const struct tune_space *space, uint32_t buffers)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < space->buffer_count; i++)
        bytes += buffers >> i & 1 ? space->buffers[i].bytes : 0;
    return bytes;
}

struct guest_range tune_range(const struct tune_space *space, const struct tune_choice *choice,
                              size_t buffer)
{
    struct guest_range range = {space->buffers[buffer].address, 0, 1};
    if (!(choice->buffers >> buffer & 1))
        return range;
    double share = (double)choice->pinned_bytes / (double)tune_bytes_of(space, choice->buffers);
    range.bytes = space->buffers[buffer].bytes;
    if (choice->is_spread)
        range.share = share;
    else if (share < 1)
        range.bytes = (uint64_t)(share * (double)range.bytes) / KIB * KIB;
    return range;
}

struct pin tune_pin(const struct tune_space *space, const struct tune_choice *choice)
{
    struct pin pin = {.set_aside_bytes = choice->set_aside_bytes};
    for (size_t i = 0; i < space->buffer_count; i++) {
        struct guest_range range = tune_range(space, choice, i);
        if (range.bytes > 0)
            pin.ranges[pin.count++] = range;
    }
    return pin;
}

bool tune_streams(const struct tune_choice *choice, const struct stream_option *option)
{
    return (choice->streams >> 2 * option->group & TUNE_STREAM_RANKS) == option->rank;
}

const char *tune_verdict_name(const struct tune_outcome *outcome)
{
    if (outcome->verdict == TUNE_GAIN)
        return outcome->best.choice.buffers ? "pin" : "stream";
    return outcome->verdict == TUNE_LEAVE ? "leave" : "inconclusive";
}
