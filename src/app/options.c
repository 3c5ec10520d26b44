#include "options.h"

#include "base/error.h"
#include "device/memory_kinds.h"

static const char *mode_choice(size_t index)
{
    return index < MODE_CHOICES_END ? mode_infos[index].name : NULL;
}

static const char *load_choice(size_t index)
{
    return index < MODE_LOADS_END ? mode_infos[index].name : NULL;
}

static const char *memory_choice(size_t index)
{
    return index < MEMORY_KINDS ? memory_infos[index].name : NULL;
}

static const char *device_choice(size_t index)
{
    static const char *const names[] = {"cpu", "auto", "all"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

static const char *hit_choice(size_t index)
{
    static const char *const names[] = {[ACCESS_NORMAL] = "normal",
                                        [ACCESS_STREAMING] = "streaming",
                                        [ACCESS_PERSISTING] = "persisting"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

static const char *miss_choice(size_t index)
{
    return index < ACCESS_PERSISTING ? hit_choice(index) : NULL;
}

static const char *attach_choice(size_t index)
{
    static const char *const names[] = {
        [ATTACH_STREAM] = "stream", [ATTACH_LAUNCH] = "launch", [ATTACH_GRAPH] = "graph"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

const struct cli_option option_device = {
    "device",
    'd',
    CLI_TEXT,
    "DEVICE",
    "a GPU's number or UUID, or a word (auto takes the CPU only where there is no GPU)",
    "0",
    .choice = device_choice};
const struct cli_option option_sm = {"sm",
                                     0,
                                     CLI_INTEGER,
                                     "ID",
                                     "the SM that measures; the lowest if not given",
                                     .max = DEVICE_MAX_SMS - 1};
const struct cli_option option_seed = {
    "seed", 0, CLI_INTEGER, "N", "seed of the chain and its addresses", "1", .max = UINT32_MAX};
const struct cli_option option_ws = {
    "ws", 0, CLI_SIZES, "SIZES", .help = "working-set sizes and ranges, such as 16K,4M,32M:64M"};
const struct cli_option option_steps = {
    "steps", 0, CLI_INTEGER, "N", "sizes per doubling of a range", "8", .min = 1, .max = 1024};
const struct cli_option option_mode = {"mode",
                                       0,
                                       CLI_CHOICES,
                                       "MODES",
                                       "how to load; ca and cg are the -dlcm builds",
                                       .choice = mode_choice};
const struct cli_option option_copy = {"copy",
                                       0,
                                       CLI_SIZE,
                                       "SIZE",
                                       "the length of each copy in mode bulk, a multiple of 16",
                                       "16",
                                       .min = COPY_GRAIN_BYTES,
                                       .max = COPY_MAX_BYTES};
const struct cli_option option_memory = {"memory",
                                         0,
                                         CLI_TEXT,
                                         "MEMORIES",
                                         "where the chain lies, as a list; device if not given",
                                         .choice = memory_choice};
const struct cli_option option_stride = {
    "stride",
    0,
    CLI_SIZE,
    "SIZE",
    "bytes between nodes, a multiple of 8; one line, or those of a copy, if not given",
    .min = 8};
const struct cli_option option_pattern = {"pattern",
                                          0,
                                          CLI_CHOICE,
                                          "ORDER",
                                          "the order of the nodes",
                                          "random",
                                          .choice = chain_pattern_name};
const struct cli_option option_carveout = {
    "carveout", 0,         CLI_INTEGER, "PERCENT", "the share of L1 to give to shared memory",
    "0",        .max = 100};
const struct cli_option option_precision = {"precision",
                                            0,
                                            CLI_REAL,
                                            "PERCENT",
                                            "sample until the 95% interval is within this",
                                            "1",
                                            .min = 0.001,
                                            .max = 100};
const struct cli_option option_exact = {"exact", 0, CLI_FLAG,
                                        .help = "the slow textbook method: one thread, whole laps"};
const struct cli_option option_evict = {
    "evict",
    0,
    CLI_SIZE,
    "SIZE",
    "stream this much other memory between visits, and time first visits",
    .min = 1024};
const struct cli_option option_evict_mode = {
    "evict-mode",         0, CLI_CHOICE, "MODE", "how that memory is loaded", "plain",
    .choice = load_choice};
const struct cli_option option_persist = {
    "persist", 0, CLI_FLAG,
    .help = "put an L2 persistence window over the chain; the next six options imply it"};
const struct cli_option option_window = {
    "window", 0, CLI_SIZE, "SIZE", "the window's length; the whole chain if not given", .min = 1};
const struct cli_option option_hit_ratio = {
    "hit-ratio", 0,       CLI_REAL, "RATIO", "the share of the window that gets --hit-prop",
    "1",         .max = 1};
const struct cli_option option_set_aside = {
    "set-aside", 0, CLI_SIZE, "SIZE",
    .help = "the L2 to reserve for persisting lines; the most if not given"};
const struct cli_option option_hit_prop = {
    "hit-prop",          0, CLI_CHOICE, "PROPERTY", "what that share gets", "persisting",
    .choice = hit_choice};
const struct cli_option option_miss_prop = {
    "miss-prop",          0,           CLI_CHOICE,           "PROPERTY",
    "what the rest gets", "streaming", .choice = miss_choice};
const struct cli_option option_attach = {
    "attach", 0, CLI_CHOICE, "HOW", "what carries the window", "stream", .choice = attach_choice};

const struct cli_option *options_first_given(const struct cli_args *args,
                                             const struct cli_option *const *options)
{
    while (*options && !cli_given(args, *options))
        options++;
    return *options;
}
