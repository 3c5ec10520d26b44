#include "device.h"

#include "base/error.h"
#include "base/units.h"
#include "memory_kinds.h"

uint64_t device_room(struct device *device, struct memory memory)
{
    return error_none() ? device->ops->room(device, memory) : 0;
}

struct buffer *device_alloc(struct device *device, struct memory memory, uint64_t bytes)
{
    uint64_t room_bytes = device_room(device, memory);
    if (bytes <= room_bytes)
        return device->ops->alloc(device, memory, bytes);
    error_record(STATUS_DEVICE, "%s of %s memory is needed, but %s has room for %s; ask for less",
                 units_size((double)bytes).text, memory_name(memory).text, device->info.name,
                 units_size((double)room_bytes).text);
    return NULL;
}

uint32_t *device_order_room(struct device *device, uint64_t nodes)
{
    return error_none() && device->ops->order_room ? device->ops->order_room(device, nodes) : NULL;
}

bool device_place(struct device *device, const struct place_step *step)
{
    return error_none() && device->ops->place(device, step);
}

bool device_chase(struct device *device, const struct chase_step *step, struct chase_timing *timing)
{
    struct chase_timing unwanted;
    timing = timing ? timing : &unwanted;
    *timing = (struct chase_timing){0};
    return error_none() && device->ops->chase(device, step, timing);
}

bool device_stream(struct device *device, const struct stream_step *step, double *elapsed_ns)
{
    double unwanted;
    elapsed_ns = elapsed_ns ? elapsed_ns : &unwanted;
    *elapsed_ns = 0;
    return error_none() && device->ops->stream(device, step, elapsed_ns);
}

bool device_loop(struct device *device, const struct loop_step *step, struct loop_timing *timing)
{
    *timing = (struct loop_timing){0};
    return error_none() && device->ops->loop(device, step, timing);
}

bool device_flow(struct device *device, const struct flow_step *step, struct flow_timing *timing)
{
    *timing = (struct flow_timing){0};
    return error_none() && device->pipeline_ops->flow(device, step, timing);
}

bool device_handoff(struct device *device, const struct handoff_step *step,
                    struct handoff_timing *timing)
{
    timing->count = 0;
    return error_none() && device->pipeline_ops->handoff(device, step, timing);
}

bool device_transfer(struct device *device, const struct transfer_step *step, double *elapsed_ns)
{
    *elapsed_ns = 0;
    return error_none() && device->pipeline_ops->transfer(device, step, elapsed_ns);
}

bool device_census(struct device *device, struct census *census)
{
    return error_none() && device->ops->census(device, census);
}

bool device_set_aside(struct device *device, uint64_t bytes, uint64_t *granted_bytes)
{
    uint64_t unwanted;
    granted_bytes = granted_bytes ? granted_bytes : &unwanted;
    *granted_bytes = 0;
    if (device->info.no_persistence)
        return failure(STATUS_DEVICE, "%s has no L2 persistence: %s; plain sweeps still work",
                       device->info.name, device->info.no_persistence);
    return error_none() && device->ops->set_aside(device, bytes, granted_bytes);
}

bool device_probe_persistence(struct device *device)
{
    uint64_t granted_bytes = 0;
    if (!device->info.no_persistence &&
        device_set_aside(device, device->info.max_set_aside_bytes, &granted_bytes) &&
        granted_bytes == 0)
        device->info.no_persistence = "the driver refuses to set L2 aside, as under MIG or MPS";
    return error_none();
}

bool device_unpin(struct device *device)
{
    return error_none() && device->ops->unpin(device);
}

void device_close(struct device *device)
{
    if (device)
        device->ops->close(device);
}

bool device_require(const struct device_info *info, int capability, const char *feature)
{
    if (info->capability < capability)
        return failure(STATUS_DEVICE,
                       "%s needs compute capability %d.%d, which %s lacks; choose another", feature,
                       capability / 10, capability % 10, info->name);
    return info->code_capability >= capability ||
           failure(STATUS_DEVICE,
                   "%s needs compute capability %d.%d, and this build runs code for %d.%d on %s; "
                   "rebuild with -DCMAKE_CUDA_ARCHITECTURES=%d",
                   feature, capability / 10, capability % 10, info->code_capability / 10,
                   info->code_capability % 10, info->name, info->capability);
}

uint64_t device_last_cache_bytes(const struct device_info *info)
{
    uint64_t largest = 0;
    for (size_t i = 0; i < COUNT_OF(info->cache_bytes); i++)
        largest = info->cache_bytes[i] > largest ? info->cache_bytes[i] : largest;
    return largest;
}

/* Hopper reports 128 MiB, but silently drops a window that rounds up to that many 4 KiB pages. */
uint64_t device_window_bytes(const struct device_info *info)
{
    return info->max_window_bytes - min_u64(info->max_window_bytes, 4 * KIB);
}

uint64_t chase_step_hops(const struct chase_step *step)
{
    return step->wide_hops + step->warm_hops + step->batches * (step->batch_hops + 1) +
           step->trace_hops;
}
