/* The topic hit-ratio. */
#include "topics.h"

enum { MAP_LINES = 4096, DRAWN_LINES = 512, STAIRS = 64 };

struct line_map {
    bool kept[MAP_LINES];
    double share;
    bool unknown, disturbed;
};

static struct region lay_map(struct inquiry *q)
{
    return lab_lay(q->lab, MAP_LINES * q->lab->site.line_bytes);
}

/* Times every line of the map once, after it was read and a stream has passed. */
static struct line_map map_after(struct inquiry *q, struct action read)
{
    struct lab *lab = q->lab;
    struct outcome outcome = lab_run(lab, ACTIONS(read, evict(q)), MAP_LINES);
    struct line_map map = {.share = outcome.kept_share,
                           .unknown = isnan(outcome.kept_share),
                           .disturbed = outcome.disturbed};
    for (size_t hop = 0; hop < MAP_LINES && !map.unknown; hop++)
        map.kept[lab_offset_bytes(lab, hop) / lab->site.line_bytes] =
            landmarks_is_kept(&lab->marks, lab->trace[hop]);
    return map;
}

static struct line_map map_at(struct inquiry *q, struct region region, double ratio)
{
    return map_after(q, lab_touch(region, lab_window(STREAM_A, region, ACCESS_PERSISTING, ratio)));
}

/* How alike line i of one map and line i ^ flip of another are, from `first` on: 1 if always, 0
 * if no more than by chance. Unknown unless some lines were kept and some not. */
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

static void random_or_fixed(struct inquiry *q)
{
    enum { SHIFT_LINES = 37 };
    struct region region = lay_map(q);
    struct line_map first = map_at(q, region, 0.5);
    struct line_map chased =
        map_after(q, lab_visit(lab_window(STREAM_B, region, ACCESS_PERSISTING, 0.5)));
    region.offset += SHIFT_LINES * q->lab->site.line_bytes;
    struct line_map shifted = map_at(q, region, 0.5);
    note_likeness(note(q, CASE_KEPT, "same lines in another order and stream"), &first, &chased, 0,
                  0);
    note_likeness(note(q, CASE_KEPT, "same lines with another window base"), &first, &shifted, 0,
                  2 * (size_t)SHIFT_LINES);
}

static void draw_map(struct inquiry *q, const struct line_map *map, double ratio)
{
    for (size_t line = 0; line < DRAWN_LINES && !map->unknown; line++) {
        struct evidence *evidence = note(q, DRAWN, "map");
        evidence->share = map->kept[line];
        evidence->hit_ratio = ratio;
        evidence->offset_bytes = (double)(line * q->lab->site.line_bytes);
    }
}

static void runs(struct inquiry *q)
{
    struct region region = lay_map(q);
    for (int quarters = 1; quarters <= 3; quarters++) {
        struct line_map map = map_at(q, region, quarters / 4.0);
        draw_map(q, &map, quarters / 4.0);
        for (size_t lines = 2; lines <= 64 && quarters == 2; lines *= 2) {
            uint64_t bytes = lines * q->lab->site.line_bytes;
            note_bytes(note_likeness(
                           note(q, CASE_KEPT, "halves of %s alike", units_size((double)bytes).text),
                           &map, &map, lines / 2, 0),
                       bytes);
        }
    }
}

static void staircase(struct inquiry *q)
{
    control_pinning(q);
    for (int stair = 0; stair <= STAIRS; stair++) {
        double ratio = (double)stair / STAIRS;
        struct action read =
            lab_touch(q->hot, lab_window(STREAM_A, q->hot, ACCESS_PERSISTING, ratio));
        note_outcome(q, CASE_KEPT, "staircase",
                     lab_run(q->lab, ACTIONS(read, evict(q)), LAB_MAX_HOPS))
            ->hit_ratio = ratio;
    }
}

static void outgrown(struct inquiry *q)
{
    struct rig *rig = q->lab->rig;
    struct region region = lab_lay(
        q->lab, units_least(q->set_aside_bytes * 3 / 2, device_window_bytes(&rig->device->info)));
    struct point_spec spec = {MODE_cg, .evict = {lab_evict_bytes(rig), .mode = MODE_plain},
                              lab_window(0, region, ACCESS_PERSISTING, 1).window};
    note_outcome(q, CASE_KEPT, "ratio 1: more is pinned than fits", lab_chase(q->lab, &spec))
        ->hit_ratio = 1;
    spec.window.hit_ratio = 0.7 * (double)q->set_aside_bytes / (double)region.bytes;
    note_outcome(q, CASE_KEPT, "a ratio whose share fits", lab_chase(q->lab, &spec))->hit_ratio =
        spec.window.hit_ratio;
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
