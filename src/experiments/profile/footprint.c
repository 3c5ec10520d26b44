#include "footprint.h"

#include <math.h>

enum { SCAN_STRIPS = FOOTPRINT_MOST_SCAN_STRIPS - ALLOCATIONS_MOST, LINES_PER_DOUBLING = 64 };
enum { NEIGHBOURS = 2, LONGEST_GAP = 16 }; /* the second is in lengths of what came before it */
enum { MOST_ORIGINS = 16 };

size_t footprint_scan(const struct allocations *memory, uint32_t seed, struct strip *strips)
{
    const struct allocation *end = memory->list + memory->count;
    uint64_t all_bytes = 0;
    size_t count = 0;
    for (const struct allocation *at = memory->list; at < end; at++)
        all_bytes += at->to - at->from;
    for (const struct allocation *at = memory->list; at < end; at++)
        count += strips_spread(at->from, at->to - at->from, seed + (uint32_t)count, strips + count,
                               1 + (at->to - at->from) * SCAN_STRIPS / all_bytes);
    return count;
}

/* One of the lines of some strips, which lie in rising order. */
struct line_cursor {
    const struct delay_classifier *classifier;
    const struct strip *strips;
    ptrdiff_t count, strip;
    int line;
};

static bool is_inside(struct line_cursor at)
{
    return at.strip >= 0 && at.strip < at.count;
}

static struct line_cursor next(struct line_cursor at)
{
    if (is_inside(at) && ++at.line >= at.strips[at.strip].count)
        at.strip++, at.line = 0;
    return at;
}

static struct line_cursor previous(struct line_cursor at)
{
    if (is_inside(at) && --at.line < 0 && --at.strip >= 0)
        at.line = at.strips[at.strip].count - 1;
    return at;
}

static bool is_hit(struct line_cursor at)
{
    return is_inside(at) && at.strips[at.strip].is_done &&
           at.strips[at.strip].delays[at.line] <= at.classifier->slowest_hit;
}

/* Among thousands of lines, some lone hits are errors. */
static bool is_sure_hit(struct line_cursor at)
{
    struct line_cursor before = at, after = at;
    for (int i = 0; is_hit(at) && i < NEIGHBOURS; i++)
        if (is_hit(before = previous(before)) || is_hit(after = next(after)))
            return true;
    return false;
}

static uint64_t address_of(struct line_cursor at)
{
    return STRIP_LINE(at.strips[at.strip], (uint32_t)at.line);
}

static uint64_t stride_of(struct line_cursor at)
{
    return (uint64_t)at.strips[at.strip].stride_lines * STRIP_LINE_BYTES;
}

/* Where a stretch with this first hit can begin at the earliest, without leaving its allocation. */
static uint64_t origin_before(struct line_cursor hit)
{
    struct line_cursor before = previous(hit);
    bool adjoins = is_inside(before) && address_of(hit) - address_of(before) <= 3 * stride_of(hit);
    return adjoins ? address_of(before) + STRIP_LINE_BYTES : hit.strips[hit.strip].address;
}

size_t footprint_hidden_origins(const struct delay_classifier *classifier,
                                const struct strip *strips, size_t count, const uint64_t *known,
                                size_t known_count, uint64_t *origins, size_t most)
{
    uint64_t lengths[MOST_ORIGINS];
    size_t found = 0;
    for (struct line_cursor at = {classifier, strips, (ptrdiff_t)count, 0, 0}; is_inside(at);
         at = next(at)) {
        if (!is_sure_hit(at))
            continue;
        uint64_t origin = origin_before(at), first = address_of(at), slack = 2 * stride_of(at);
        for (struct line_cursor ahead = next(at);
             is_inside(ahead) && address_of(ahead) - address_of(at) <= 4 * slack;
             ahead = next(ahead))
            at = is_hit(ahead) ? ahead : at;
        bool is_known = false;
        for (size_t i = 0; i < known_count; i++)
            is_known |= known[i] + slack >= origin && known[i] <= first + slack;
        size_t place = found;
        for (size_t i = 0; found == min_u64(most, MOST_ORIGINS) && i < found; i++)
            place = place == found || lengths[i] < lengths[place] ? i : place;
        if (is_known || (place < found && lengths[place] >= address_of(at) - first))
            continue;
        origins[place] = origin;
        lengths[place] = address_of(at) - first;
        found += place == found;
    }
    return found;
}

size_t footprint_ladder(uint64_t origin, uint64_t most_bytes, uint64_t likely_bytes, uint32_t seed,
                        struct strip *strips)
{
    uint64_t first = origin / STRIP_LINE_BYTES, likely = likely_bytes / STRIP_LINE_BYTES;
    uint64_t lines = (origin + most_bytes + STRIP_LINE_BYTES - 1) / STRIP_LINE_BYTES - first;
    uint64_t doubt = 2 * pow2_floor(likely / LINES_PER_DOUBLING);
    uint64_t fine_from = likely > doubt ? likely - doubt : lines, fine_to = likely + doubt;
    size_t count = 0;
    for (uint64_t at = 0; at < lines && count < FOOTPRINT_MOST_LADDER_STRIPS; count++) {
        uint64_t until = at < fine_from ? min_u64(fine_from, lines) : lines;
        uint64_t stride = at >= fine_from && at < fine_to ? doubt / 64 : at / LINES_PER_DOUBLING;
        stride = min_u64(pow2_floor(stride), until - at);
        uint64_t taken = min_u64((until - at) / stride, STRIP_MOST_LINES);
        strips[count] = (struct strip){.address = (first + at) * STRIP_LINE_BYTES,
                                       .stride_lines = (uint32_t)stride,
                                       .count = (uint16_t)taken,
                                       .seed = (uint16_t)(seed * 1021 + count)};
        at += taken * stride;
    }
    return count;
}

struct extent footprint_extent(const struct delay_classifier *classifier, uint64_t origin,
                               uint64_t most_bytes, const struct strip *strips, size_t count)
{
    uint64_t from = 0, to = 0, hit_bytes = 0, pending_bytes = 0;
    for (struct line_cursor at = {classifier, strips, (ptrdiff_t)count, 0, 0}; is_inside(at);
         at = next(at)) {
        uint64_t address = address_of(at);
        if (to && address - to > LONGEST_GAP * max_u64(to - from, KIB))
            break;
        pending_bytes = (to ? pending_bytes : 0) + (is_hit(at) ? stride_of(at) : 0);
        /* A tensor may have a single line. */
        if (!is_sure_hit(at) && !(is_hit(at) && address <= origin))
            continue;
        from =
            to ? from
               : max_u64(address - stride_of(at) / 2 / STRIP_LINE_BYTES * STRIP_LINE_BYTES, origin);
        to = is_inside(next(at)) ? (address + STRIP_LINE_BYTES + address_of(next(at))) / 2
                                 : origin + most_bytes;
        hit_bytes = pending_bytes;
    }
    if (!to)
        return (struct extent){0};
    double share = (double)hit_bytes / (double)(to - from) / (1 - classifier->false_misses);
    return (struct extent){from - origin, min_u64(to - origin, most_bytes), fmin(share, 1)};
}
