#include "settings.h"

#include "base/alloc.h"
#include "base/error.h"
#include "device/memory_kinds.h"
#include "options.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

void settings_read_device(const struct cli_args *args, struct settings *settings)
{
    settings->device = cli_text(args, &option_device);
    settings->sm = cli_given(args, &option_sm) ? (int)cli_number(args, &option_sm) : -1;
    settings->seed = (uint64_t)cli_number(args, &option_seed);
    enum device_kind kind = strcasecmp(settings->device, "cpu") == 0 ? DEVICE_CPU : DEVICE_GPU;
    settings->backend =
        strcasecmp(settings->device, "auto") == 0 ? backend_found() : backend_of_kind(kind);
}

static const struct cli_option *const window_options[] = {WINDOW_OPTIONS, NULL};

static bool check_cpu_options(const struct cli_args *args)
{
    static const struct cli_option *const gpu_only[] = {&option_carveout, &option_evict,
                                                        &option_evict_mode, WINDOW_OPTIONS, NULL};
    const struct cli_option *given = options_first_given(args, gpu_only);
    return !given ||
           failure(STATUS_USAGE, "--%s needs a GPU, and the device is the CPU; leave it out",
                   given->name);
}

static bool read_modes(const struct cli_args *args, unsigned abilities, struct sweep_config *config)
{
    int modes[CLI_MAX_CHOICES];
    config->mode_count = cli_choices(args, &option_mode, modes);
    for (size_t i = 0; i < config->mode_count; i++) {
        config->modes[i] = (enum mode)modes[i];
        if (modes[i] != MODE_plain && !sweep_config_has_modes(config, abilities))
            return failure(STATUS_USAGE, "%s has no mode %s; its one mode is plain",
                           abilities & CAN_CHOOSE_LOADS
                               ? phrase_of("%s memory", memory_name(config->memory).text).text
                               : "the CPU",
                           mode_infos[modes[i]].name);
    }
    return true;
}

static bool read_conditions(const struct cli_args *args, struct sweep_config *config)
{
    const struct cli_option *window = options_first_given(args, window_options);
    bool evicts = cli_given(args, &option_evict);
    if (!evicts && cli_given(args, &option_evict_mode))
        return failure(STATUS_USAGE, "--evict-mode has nothing to load; add --evict SIZE");
    enum memory_kind kind = config->memory.kind;
    if ((kind == MEMORY_SHARED || kind == MEMORY_CLUSTER) && cli_given(args, &option_carveout))
        return failure(STATUS_USAGE,
                       "--carveout does not apply to %s memory, which takes the largest; leave one "
                       "of them out",
                       memory_name(config->memory).text);
    /* A peer's memory is cached in the peer's L2, which nothing here reaches. */
    if ((window || evicts) && (!memory_infos[kind].holds_pointers || kind == MEMORY_PEER))
        return failure(STATUS_USAGE, "--%s does not apply to %s memory; leave one of them out",
                       window ? window->name : option_evict.name, memory_name(config->memory).text);
    uint64_t window_bytes =
        cli_given(args, &option_window) ? (uint64_t)cli_number(args, &option_window) : UINT64_MAX;
    if (cli_given(args, &option_set_aside))
        config->set_aside_bytes = (uint64_t)cli_number(args, &option_set_aside);
    config->spec = (struct point_spec){
        .carveout_pct = (int)cli_number(args, &option_carveout),
        .exact = cli_given(args, &option_exact),
        .precision_pct = cli_number(args, &option_precision),
        .evict = {evicts ? (uint64_t)cli_number(args, &option_evict) / 16 * 16 : 0,
                  .mode = (enum mode)cli_choice(args, &option_evict_mode)},
        .window = {{.bytes = window ? window_bytes : 0},
                   cli_number(args, &option_hit_ratio),
                   (enum access_property)cli_choice(args, &option_hit_prop),
                   (enum access_property)cli_choice(args, &option_miss_prop),
                   (enum attach)cli_choice(args, &option_attach)},
    };
    return true;
}

bool settings_read_sizes(const struct cli_args *args, int steps, uint64_t stride_bytes,
                         struct size_list *sizes)
{
    struct size_range ranges[CLI_MAX_RANGES];
    size_t count = cli_sizes(args, &option_ws, ranges);
    for (size_t i = 0; i < count; i++)
        if (!size_list_add_range(sizes, ranges[i], steps, stride_bytes))
            return error_enclose("--ws ", "%s", "");
    return true;
}

/* Each copy gets whole lines to itself. */
static bool read_copy(const struct cli_args *args, struct sweep_config *config)
{
    if (!cli_given(args, &option_copy))
        return true;
    uint64_t line_bytes = config->stride_bytes;
    config->copy_bytes = (uint64_t)cli_number(args, &option_copy);
    config->stride_bytes = (config->copy_bytes + line_bytes - 1) / line_bytes * line_bytes;
    if (!sweep_config_uses(config, MODE_bulk))
        return failure(STATUS_USAGE, "--copy sets the length of a bulk copy; add --mode bulk");
    if (config->copy_bytes % COPY_GRAIN_BYTES != 0)
        return failure(STATUS_USAGE,
                       "--copy %" PRIu64 " is no length for a bulk copy; give a multiple of %d",
                       config->copy_bytes, COPY_GRAIN_BYTES);
    return config->copy_bytes <= line_bytes || config->mode_count == 1 ||
           failure(STATUS_USAGE,
                   "with --copy %s, other modes would read one line of each node and stay in "
                   "caches that bulk has left; measure them in a run of their own",
                   units_size((double)config->copy_bytes).text);
}

static bool check_stride(const struct sweep_config *config)
{
    for (size_t i = 0; i < config->mode_count; i++) {
        const struct mode_info *mode = &mode_infos[config->modes[i]];
        if (mode->traits & COPIES && config->stride_bytes % COPY_GRAIN_BYTES != 0)
            return failure(STATUS_USAGE,
                           "--stride %" PRIu64 " would misalign the copies of mode %s; give a "
                           "multiple of %d",
                           config->stride_bytes, mode->name, COPY_GRAIN_BYTES);
    }
    if (sweep_config_uses(config, MODE_bulk) && config->stride_bytes < config->copy_bytes)
        return failure(STATUS_USAGE,
                       "--stride %s would make copies of %s overlap; give at least that, or leave "
                       "--stride out",
                       units_size((double)config->stride_bytes).text,
                       units_size((double)config->copy_bytes).text);
    return config->stride_bytes % 8 == 0 ||
           failure(STATUS_USAGE,
                   "--stride %" PRIu64 " would misalign the pointers; give a multiple of 8",
                   config->stride_bytes);
}

static bool read_chain(const struct cli_args *args, struct sweep_config *config)
{
    config->steps = (int)cli_number(args, &option_steps);
    config->pattern = (enum pattern)cli_choice(args, &option_pattern);
    if (cli_given(args, &option_stride))
        config->stride_bytes = (uint64_t)cli_number(args, &option_stride);
    return check_stride(config) &&
           settings_read_sizes(args, config->steps, config->stride_bytes, &config->sizes);
}

/* Reads `length` characters of a --memory list. */
static bool read_memory(const char *text, size_t length, struct memory *memory)
{
    int kind = cli_find_choice(option_memory.choice, phrase_of("%.*s", (int)length, text).text);
    *memory = (struct memory){.kind = (enum memory_kind)kind};
    if (kind >= 0 && kind != MEMORY_PEER)
        return true;
    const size_t prefix = strlen("peer:");
    if (length > prefix && length <= prefix + 4 && !strncasecmp(text, "peer:", prefix) &&
        strspn(text + prefix, "0123456789") == length - prefix) {
        *memory = (struct memory){MEMORY_PEER, (int)strtol(text + prefix, NULL, 10)};
        return true;
    }
    return failure(STATUS_USAGE, "unknown --memory '%.*s'; choose from %s", (int)length, text,
                   cli_join_choices(option_memory.choice, ", ").text);
}

bool settings_read_memories(const char *text, unsigned abilities, struct memory *memories,
                            size_t *count)
{
    do {
        text += strspn(text, " ");
        size_t length = strcspn(text, ",");
        struct memory memory;
        if (!read_memory(text, length, &memory))
            return false;
        if (!(abilities & CAN_CHOOSE_LOADS) && memory.kind != MEMORY_HOST)
            return failure(STATUS_USAGE, "the CPU has no %s memory; its one memory is host",
                           memory_name(memory).text);
        size_t at = 0;
        while (at < *count &&
               (memories[at].kind != memory.kind || memories[at].peer != memory.peer))
            at++;
        if (at == MOST_MEMORIES)
            return failure(STATUS_USAGE, "--memory lists more than %d; split the run",
                           MOST_MEMORIES);
        memories[at] = memory;
        *count += at == *count;
        text += length;
    } while (*text++);
    return true;
}

bool settings_read_sweeps(const struct cli_args *args, struct settings *settings)
{
    unsigned abilities = settings->backend->abilities;
    const char *list = cli_text(args, &option_memory);
    struct memory memories[MOST_MEMORIES];
    size_t count = list ? 0 : 1;
    if ((!(abilities & CAN_RUN_KERNELS) && !check_cpu_options(args)) ||
        (list && !settings_read_memories(list, abilities, memories, &count)))
        return false;
    settings->sweeps = alloc_array(count, sizeof *settings->sweeps);
    for (; settings->sweeps && settings->sweep_count < count; settings->sweep_count++) {
        struct sweep_config *config = &settings->sweeps[settings->sweep_count];
        sweep_config_init(config, abilities, settings->backend->line_bytes(),
                          list ? &memories[settings->sweep_count] : NULL);
        if (!read_modes(args, abilities, config) || !read_conditions(args, config) ||
            !read_copy(args, config) || !read_chain(args, config))
            return false;
    }
    return settings->sweeps != NULL;
}
