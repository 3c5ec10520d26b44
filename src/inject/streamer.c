#include "streamer.h"

#include "base/macros.h"
#include "experiments/profile/step.h"
#include "watch/graph_copies.h"
#include "watch/graph_facts.h"
#include "watch/marks.h"

enum { COUNTED_KERNELS = 1024 };

void streamer_make_rules(struct stream_rules *rules, const struct picture *picture,
                         const struct tune_space *space, const struct tune_choice *choice)
{
    static uint64_t starts[COUNT_OF(space->streams)];
    tune_window_starts(space, choice, starts);
    /* A window of exactly the largest size is accepted and then ignored. */
    const uint64_t most_bytes = picture->info.max_window_bytes - 4 * KIB;
    rules->anchor = picture->anchor;
    rules->count = rules->key = 0;
    for (size_t i = 0; i < space->stream_count && rules->count < TUNE_MAX_STREAMS; i++) {
        const struct picture_launch *launch = &picture->launches[space->streams[i].place.launch];
        const struct picture_use *use = &picture->uses[space->streams[i].place.use];
        if (!tune_streams(choice, &space->streams[i]) || use->word < 0)
            continue;
        uint64_t skipped = starts[i];
        struct stream_rule *rule = &rules->list[rules->count++];
        *rule =
            (struct stream_rule){launch->graph,
                                 (uint32_t)(step_hash_text(picture->names + launch->name) >> 32),
                                 0,
                                 (uint32_t)use->word,
                                 use->word_offset + (int64_t)skipped,
                                 min_u64(use->bytes - skipped, most_bytes)};
        for (const struct picture_launch *earlier = picture->launches; earlier < launch; earlier++)
            rule->occurrence += earlier->name == launch->name && earlier->graph == launch->graph;
        rules->key = step_mix(rules->key + space->streams[i].place.use + use->address + skipped);
    }
}

/* How often each kernel has run. A step with too many kinds miscounts some, and only gains less. */
struct kernel_counts {
    uint64_t step;
    struct kernel_count {
        uint64_t step;
        uint32_t kernel, count;
    } slots[COUNTED_KERNELS];
};

static const struct stream_rule *next_rule(const struct stream_rules *rules,
                                           struct kernel_counts *counts, uint32_t graph,
                                           uint32_t kernel)
{
    struct kernel_count *slot = &counts->slots[kernel % COUNTED_KERNELS];
    for (uint32_t i = 1; i < 8 && slot->step == counts->step && slot->kernel != kernel; i++)
        slot = &counts->slots[(kernel + i) % COUNTED_KERNELS];
    if (slot->step != counts->step || slot->kernel != kernel)
        *slot = (struct kernel_count){counts->step, kernel, 0};
    uint32_t occurrence = slot->count++;
    for (const struct stream_rule *rule = rules->list; rule < rules->list + rules->count; rule++)
        if (rule->kernel == kernel && rule->occurrence == occurrence && rule->graph == graph)
            return rule;
    return NULL;
}

/* A window only names addresses, so one that is wrong does no harm. */
static CUlaunchAttributeValue window_of(const struct stream_rule *rule, const struct launched *work)
{
    uint64_t address = rule->word < work->word_count ? work->words[rule->word] : 0;
    return (CUlaunchAttributeValue){
        .accessPolicyWindow = {(void *)(uintptr_t)(address + (uint64_t)rule->offset),
                               address ? rule->bytes : 0, 1, CU_ACCESS_PROPERTY_STREAMING,
                               CU_ACCESS_PROPERTY_STREAMING}};
}

struct graph_rules {
    const struct stream_rules *rules;
    uint32_t graph;
};

static void add_windows(void *user, CUgraph graph)
{
    static struct kernel_counts counts;
    static struct launched work;
    const struct graph_rules *own = user;
    size_t count = 0;
    const CUgraphNode *nodes = graph_facts_list_nodes(graph, &count);
    counts.step++;
    for (const CUgraphNode *node = nodes; node < nodes + count; node++) {
        work.name = NULL, work.word_count = 0;
        arguments_add_node(*node, &work);
        const struct stream_rule *rule =
            work.name ? next_rule(own->rules, &counts, own->graph,
                                  (uint32_t)(step_hash_text(work.name) >> 32))
                      : NULL;
        if (!rule)
            continue;
        const CUlaunchAttributeValue window = window_of(rule, &work);
        cuda_driver()->cuGraphKernelNodeSetAttribute(
            *node, CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, &window);
    }
}

/* An update of an executable ignores windows, so a variant has to run in its place. */
static bool stream_in_graph(const struct stream_rules *rules, uint32_t graph,
                            struct program_launch *launch)
{
    bool has_rule = false;
    for (size_t i = 0; i < rules->count; i++)
        has_rule |= rules->list[i].graph == graph;
    if (has_rule)
        launch->substitute = graph_copies_variant(launch->graph, rules->key, add_windows,
                                                  &(struct graph_rules){rules, graph});
    return launch->substitute != NULL;
}

static bool set_window(CUstream stream, CUlaunchAttributeValue window)
{
    return cuda_driver()->cuStreamSetAttribute(stream, CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW,
                                               &window) == CUDA_SUCCESS;
}

bool streamer_before_launch(const struct stream_rules *rules, bool is_on,
                            const struct allocations *allocations, struct program_launch *launch)
{
    static struct kernel_counts counts = {.step = 1};
    static struct launched work;
    static uint32_t previous;
    if (launch->waits_for_host && !launch->graph)
        return false;
    struct launch_mark mark = marks_of_launch(allocations, launch, &rules->anchor, NULL, &previous);
    counts.step += anchor_matches(&rules->anchor, mark);
    if (launch->graph)
        return is_on && stream_in_graph(rules, mark.kernel, launch);
    const struct stream_rule *rule =
        launch->call.kernel ? next_rule(rules, &counts, 0, mark.kernel) : NULL;
    if (!rule || !is_on)
        return false;
    arguments_describe(launch, &work);
    return set_window(launch->stream, window_of(rule, &work));
}

void streamer_after_launch(const struct program_launch *launch)
{
    if (!launch->graph)
        set_window(launch->stream, (CUlaunchAttributeValue){0});
}
