/* l2chase handoff: its options. */
#include "handoff.h"

#include "app/select_device.h"
#include "device/memory_kinds.h"

static const enum memory_kind memories[] = {MEMORY_DEVICE, MEMORY_CLUSTER};

static const char *memory_choice(size_t index)
{
    return index < COUNT_OF(memories) ? memory_infos[memories[index]].name : NULL;
}

static const struct cli_option option_place = {.name = "memory",
                                               .type = CLI_CHOICES,
                                               .value_name = "MEMORIES",
                                               .help = "where the word lies",
                                               .preset = "device",
                                               .choice = memory_choice};

static const struct cli_option option_ordering = {.name = "mode",
                                                  .type = CLI_CHOICES,
                                                  .value_name = "MODES",
                                                  .help = "how the word is stored and loaded",
                                                  .preset = "relaxed",
                                                  .choice = handoff_mode_name};

static bool run_handoff(const struct cli_args *args, struct result *result)
{
    struct handoff_request request = {.precision_pct = cli_number(args, &option_precision)};
    struct settings settings = {.own = &request};
    request.mode_count = cli_choices(args, &option_ordering, request.modes);
    request.memory_count = cli_choices(args, &option_place, request.memories);
    for (size_t i = 0; i < request.memory_count; i++)
        request.memories[i] = (int)memories[request.memories[i]];
    settings_read_device(args, &settings);
    return measure_devices(command_find(result->kind), &settings, result);
}

static const struct cli_option *const options[] = {
    &option_place, &option_ordering, &option_precision, &option_device, &option_seed, NULL};

const struct command command_handoff = {
    .name = "handoff",
    .summary = "measure the time from one SM's store to another's load, for every pair",
    .details = "Two SMs pass a word back and forth: one stores, and the other polls until it sees "
               "that. The time is for one way, which is also how long a store takes to be seen. "
               "Pairs that are fast together form groups. With --memory cluster the word goes "
               "into the partner's shared memory, and the groups are the SMs that can share a "
               "cluster.",
    .examples = "l2chase handoff --plot handoff.svg\n"
                "l2chase handoff --memory device,cluster --mode relaxed,release-acquire",
    .options = options,
    .shown = "memory,mode,sm,peer_sm,latency_cycles,latency_ns,ci95_pct,status",
    .summary_place = SUMMARY_FOR_ROWS,
    .plot = {.script = "handoff.gp"},
    .run = run_handoff,
    .measure = handoff_measure,
    .needs = GPU_ABILITIES,
};
