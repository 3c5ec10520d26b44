#include "ledger.h"

#include "base/stats.h"
#include "step.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CROWDED = PICTURE_MOST_LAUNCHES - 512 }; /* from here on, one entry serves each name */
enum { VIEW_TIMES = 24 }; /* joining changes a size by less than a saved plan tolerates */
#define LEAST_HIDDEN_BYTES (16 * KIB) /* the scan is too coarse to have found less */
#define SPARSE_SHARE 0.8
#define LEAST_CI95_NS 50.0 /* the clock's tick */

static const char others[] = "other kernels"; /* for those that find no room */

void ledger_begin_step(struct ledger *ledger)
{
    ledger->step++;
    ledger->place = ledger->blocks = 0;
}

static struct ledger_name *find_name(struct ledger *ledger, const char *name)
{
    uint64_t hash = step_hash_text(name);
    size_t bytes = strlen(name) + 1;
    uint64_t at = hash >> 32;
    while (ledger->by_name[at % LEDGER_TABLE].hash &&
           ledger->by_name[at % LEDGER_TABLE].hash != hash)
        at++;
    struct ledger_name *found = &ledger->by_name[at % LEDGER_TABLE];
    if (found->hash)
        return found;
    if (name != others && (ledger->name_count >= PICTURE_MOST_LAUNCHES ||
                           bytes + sizeof others > sizeof ledger->names - ledger->name_bytes))
        return NULL;
    *found = (struct ledger_name){hash, .at = (uint32_t)ledger->name_bytes};
    memcpy(ledger->names + found->at, name, bytes);
    ledger->name_bytes += bytes;
    ledger->name_count++;
    return found;
}

static uint16_t *find_key(struct ledger *ledger, uint64_t key)
{
    uint64_t at = key >> 32;
    while (ledger->by_key[at % LEDGER_TABLE] &&
           ledger->entries[ledger->by_key[at % LEDGER_TABLE] - 1].key != key)
        at++;
    return &ledger->by_key[at % LEDGER_TABLE];
}

/* A launch is the nth of its name in a step. Its size is told by all the step's blocks so far, in
 * half doublings, since a library's grid can be the same for any batch. */
static uint64_t key_of(struct ledger *ledger, struct ledger_name *name, uint64_t blocks)
{
    name->occurrences = name->step == ledger->step ? name->occurrences + 1 : 0;
    name->step = ledger->step;
    ledger->blocks = blocks + (ledger->has_no_steps ? 0 : ledger->blocks);
    uint64_t context = ledger->has_no_steps ? ledger->last_name : name->occurrences;
    uint64_t size = (uint64_t)(2 * log2((double)ledger->blocks + 1));
    ledger->last_name = name->hash;
    return step_mix(step_mix(name->hash + context) + size);
}

struct ledger_entry *ledger_enter(struct ledger *ledger, enum picture_work work, const char *name,
                                  const unsigned grid[3])
{
    struct ledger_name *known = find_name(ledger, name);
    uint64_t key = known ? key_of(ledger, known, (uint64_t)grid[0] * grid[1] * grid[2]) : 0;
    if (known && !*find_key(ledger, key) && ledger->count >= CROWDED)
        key = known->hash;
    if (!known || (!*find_key(ledger, key) && ledger->count >= PICTURE_MOST_LAUNCHES - 1)) {
        known = find_name(ledger, others);
        key = known->hash;
    }
    uint16_t *place = find_key(ledger, key);
    if (!*place) {
        *place = (uint16_t)++ledger->count;
        struct ledger_entry *added = &ledger->entries[*place - 1];
        added->key = key, added->grid = step_token(NULL, grid), added->place = ledger->place;
        added->blocks = (uint64_t)grid[0] * grid[1] * grid[2];
        added->work = work, added->name = known->at;
    }
    struct ledger_entry *entry = &ledger->entries[*place - 1];
    entry->has_varied |= entry->grid != step_token(NULL, grid);
    ledger->place++;
    return entry;
}

bool ledger_steps_vary(const struct ledger *ledger)
{
    for (const struct ledger_entry *at = ledger->entries; at < ledger->entries + ledger->count;
         at++)
        if (at->runs > 0 && (at->has_varied || at->runs != ledger->counted_steps))
            return true;
    return false;
}

void ledger_add_time(struct ledger_entry *entry, enum ledger_timing timing, double ns)
{
    entry->runs += timing == TIMING_IN_STEP;
    if (isnan(ns))
        return;
    entry->rounds[timing].sum_ns += ns;
    entry->rounds[timing].summed++;
}

void ledger_end_round(struct ledger *ledger)
{
    for (size_t i = 0; i < ledger->count; i++)
        for (struct ledger_rounds *at = ledger->entries[i].rounds;
             at < ledger->entries[i].rounds + TIMINGS; at++) {
            if (at->summed > 0 && at->count < LEDGER_MOST_ROUNDS)
                at->values_ns[at->count++] = at->sum_ns / at->summed;
            at->sum_ns = at->summed = 0;
        }
}

static int by_origin(const void *first, const void *second)
{
    const struct ledger_part *a = first, *b = second;
    return a->origin != b->origin ? (a->origin > b->origin) - (a->origin < b->origin)
                                  : a->word - b->word;
}

void ledger_set_parts(struct ledger_entry *entry, struct ledger_part *parts, size_t count)
{
    qsort(parts, count, sizeof *parts, by_origin);
    while (count > 1) {
        size_t closest = 1;
        for (size_t i = 2; i < count; i++)
            if (parts[i].origin - parts[i - 1].origin <
                parts[closest].origin - parts[closest - 1].origin)
                closest = i;
        if (count <= LEDGER_MOST_PARTS &&
            parts[closest].origin / STRIP_LINE_BYTES > parts[closest - 1].origin / STRIP_LINE_BYTES)
            break;
        memmove(&parts[closest], &parts[closest + 1], (--count - closest) * sizeof *parts);
    }
    memcpy(entry->parts, parts, count * sizeof *parts);
    entry->part_count = count;
    entry->is_scanned = true;
}

/* The median. Of two that nearly agree the later one is taken, as its lines lay closer. */
static struct extent agreed_extent(const struct extent *samples, uint32_t count)
{
    const struct extent *last = &samples[count - 1];
    if (count < 3)
        return *last;
    const struct extent *low = &samples[samples[0].to > samples[1].to];
    const struct extent *high = &samples[samples[0].to <= samples[1].to];
    const struct extent *median = last->to < low->to ? low : last->to > high->to ? high : last;
    return fabs((double)last->to - (double)median->to) <= 0.02 * (double)median->to ? *last
                                                                                    : *median;
}

/* A short stretch that runs into a far longer one is a shifted view of it, as in a stencil. */
static bool is_view(const struct ledger_part *before, const struct ledger_part *part,
                    uint64_t shift)
{
    return VIEW_TIMES * shift < part->extent.to && part->extent.from < STRIP_LINE_BYTES &&
           before->extent.to + (uint64_t)2 * STRIP_LINE_BYTES >= shift;
}

/* A scan takes a tensor for several where it misses a few lines in a row, as it often does in one
 * that is touched only here and there. */
static bool is_fragment(const struct ledger_part *before, const struct ledger_part *part,
                        uint64_t shift)
{
    bool is_sparse = fmax(before->extent.touched_share, part->extent.touched_share) < SPARSE_SHARE;
    double gap = (double)shift + (double)part->extent.from - (double)before->extent.to;
    return part->word == LEDGER_NO_WORD && part->extent.to &&
           gap <= (is_sparse ? 0.5 : 0.05) * (double)shift;
}

static void join_parts(struct ledger_entry *entry)
{
    for (size_t i = entry->part_count; i-- > 1;) {
        struct ledger_part *before = &entry->parts[i - 1], *part = &entry->parts[i];
        struct extent *first = &before->extent, *second = &part->extent;
        uint64_t shift = part->origin - before->origin;
        if (!first->to || part->origin <= before->origin || shift >= before->room ||
            !(is_view(before, part, shift) || is_fragment(before, part, shift)))
            continue;
        if (part->guide.word != LEDGER_NO_WORD && is_view(before, part, shift))
            before->guide = (struct ledger_guide){part->guide.word, shift + part->guide.offset};
        double touched_bytes = first->touched_share * (double)(first->to - first->from) +
                               second->touched_share * (double)(second->to - second->from);
        first->to = shift + second->to;
        first->touched_share = fmin(touched_bytes / (double)(first->to - first->from), 1);
        *second = (struct extent){0};
    }
}

void ledger_count_extents(struct ledger_entry *entry)
{
    entry->extent_count++;
    for (struct ledger_part *part = entry->parts; part < entry->parts + entry->part_count; part++) {
        part->extent = agreed_extent(part->extents, entry->extent_count);
        part->guide = (struct ledger_guide){part->word, 0};
        if (part->word == LEDGER_NO_WORD &&
            part->extent.to - part->extent.from < LEAST_HIDDEN_BYTES)
            part->extent = (struct extent){0};
        if (part->word != LEDGER_NO_WORD && VIEW_TIMES * part->extent.from < part->extent.to)
            part->extent.from = 0;
    }
    join_parts(entry);
}

/* One round may hold a pause, so the interval leaves out the value that lies furthest off. */
static struct picture_time time_of(const struct ledger_rounds *rounds, double overhead_ns)
{
    double values[LEDGER_MOST_ROUNDS];
    size_t count = rounds->count;
    memcpy(values, rounds->values_ns, sizeof values);
    double median = stats_median(values, count);
    bool is_trimmed = count >= 5;
    size_t first = is_trimmed && median - values[0] > values[count - 1] - median;
    struct stats rest = {0};
    for (size_t i = 0; i < count - is_trimmed; i++)
        stats_add(&rest, values[first + i]);
    return (struct picture_time){count ? fmax(median - overhead_ns, LEAST_CI95_NS) : NAN,
                                 stats_combine(1.25 * stats_ci95(&rest), LEAST_CI95_NS)};
}

double ledger_busy_ns(const struct ledger *ledger, double overhead_ns)
{
    double ns = 0;
    for (const struct ledger_entry *at = ledger->entries; at < ledger->entries + ledger->count;
         at++)
        if (at->runs > 0)
            ns += at->runs *
                  time_of(&at->rounds[TIMING_IN_STEP], at->is_in_graph ? 0 : overhead_ns).ns;
    return ns / ledger->counted_steps;
}

static int by_address(const void *first, const void *second)
{
    const struct picture_use *a = first, *b = second;
    return (a->address > b->address) - (a->address < b->address);
}

static uint32_t draw_uses(const struct ledger_entry *entry, const struct ledger_controls *controls,
                          struct picture_use *uses, size_t most)
{
    const struct ledger_part *end = entry->parts + entry->part_count;
    uint64_t bytes = 0;
    uint32_t count = 0;
    for (const struct ledger_part *part = entry->parts; part < end; part++)
        bytes += part->extent.to;
    for (const struct ledger_part *part = entry->parts; part < end && count < most; part++)
        if (part->extent.to > part->extent.from)
            uses[count++] = (struct picture_use){
                .address = part->origin + part->extent.from,
                .bytes = part->extent.to - part->extent.from,
                .word = part->guide.word,
                .word_offset = (int64_t)part->extent.from - (int64_t)part->guide.offset,
                .touched_share = part->extent.touched_share,
                .resident_share = strips_share(&controls->classifier, part->resident),
                .resident_ci95 = strips_share_ci95(&controls->classifier, part->resident),
                .is_written = part->is_written,
                .is_size_guessed = entry->has_varied || bytes > controls->surely_found_bytes};
    qsort(uses, count, sizeof *uses, by_address);
    return count;
}

static int by_place(const void *first, const void *second)
{
    const struct ledger_entry *a = *(const struct ledger_entry *const *)first;
    const struct ledger_entry *b = *(const struct ledger_entry *const *)second;
    return a->place != b->place ? (a->place > b->place) - (a->place < b->place) : (a > b) - (a < b);
}

void ledger_draw(const struct ledger *ledger, const struct ledger_controls *controls,
                 struct picture *picture)
{
    static const struct ledger_entry *order[PICTURE_MOST_LAUNCHES];
    picture->launch_count = picture->use_count = 0;
    for (size_t i = 0; i < ledger->count; i++)
        if (ledger->entries[i].runs > 0)
            order[picture->launch_count++] = &ledger->entries[i];
    qsort((void *)order, picture->launch_count, sizeof(void *), by_place);
    for (size_t i = 0; i < picture->launch_count; i++) {
        const struct ledger_entry *entry = order[i];
        double overhead_ns = controls->overhead_ns[entry->is_in_graph];
        picture->launches[i] = (struct picture_launch){
            .work = entry->work,
            .name = entry->name,
            .per_step = (double)entry->runs / ledger->counted_steps,
            .is_in_graph = entry->is_in_graph,
            .graph = entry->graph,
            .blocks = entry->blocks,
            .time = time_of(&entry->rounds[TIMING_IN_STEP], overhead_ns),
            .cold = time_of(&entry->rounds[TIMING_COLD], overhead_ns),
            .warm = time_of(&entry->rounds[TIMING_WARM], overhead_ns),
            .loaded_bytes = entry->loaded_bytes,
            .first_use = picture->use_count,
            .use_count = draw_uses(entry, controls, picture->uses + picture->use_count,
                                   PICTURE_MOST_USES - picture->use_count)};
        picture->use_count += picture->launches[i].use_count;
    }
    memcpy(picture->names, ledger->names, ledger->name_bytes);
    picture->steps = ledger->has_no_steps        ? STEPS_NONE
                     : ledger_steps_vary(ledger) ? STEPS_VARY
                                                 : STEPS_EQUAL;
}
