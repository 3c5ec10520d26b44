/* The topic hit-ratio. */
#include "topics.h"

enum { MAP_LINES = 4096, DRAWN_LINES = 512, STAIRS = 64 };

struct line_map {
    bool kept[MAP_LINES];
    double share;
    bool unknown, disturbed;
};

static struct region lay_map(struct question_run *q)
{
    return residency_lay(q->trials, MAP_LINES * q->trials->placed.line_bytes);
}

/* Does `read`, streams other memory through L2, and then times each line once to see which were
 * kept. */
static struct line_map map_after(struct question_run *q, struct action read)
{
    struct residency_trials *trials = q->trials;
    struct residency outcome = residency_run(trials, ACTIONS(read, question_evict(q)), MAP_LINES);
    struct line_map map = {.share = outcome.kept_share,
                           .unknown = isnan(outcome.kept_share),
                           .disturbed = outcome.disturbed};
    for (size_t hop = 0; hop < MAP_LINES && !map.unknown; hop++)
        map.kept[residency_offset_bytes(trials, hop) / trials->placed.line_bytes] =
            hit_classifier_is_kept(&trials->classifier, trials->trace[hop]);
    return map;
}

static struct line_map map_at(struct question_run *q, struct region region, double ratio)
{
    return map_after(
        q, residency_touch(region, residency_window(STREAM_A, region, ACCESS_PERSISTING, ratio)));
}

/* Notes how often line i of `a` and line i ^ flip of `b` were both kept or both evicted, for i from
 * `first` on. The share is 1 if always, and 0 if no more often than by chance. It stays unknown
 * unless some lines were kept and some not. */
static struct evidence *note_likeness(struct evidence *evidence, const struct line_map *a,
                                      const struct line_map *b, size_t flip, size_t first)
{
    size_t same = 0;
    for (size_t line = first; line < MAP_LINES; line++)
        same += a->kept[line] == b->kept[line ^ flip];
    double chance = a->share * a->share + (1 - a->share) * (1 - a->share);
    evidence->disturbed = a->disturbed || b->disturbed;
    if (!b->unknown && chance < 0.7)
        evidence->share =
            fmax(((double)same / (double)(MAP_LINES - first) - chance) / (1 - chance), 0);
    return evidence;
}

static void random_or_fixed(struct question_run *q)
{
    enum { SHIFT_LINES = 37 };
    struct region region = lay_map(q);
    struct line_map first = map_at(q, region, 0.5);
    struct line_map chased =
        map_after(q, residency_visit(residency_window(STREAM_B, region, ACCESS_PERSISTING, 0.5)));
    region.offset += SHIFT_LINES * q->trials->placed.line_bytes;
    struct line_map shifted = map_at(q, region, 0.5);
    note_likeness(question_note(q, CASE_KEPT, "same lines in another order and stream"), &first,
                  &chased, 0, 0);
    note_likeness(question_note(q, CASE_KEPT, "same lines with another window base"), &first,
                  &shifted, 0, 2 * (size_t)SHIFT_LINES);
}

static void draw_map(struct question_run *q, const struct line_map *map, double ratio)
{
    for (size_t line = 0; line < DRAWN_LINES && !map->unknown; line++) {
        struct evidence *evidence = question_note(q, DRAWN, "map");
        evidence->share = map->kept[line];
        evidence->hit_ratio = ratio;
        evidence->offset_bytes = (double)(line * q->trials->placed.line_bytes);
    }
}

static void runs(struct question_run *q)
{
    struct region region = lay_map(q);
    for (int quarters = 1; quarters <= 3; quarters++) {
        struct line_map map = map_at(q, region, quarters / 4.0);
        draw_map(q, &map, quarters / 4.0);
        for (size_t lines = 2; lines <= 64 && quarters == 2; lines *= 2) {
            uint64_t bytes = lines * q->trials->placed.line_bytes;
            question_note_bytes(note_likeness(question_note(q, CASE_KEPT, "halves of %s alike",
                                                            units_size((double)bytes).text),
                                              &map, &map, lines / 2, 0),
                                bytes);
        }
    }
}

static void staircase(struct question_run *q)
{
    control_pinning(q);
    for (int stair = 0; stair <= STAIRS; stair++) {
        double ratio = (double)stair / STAIRS;
        struct action read =
            residency_touch(q->hot, residency_window(STREAM_A, q->hot, ACCESS_PERSISTING, ratio));
        question_note_outcome(
            q, CASE_KEPT, "staircase",
            residency_run(q->trials, ACTIONS(read, question_evict(q)), RESIDENCY_MAX_HOPS))
            ->hit_ratio = ratio;
    }
}

static void outgrown(struct question_run *q)
{
    struct measure_context *context = q->trials->context;
    struct region region =
        residency_lay(q->trials, min_u64(q->set_aside_bytes * 3 / 2,
                                         device_window_bytes(&context->device->info)));
    struct point_spec spec = {MODE_cg,
                              .evict = {residency_evict_bytes(context), .mode = MODE_plain},
                              residency_window(0, region, ACCESS_PERSISTING, 1).window};
    question_note_outcome(q, CASE_KEPT, "ratio 1: more is pinned than fits",
                          residency_chase(q->trials, &spec))
        ->hit_ratio = 1;
    spec.window.hit_ratio = 0.7 * (double)q->set_aside_bytes / (double)region.bytes;
    question_note_outcome(q, CASE_KEPT, "a ratio whose share fits",
                          residency_chase(q->trials, &spec))
        ->hit_ratio = spec.window.hit_ratio;
}

const struct question hit_ratio_questions[] = {
    {"fixed", "Are the kept lines random, or fixed by address?", random_or_fixed, rule_yes_no,
     .words = {"fixed by address", "random", "fixed only in part"}},
    {"runs", "In what runs are they kept?", runs, rule_run, .words = {"line by line"}},
    {"steps", "How does the kept share follow the ratio?", staircase, rule_steps,
     .words = {"smoothly"}},
    {"outgrown",
     "Does a lower ratio help a cyclic read of a window half again as long as the set-aside?",
     outgrown,
     rule_latency,
     {"yes: at ratio 1 pinned lines evict each other before their reuse", "no: it hurts",
      "no difference"},
     .promised = "yes: at ratio 1 pinned lines evict each other before their reuse"},
    {0},
};
