/* What L1 keeps and costs: the topics fences and bypass. */
#include "topics.h"

enum { L1_LINES = 64 };

static const char *const fence_names[] = {[FENCE_BLOCK] = "__threadfence_block",
                                          [FENCE_DEVICE] = "__threadfence",
                                          [FENCE_SYSTEM] = "__threadfence_system"};

void l1_trial(struct question_run *q, enum role role, const char *label,
              const struct action *actions, struct chase_step probe)
{
    residency_lay(q->trials, L1_LINES * q->trials->placed.line_bytes);
    probe.mode = MODE_ca;
    probe.trace_hops = L1_LINES;
    struct residency outcome = residency_run_probe(q->trials, actions, probe);
    question_note_outcome(q, role, label, outcome)->share = outcome.l1_share;
}

void control_l1(struct question_run *q)
{
    l1_trial(q, CONTROL_KEPT, "loaded by this kernel", NO_ACTIONS,
             (struct chase_step){.warm_hops = L1_LINES});
    l1_trial(q, CONTROL_GONE, "never loaded", NO_ACTIONS, (struct chase_step){0});
}

static void l1_after_fences(struct question_run *q)
{
    control_l1(q);
    for (enum fence fence = FENCE_BLOCK; fence <= FENCE_SYSTEM; fence++)
        l1_trial(q, CASE_GONE, fence_names[fence], NO_ACTIONS,
                 (struct chase_step){.warm_hops = L1_LINES, .fence = fence});
}

static void fence_costs(struct question_run *q)
{
    for (enum fence fence = FENCE_BLOCK; fence <= FENCE_SYSTEM; fence++) {
        struct chase_step probe = {
            .mode = MODE_cg, .batches = 16, .batch_hops = 32, .fence = fence};
        struct residency outcome = residency_run_probe(q->trials, NO_ACTIONS, probe);
        struct evidence *evidence =
            question_note_outcome(q, CASE_KEPT, fence_names[fence], outcome);
        evidence->value = outcome.fence_cycles;
        evidence->unit = "cycles";
    }
}

const struct question fences_questions[] = {
    {"l1",
     "Which fences empty L1?",
     l1_after_fences,
     rule_list,
     {"none"},
     .works_without_persistence = true},
    {"cost", "What do they cost on an idle GPU, with no writes to wait for?", fence_costs,
     rule_ranking, .works_without_persistence = true},
    {0},
};

static void ca_against_cg(struct question_run *q)
{
    question_note_point(q, CASE_KEPT, "ca: through L1", MODE_ca);
    question_note_point(q, CASE_KEPT, "cg: past L1", MODE_cg);
}

static void bypass_to_l2(struct question_run *q)
{
    uint64_t past_l1_bytes = 2 * q->trials->context->device->info.near_cache_bytes;
    if (past_l1_bytes > context_l2_bytes(q->trials->context) / 3) {
        question_note(q, CASE_KEPT, "no set is well past L1 and well within L2");
        return;
    }
    residency_lay(q->trials, q->hot.bytes > past_l1_bytes ? q->hot.bytes : past_l1_bytes);
    ca_against_cg(q);
}

static void bypass_to_dram(struct question_run *q)
{
    residency_lay(q->trials, question_largest_bytes(q->trials->context));
    ca_against_cg(q);
}

/* Compares a proper chain with the common mistake, a shuffled array of indices. The size is twice
 * L1's, at which a proper chain shows no difference between ca and cg. */
static void shuffled_indices(struct question_run *q)
{
    struct placed_chain *placed = &q->trials->placed;
    uint64_t bytes = 2 * q->trials->context->device->info.near_cache_bytes;
    residency_lay(q->trials, bytes);
    question_note_point(q, CASE_KEPT, "one cycle of pointers with ca", MODE_ca);
    question_note_point(q, ASIDE, "one cycle of pointers with cg", MODE_cg);
    placed_chain_reshape(placed, sizeof(uint32_t), PATTERN_RANDOM);
    placed->place.as_indices = true;
    if (placed_chain_resize(placed, bytes) &&
        chain_from_shuffle(&placed->chain, placed->chain.slots)) {
        question_note_point(q, CASE_KEPT, "shuffled indices with ca", MODE_index_ca);
        question_note_point(q, ASIDE, "shuffled indices with cg", MODE_index_cg);
        question_note(q, ASIDE, "indices that the chase ever visits")->share =
            (double)placed->chain.nodes / (double)placed->chain.slots;
    }
    placed_chain_reshape(placed, placed->line_bytes, PATTERN_RANDOM);
    placed->place.as_indices = false;
}

const struct question bypass_questions[] = {
    {"l2",
     "Is one thread's load that misses L1 and hits L2 cheaper with L1 bypassed?",
     bypass_to_l2,
     rule_latency,
     {"yes", "no: dearer", "no: the same"},
     .works_without_persistence = true},
    {"dram",
     "Is one that goes to DRAM?",
     bypass_to_dram,
     rule_latency,
     {"yes", "no: dearer", "no: the same"},
     .works_without_persistence = true},
    {"shuffle",
     "What would a shuffled array of 4-byte indices, twice the size of L1, have reported?",
     shuffled_indices,
     rule_latency,
     {"too low a latency", "too high a latency", "the same"},
     .works_without_persistence = true},
    {0},
};
