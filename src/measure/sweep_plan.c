#include "sweep_plan.h"

#include "base/error.h"
#include "base/host.h"
#include "base/text.h"
#include "device/memory_kinds.h"

void sweep_config_init(struct sweep_config *config, unsigned abilities, uint64_t line_bytes,
                       const struct memory *memory)
{
    const struct memory own = {.kind = abilities & CAN_CHOOSE_LOADS ? MEMORY_DEVICE : MEMORY_HOST};
    memory = memory ? memory : &own;
    uint64_t own_line_bytes = memory_infos[memory->kind].line_bytes;
    *config = (struct sweep_config){
        *memory,
        .stride_bytes = own_line_bytes ? own_line_bytes : line_bytes,
        .copy_bytes = COPY_GRAIN_BYTES,
        .steps = 8,
        .spec = {.precision_pct = 1, .evict.mode = MODE_plain},
        .set_aside_bytes = UINT64_MAX,
    };
}

bool sweep_config_has_modes(const struct sweep_config *config, unsigned abilities)
{
    return abilities & CAN_CHOOSE_LOADS && memory_infos[config->memory.kind].holds_pointers;
}

bool sweep_config_uses(const struct sweep_config *config, enum mode mode)
{
    bool found = false;
    for (size_t i = 0; i < config->mode_count; i++)
        found |= config->modes[i] == mode;
    return found;
}

bool sweep_config_add_sizes(struct sweep_config *config, const uint64_t *sizes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t bytes = max_u64(sizes[i], 2 * config->stride_bytes);
        if (!size_list_add_range(&config->sizes, (struct size_range){bytes, bytes}, 1,
                                 config->stride_bytes))
            return false;
    }
    return true;
}

struct size_range sweep_config_default_range(const struct sweep_config *config,
                                             const struct device_info *info)
{
    /* Where there is only one memory, it lies behind the device's caches. */
    const struct memory_info *memory =
        &memory_infos[info->abilities & CAN_CHOOSE_LOADS ? config->memory.kind : MEMORY_DEVICE];
    struct size_range range = {max_u64(memory->from_bytes, 2 * config->stride_bytes),
                               memory->to_bytes};
    if (range.to == 0)
        for (range.to = 64 * MIB; range.to < 4 * device_last_cache_bytes(info);)
            range.to *= 2;
    range.to = max_u64(range.to, range.from);
    return range;
}

static bool check_mode(const struct device_info *info, enum mode mode)
{
    return device_require(info, mode_infos[mode].least_capability,
                          phrase_of("mode %s", mode_infos[mode].name).text);
}

bool sweep_plan_complete(struct sweep_plan *plan, const struct device_info *info)
{
    struct sweep_config *config = &plan->config;
    if (config->mode_count == 0) {
        bool has_modes = sweep_config_has_modes(config, info->abilities);
        config->modes[0] = has_modes ? MODE_ca : MODE_plain;
        config->modes[1] = MODE_cg;
        config->mode_count = has_modes ? 2 : 1;
    }
    plan->has_default_sizes = config->sizes.count == 0;
    bool ok = !plan->has_default_sizes ||
              size_list_add_range(&config->sizes, sweep_config_default_range(config, info),
                                  config->steps, config->stride_bytes);
    for (size_t i = 0; ok && i < config->mode_count; i++)
        ok = check_mode(info, config->modes[i]);
    return ok && check_mode(info, config->spec.evict.mode);
}

uint64_t sweep_plan_largest_bytes(const struct sweep_plan *plan)
{
    return plan->config.sizes.bytes[plan->config.sizes.count - 1];
}

static bool check_host(const struct sweep_plan *plan)
{
    uint64_t bytes = sweep_plan_largest_bytes(plan);
    uint64_t order_bytes = bytes / plan->config.stride_bytes * sizeof *plan->placed.chain.order;
    return order_bytes <= host_free_bytes() ||
           failure(STATUS_DEVICE,
                   "building a chain of %s takes %s of host memory, which is not free; ask for "
                   "less, or for a wider stride",
                   units_size((double)bytes).text, units_size((double)order_bytes).text);
}

bool sweep_plan_open(struct sweep_plan *plan, struct measure_context *context)
{
    const struct sweep_config *config = &plan->config;
    struct device *device = context->device;
    plan->granted_bytes = device->found_set_aside_bytes;
    if (config->spec.window.region.bytes > 0 && device_probe_persistence(device))
        device_set_aside(device, min_u64(config->set_aside_bytes, device->info.max_set_aside_bytes),
                         &plan->granted_bytes);
    if (!placed_chain_open(&plan->placed, context, config->memory, config->stride_bytes,
                           config->pattern, sweep_plan_largest_bytes(plan)))
        return false;
    plan->placed.copy_bytes = config->copy_bytes;
    return check_host(plan) && (config->spec.evict.bytes == 0 ||
                                context_other(context, config->spec.evict.bytes).buffer);
}

void sweep_plan_close(struct sweep_plan *plan)
{
    placed_chain_close(&plan->placed);
}

struct point_spec sweep_plan_spec(const struct sweep_plan *plan, size_t mode)
{
    struct point_spec spec = plan->config.spec;
    spec.mode = plan->config.modes[mode];
    spec.window.region.bytes =
        min_u64(min_u64(spec.window.region.bytes, placed_chain_span_bytes(&plan->placed)),
                device_window_bytes(&plan->placed.context->device->info));
    return spec;
}
