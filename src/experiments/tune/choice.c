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
           a->streams == b->streams && a->unstreamed_bytes == b->unstreamed_bytes;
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

/* Of several views of one buffer, the first of the largest stands for the others. */
static bool stands_for(const struct stream_option *a, const struct stream_option *b)
{
    return (a->bytes > b->bytes || (a->bytes == b->bytes && a < b)) &&
           overlap_bytes(a->address, a->bytes, b->address, b->bytes) > b->bytes / 2;
}

uint64_t tune_streamed_bytes(const struct tune_space *space, const struct tune_choice *choice)
{
    const struct stream_option *end = space->streams + space->stream_count;
    uint64_t bytes = 0;
    for (const struct stream_option *option = space->streams; option < end; option++) {
        bool counts = tune_streams(choice, option);
        for (const struct stream_option *other = space->streams; counts && other < end; other++)
            counts = !tune_streams(choice, other) || !stands_for(other, option);
        bytes += counts ? option->bytes : 0;
    }
    return bytes;
}

/* A window over pinned lines takes away some of their gain, so it starts behind them. */
static uint64_t pinned_start(const struct pin *pin, const struct stream_option *option)
{
    for (const struct guest_range *range = pin->ranges; range < pin->ranges + pin->count; range++) {
        uint64_t end = range->address + range->bytes;
        if (range->share == 1 && end > option->address &&
            end + MIB < option->address + option->bytes && range->address < option->address + MIB)
            return end - option->address;
    }
    return 0;
}

void tune_window_starts(const struct tune_space *space, const struct tune_choice *choice,
                        uint64_t *starts)
{
    const struct pin pin = tune_pin(space, choice);
    double share = 0;
    if (choice->unstreamed_bytes)
        share = (double)choice->unstreamed_bytes /
                (double)max_u64(tune_streamed_bytes(space, choice), choice->unstreamed_bytes);
    for (size_t i = 0; i < space->stream_count; i++)
        starts[i] = pinned_start(&pin, &space->streams[i]) +
                    (uint64_t)(share * (double)space->streams[i].bytes) / KIB * KIB;
}

const char *tune_verdict_name(const struct tune_outcome *outcome)
{
    if (outcome->verdict == TUNE_GAIN)
        return outcome->best.choice.buffers ? "pin" : "stream";
    return outcome->verdict == TUNE_LEAVE ? "leave" : "inconclusive";
}
