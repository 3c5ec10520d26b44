#include "marks.h"

#include "experiments/profile/step.h"
#include "graph_facts.h"
#include "kernels.h"

static uint32_t data_of(const struct allocations *allocations, const struct program_launch *launch,
                        uint32_t kernel, struct anchor_log *log)
{
    static struct launched work;
    uint64_t sum = 0;
    arguments_describe(launch, &work);
    for (const uint64_t *word = work.words; word < work.words + work.word_count; word++) {
        const struct allocation *allocation = allocations_find(allocations, *word);
        if (!allocation)
            continue;
        sum += step_mix(step_mix(allocation->number) + *word - allocation->from);
        if (log)
            anchor_log_note_address(log, kernel, *word);
    }
    return (uint32_t)(sum >> 32);
}

struct launch_mark marks_of_launch(const struct allocations *allocations,
                                   const struct program_launch *launch, const struct anchor *anchor,
                                   struct anchor_log *log, uint32_t *previous)
{
    struct launch_mark mark = {.grid = (uint32_t)launch->token, .previous = *previous};
    if (launch->graph)
        mark.kernel = graph_facts_of(launch->graph).name_hash;
    else if (launch->call.kernel)
        mark.kernel = kernels_describe(launch->call.kernel)->name_hash;
    bool needs_data = log || (anchor->kind == BY_DATA && anchor->mark.kernel == mark.kernel);
    if (needs_data && launch->call.kernel && !launch->is_past)
        mark.data = data_of(allocations, launch, mark.kernel, log);
    *previous = *previous << 4 ^ mark.kernel;
    return mark;
}
