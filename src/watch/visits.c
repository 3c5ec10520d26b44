#include "visits.h"

#include "own_settings.h"

#include <math.h>
#include <string.h>

enum { RESIDENCY_STRIPS = 16, MOST_HIDDEN = 8, MOST_POINTERS = 256 };
#define GATE_NS 2e6 /* a launch that takes longer is waiting for the GPU */
/* A line that the far partition's SMs read is held in both, so only this share of L2 can be loaded.
 */
#define LOADABLE_SHARE 0.55
#define SMALL_BYTES (256 * KIB) /* is loaded whole, however little fits of the rest */

/* Where one of an entry's parts was at this launch, and which of the visit's strips lie on it. */
struct part_span {
    uint64_t origin, bytes;
    int word; /* in a scan: the argument that points there */
    uint32_t first_strip, strip_count;
};

struct visit {
    struct probe_stamp stamp; /* comes after all its other probes */
    struct visit *next;
    struct ledger_entry *entry;
    bool is_discarded, is_scan, is_marked;
    struct strip *strips;
    size_t strip_count, span_count;
    struct part_span spans[];
};

static struct strip planned[FOOTPRINT_MOST_SCAN_STRIPS];
_Static_assert(FOOTPRINT_MOST_SCAN_STRIPS >= LEDGER_MOST_PARTS * FOOTPRINT_MOST_LADDER_STRIPS, "");

void visits_begin_pass(struct visitor *visitor, enum pass pass)
{
    visitor->pass = pass;
    visitor->pass_number++;
    visitor->first = visitor->last = visitor->awaited = NULL;
    visitor->count = 0;
    visitor->is_incomplete = false;
    prober_cancel(&visitor->prober, false);
    prober_empty_arena(&visitor->prober);
}

bool visits_read_memory(const struct visitor *visitor)
{
    return visitor->pass == PASS_FOOTPRINT || visitor->pass == PASS_RESIDENCY ||
           visitor->pass == PASS_WARM;
}

/* With the first `strip_count` of the planned strips. */
static struct visit *add(struct visitor *visitor, struct ledger_entry *entry,
                         const struct part_span *spans, size_t span_count, size_t strip_count)
{
    struct visit *visit =
        prober_take(&visitor->prober, 1, sizeof *visit + span_count * sizeof *spans);
    struct strip *strips = prober_take(&visitor->prober, strip_count, sizeof *strips);
    visitor->is_incomplete |= !visit || !strips;
    if (!visit || !strips)
        return NULL;
    visit->entry = entry;
    visit->strips = memcpy(strips, planned, strip_count * sizeof *strips);
    visit->strip_count = strip_count;
    for (; visit->span_count < span_count; visit->span_count++)
        visit->spans[visit->span_count] = spans[visit->span_count];
    *(visitor->last ? &visitor->last->next : &visitor->first) = visit;
    visitor->awaited = visitor->awaited ? visitor->awaited : visit;
    visitor->count++;
    return visitor->last = visit;
}

/* Each span runs from the part's origin to the end of what can be read there. */
static void locate_parts(const struct visitor *visitor, const struct ledger_entry *entry,
                         const struct launched *work, struct part_span *spans)
{
    for (size_t i = 0; i < entry->part_count; i++) {
        const struct ledger_part *part = &entry->parts[i];
        struct ledger_guide guide =
            visitor->pass == PASS_FOOTPRINT ? (struct ledger_guide){part->word, 0} : part->guide;
        uint64_t origin = guide.word == LEDGER_NO_WORD            ? part->origin
                          : (size_t)guide.word < work->word_count ? work->words[guide.word]
                                                                  : 0;
        /* The argument may now point to a buffer with nothing before it in its allocation. */
        if (guide.offset &&
            readable_bytes(&visitor->readable, origin - guide.offset) > guide.offset)
            origin -= guide.offset;
        spans[i] = (struct part_span){origin, .bytes = readable_bytes(&visitor->readable, origin)};
    }
}

static struct guest_range touched_range(const struct ledger_part *part,
                                        const struct part_span *span)
{
    uint64_t to = min_u64(part->extent.to, span->bytes), from = min_u64(part->extent.from, to);
    return (struct guest_range){span->origin + from, to - from, 1};
}

static struct visit *plan_scan(struct visitor *visitor, struct ledger_entry *entry,
                               const struct launched *work)
{
    struct part_span spans[MOST_POINTERS];
    size_t count = 0;
    for (size_t i = 0; i < work->word_count && count < MOST_POINTERS; i++)
        if (readable_bytes(&visitor->readable, work->words[i]))
            spans[count++] = (struct part_span){work->words[i], .word = (int)i};
    struct visit *visit = add(visitor, entry, spans, count,
                              footprint_scan(&visitor->readable.large, visitor->seed++, planned));
    if (visit)
        visit->is_scan = true;
    return visit;
}

static struct visit *plan_ladders(struct visitor *visitor, struct ledger_entry *entry,
                                  const struct launched *work)
{
    struct part_span spans[LEDGER_MOST_PARTS];
    size_t strips = 0;
    locate_parts(visitor, entry, work, spans);
    for (size_t i = 0; i < entry->part_count; i++) {
        struct part_span *span = &spans[i];
        entry->parts[i].room = span->bytes;
        for (size_t other = 0; other < entry->part_count; other++)
            if (spans[other].origin > span->origin ||
                (spans[other].origin == span->origin && other < i))
                span->bytes = min_u64(span->bytes, spans[other].origin - span->origin);
        uint64_t likely_bytes =
            entry->extent_count ? entry->parts[i].extents[entry->extent_count - 1].to : 0;
        span->first_strip = (uint32_t)strips;
        if (span->bytes > 0)
            span->strip_count = (uint32_t)footprint_ladder(span->origin, span->bytes, likely_bytes,
                                                           visitor->seed++, planned + strips);
        strips += span->strip_count;
    }
    return add(visitor, entry, spans, entry->part_count, strips);
}

/* Releasing a mark would also release one that the program has set itself. */
static struct visit *begin_footprint(struct visitor *visitor, struct ledger_entry *entry,
                                     const struct launched *work)
{
    if (entry->extent_count == LEDGER_EXTENTS || entry->last_pass == visitor->pass_number)
        return NULL;
    struct visit *visit = (entry->is_scanned ? plan_ladders : plan_scan)(visitor, entry, work);
    if (!visit)
        return NULL;
    entry->last_pass = visitor->pass_number;
    visit->is_marked = visitor->prober.keeps_marks && !own_settings_exist();
    prober_flush(&visitor->prober);
    if (visit->is_marked)
        prober_run_strips(&visitor->prober, PROBE_MARK, visit->strips, visit->strip_count);
    return visit;
}

static struct visit *begin_residency(struct visitor *visitor, struct ledger_entry *entry,
                                     const struct launched *work)
{
    struct part_span spans[LEDGER_MOST_PARTS];
    size_t strips = 0;
    locate_parts(visitor, entry, work, spans);
    for (size_t i = 0; i < entry->part_count; i++) {
        struct guest_range range = touched_range(&entry->parts[i], &spans[i]);
        spans[i].first_strip = (uint32_t)strips;
        spans[i].strip_count = (uint32_t)strips_spread(range.address, range.bytes, visitor->seed++,
                                                       planned + strips, RESIDENCY_STRIPS);
        strips += spans[i].strip_count;
    }
    struct visit *visit = strips ? add(visitor, entry, spans, entry->part_count, strips) : NULL;
    if (visit)
        prober_run_strips(&visitor->prober, PROBE_TIME, visit->strips, strips);
    return visit;
}

static void load_buffers(struct visitor *visitor, struct ledger_entry *entry,
                         const struct launched *work)
{
    struct part_span spans[LEDGER_MOST_PARTS];
    struct guest_range ranges[LEDGER_MOST_PARTS];
    double bytes = 0, room = LOADABLE_SHARE * (double)visitor->prober.guest->info.cache_bytes[1];
    size_t count = 0;
    locate_parts(visitor, entry, work, spans);
    for (size_t i = 0; i < entry->part_count; i++) {
        ranges[count] = touched_range(&entry->parts[i], &spans[i]);
        bytes += (double)ranges[count].bytes;
        count += ranges[count].bytes > 0;
    }
    entry->loaded_bytes = 0;
    for (struct guest_range *range = ranges; range < ranges + count; range++) {
        uint64_t share_bytes = (uint64_t)(room / bytes * (double)range->bytes);
        range->bytes = min_u64(range->bytes, max_u64(share_bytes, SMALL_BYTES));
        entry->loaded_bytes += range->bytes;
    }
    prober_load(&visitor->prober, ranges, count);
}

/* A graph is launched whole, and a copy may wait for its stream, so neither gets a gate. */
static struct visit *begin_timing(struct visitor *visitor, struct ledger_entry *entry,
                                  const struct launched *work)
{
    struct visit *visit = add(visitor, entry, NULL, 0, 0);
    if (!visit)
        return NULL;
    if (visitor->pass == PASS_COLD)
        prober_flush(&visitor->prober);
    if (visitor->pass == PASS_WARM)
        load_buffers(visitor, entry, work);
    prober_begin_stamp(&visitor->prober, work->is_in_graph || work->kind == WORK_TRANSFER ? 0
                                         : work->kind == WORK_GRAPH ? GRAPH_GATE_NS
                                                                    : GATE_NS);
    return visit;
}

struct visit *visits_begin(struct visitor *visitor, const struct launched *work)
{
    enum pass pass = visitor->pass;
    struct ledger_entry *entry = ledger_enter(visitor->ledger, work->kind, work->name, work->grid);
    entry->is_in_graph = work->is_in_graph;
    entry->graph = work->is_in_graph ? visitor->graph : 0;
    if ((work->kind == WORK_TRANSFER && pass != PASS_TIME) ||
        (entry->extent_count == 0 && (pass == PASS_RESIDENCY || pass == PASS_WARM)))
        return NULL;
    return pass == PASS_FOOTPRINT   ? begin_footprint(visitor, entry, work)
           : pass == PASS_RESIDENCY ? begin_residency(visitor, entry, work)
                                    : begin_timing(visitor, entry, work);
}

void visits_end(struct visitor *visitor, struct visit *visit)
{
    if (!visit)
        return;
    enum probe_op op = visitor->pass == PASS_RESIDENCY ? PROBE_COMPARE
                       : visit->is_marked              ? PROBE_TIME_AND_UNMARK
                                                       : PROBE_TIME;
    prober_run_strips(&visitor->prober, op, visit->strips, visit->strip_count);
    prober_end_stamp(&visitor->prober, &visit->stamp);
}

struct probe_stamp *visits_read_clock(struct visitor *visitor)
{
    struct visit *visit = add(visitor, NULL, NULL, 0, 0);
    visits_end(visitor, visit);
    return visit ? &visit->stamp : NULL;
}

void visits_discard(struct visitor *visitor, struct visit *kept)
{
    for (struct visit *visit = kept ? kept->next : visitor->first; visit; visit = visit->next)
        visit->is_discarded = true;
}

void visits_forget(struct visitor *visitor, struct visit *kept)
{
    for (struct visit *visit = kept ? kept->next : visitor->first; visit; visit = visit->next) {
        visit->is_discarded = true;
        visit->stamp.close_ns = 1;
    }
}

bool visits_have_arrived(struct visitor *visitor)
{
    while (visitor->awaited && prober_is_stamped(&visitor->awaited->stamp))
        visitor->awaited = visitor->awaited->next;
    return !visitor->awaited;
}

static void collect_scan(const struct visitor *visitor, const struct visit *visit)
{
    struct ledger_part parts[MOST_POINTERS + MOST_HIDDEN];
    uint64_t origins[MOST_POINTERS + MOST_HIDDEN] = {0};
    size_t known = visit->span_count;
    for (size_t i = 0; i < known; i++)
        origins[i] = visit->spans[i].origin;
    size_t count = known + footprint_hidden_origins(&visitor->prober.classifier, visit->strips,
                                                    visit->strip_count, origins, known,
                                                    origins + known, MOST_HIDDEN);
    for (size_t i = 0; i < count; i++)
        parts[i] = (struct ledger_part){i < known ? visit->spans[i].word : LEDGER_NO_WORD,
                                        .origin = origins[i]};
    ledger_set_parts(visit->entry, parts, count);
}

static void collect_spans(const struct visitor *visitor, const struct visit *visit)
{
    const struct delay_classifier *classifier = &visitor->prober.classifier;
    struct ledger_entry *entry = visit->entry;
    for (size_t i = 0; i < visit->span_count; i++) {
        const struct part_span *span = &visit->spans[i];
        const struct strip *strips = visit->strips + span->first_strip;
        struct ledger_part *part = &entry->parts[i];
        part->origin = span->bytes ? span->origin : part->origin;
        if (visitor->pass == PASS_FOOTPRINT) {
            part->extents[entry->extent_count] =
                footprint_extent(classifier, span->origin, span->bytes, strips, span->strip_count);
            continue;
        }
        strips_tally(classifier, strips, span->strip_count, &part->resident);
        for (size_t at = 0; at < span->strip_count; at++)
            part->is_written |= strips[at].has_changed != 0;
    }
    if (visitor->pass == PASS_FOOTPRINT)
        ledger_count_extents(entry);
}

void visits_collect(struct visitor *visitor)
{
    enum pass pass = visitor->pass;
    for (const struct visit *visit = visitor->first; visit; visit = visit->next) {
        if (!visit->entry || visit->is_discarded)
            continue;
        if (visit->is_scan)
            collect_scan(visitor, visit);
        else if (pass == PASS_FOOTPRINT || pass == PASS_RESIDENCY)
            collect_spans(visitor, visit);
        else
            ledger_add_time(visit->entry,
                            pass == PASS_TIME   ? TIMING_IN_STEP
                            : pass == PASS_COLD ? TIMING_COLD
                                                : TIMING_WARM,
                            prober_stamp_ns(&visit->stamp));
    }
    ledger_end_round(visitor->ledger);
}
