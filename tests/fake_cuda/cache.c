/* The fake L2. A line stays until a capacity of others has come in, or for good if it persists.
 * Whether it persists depends on the window alone, not on the hit ratio or the set-aside's size. */
#include "stand_in.h"

static uint64_t fills, resets;

static bool persists(const struct cudaAccessPolicyWindow *window, const char *address)
{
    return (uintptr_t)address - (uintptr_t)window->base_ptr < window->num_bytes &&
           window->hitProp == cudaAccessPropertyPersisting && machine_gpu()->set_aside_bytes > 0;
}

bool cache_has_outside_traffic(void)
{
    const struct fake_gpu *gpu = machine_gpu();
    return gpu->outside_to_ns && machine_ns() >= gpu->outside_from_ns &&
           machine_ns() < gpu->outside_to_ns &&
           (!gpu->burst_period_ns ||
            machine_ns() % gpu->burst_period_ns < gpu->burst_period_ns / 10);
}

uint32_t cache_load(const struct fake_launch *launch, struct held *memory, const char *address)
{
    if (memory->kind == HELD_PINNED)
        return HOST_CYCLES;
    if (memory->device != machine->current)
        return PEER_CYCLES;
    if (!memory->is_resident)
        machine_misuse("a page fault in managed memory");
    struct line *line = &memory->lines[(address - memory->base) / GPU_LINE_BYTES];
    uint64_t capacity = machine_gpu()->profile.l2_bytes / GPU_LINE_BYTES;
    uint64_t taken = cache_has_outside_traffic() ? capacity / 4 : 0;
    bool hits = fills + taken < line->kept_until_fill || resets < line->pinned_until_reset;
    if (!hits)
        line->kept_until_fill = ++fills + capacity;
    if (launch->kernel->mode == MODE_evict_last || persists(&launch->window, address)) {
        line->pinned_until_reset = resets + 1;
        machine_gpu()->has_persisting_lines = true;
    }
    return hits ? L2_CYCLES : DRAM_CYCLES;
}

void cache_unpin(void)
{
    resets++;
    machine_gpu()->has_persisting_lines = false;
}
