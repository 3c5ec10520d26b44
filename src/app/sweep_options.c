#include "sweep_options.h"

#include "device/memory_kinds.h"
#include "select_device.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const struct cli_option *const window_options[] = {WINDOW_OPTIONS, NULL};

static bool check_cpu_options(const struct cli_args *args)
{
    static const struct cli_option *const gpu_only[] = {
        &option_sm, &option_carveout, &option_evict, &option_evict_mode, WINDOW_OPTIONS, NULL};
    const struct cli_option *given = options_first_given(args, gpu_only);
    return !given ||
           failure(STATUS_USAGE, "--%s needs a GPU, and the device is the CPU; leave it out",
                   given->name);
}

static bool read_modes(const struct cli_args *args, bool is_cpu, struct series *series)
{
    bool is_plain = is_cpu || !memory_infos[series->memory.kind].holds_pointers;
    series->mode_count = cli_choices(args, &option_mode, series->modes);
    for (size_t i = 0; i < series->mode_count && is_plain; i++)
        if (series->modes[i] != MODE_plain)
            return failure(STATUS_USAGE, "%s%s has no mode %s; its one mode is plain",
                           is_cpu ? "the CPU" : memory_name(series->memory).text,
                           is_cpu ? "" : " memory", mode_infos[series->modes[i]].name);
    if (series->mode_count == 0) {
        series->modes[series->mode_count++] = is_plain ? MODE_plain : MODE_ca;
        if (!is_plain)
            series->modes[series->mode_count++] = MODE_cg;
    }
    return true;
}

static bool read_conditions(const struct cli_args *args, struct series *series)
{
    const struct cli_option *window = options_first_given(args, window_options);
    bool evicts = cli_given(args, &option_evict);
    if (!evicts && cli_given(args, &option_evict_mode))
        return failure(STATUS_USAGE, "--evict-mode has nothing to load; add --evict SIZE");
    enum memory_kind kind = series->memory.kind;
    if ((kind == MEMORY_SHARED || kind == MEMORY_CLUSTER) && cli_given(args, &option_carveout))
        return failure(STATUS_USAGE,
                       "--carveout does not apply to %s memory, which takes the largest; leave one "
                       "of them out",
                       memory_name(series->memory).text);
    /* A peer's memory is cached in the peer's L2, which nothing here reaches. */
    if ((window || evicts) && (!memory_infos[kind].holds_pointers || kind == MEMORY_PEER))
        return failure(STATUS_USAGE, "--%s does not apply to %s memory; leave one of them out",
                       window ? window->name : option_evict.name, memory_name(series->memory).text);
    uint64_t window_bytes =
        cli_given(args, &option_window) ? (uint64_t)cli_number(args, &option_window) : UINT64_MAX;
    series->spec = (struct point_spec){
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

bool series_read_sizes(const struct cli_args *args, int steps, uint64_t stride_bytes,
                       struct size_list *sizes)
{
    struct size_range ranges[CLI_MAX_RANGES];
    size_t count = cli_sizes(args, &option_ws, ranges);
    for (size_t i = 0; i < count; i++)
        if (!size_list_add_range(sizes, ranges[i], steps, stride_bytes))
            return false;
    return true;
}

static bool read_chain(const struct cli_args *args, uint64_t line_bytes, struct series *series)
{
    uint64_t own_line_bytes = memory_infos[series->memory.kind].line_bytes;
    series->stride_bytes = cli_given(args, &option_stride)
                               ? (uint64_t)cli_number(args, &option_stride)
                           : own_line_bytes ? own_line_bytes
                                            : line_bytes;
    if (series->stride_bytes % 8 != 0)
        return failure(STATUS_USAGE,
                       "--stride %" PRIu64 " would misalign the pointers; give a "
                       "multiple of 8",
                       series->stride_bytes);
    return series_read_sizes(args, (int)cli_number(args, &option_steps), series->stride_bytes,
                             &series->sizes);
}

static bool read_memories(const struct cli_args *args, bool is_cpu, struct memory *memories,
                          size_t *count)
{
    const char *text = cli_text(args, &option_memory);
    text = text ? text : memory_infos[is_cpu ? MEMORY_HOST : MEMORY_DEVICE].name;
    do {
        text += strspn(text, " ");
        size_t length = strcspn(text, ",");
        struct memory memory;
        if (!memory_parse(text, length, &memory))
            return false;
        if (is_cpu && memory.kind != MEMORY_HOST)
            return failure(STATUS_USAGE, "the CPU has no %s memory; its one memory is host",
                           memory_name(memory).text);
        size_t at = 0;
        while (at < *count &&
               (memories[at].kind != memory.kind || memories[at].peer != memory.peer))
            at++;
        if (at == SERIES_MAX)
            return failure(STATUS_USAGE, "--memory lists more than %d; split the run", SERIES_MAX);
        memories[at] = memory;
        *count += at == *count;
        text += length;
    } while (*text++);
    return true;
}

bool series_read(const struct cli_args *args, bool is_cpu, uint64_t line_bytes,
                 struct series_list *list)
{
    struct memory memories[SERIES_MAX];
    size_t count = 0;
    *list = (struct series_list){0};
    if ((is_cpu && !check_cpu_options(args)) || !read_memories(args, is_cpu, memories, &count))
        return false;
    list->series = alloc_array(count, sizeof *list->series);
    while (list->series && list->count < count) {
        struct series *series = &list->series[list->count];
        series->memory = memories[list->count++];
        if (!read_modes(args, is_cpu, series) || !read_conditions(args, series) ||
            !read_chain(args, line_bytes, series))
            return false;
    }
    return list->series != NULL;
}

bool series_check(const struct cli_args *args)
{
    struct device_info info = {.line_bytes = GPU_LINE_BYTES};
    if (targets_are_cpu(args))
        cpu_describe(&info);
    struct series_list list;
    bool ok = series_read(args, info.is_cpu, info.line_bytes, &list);
    series_close(&list);
    return ok;
}
