#include "readable.h"

#include "base/error.h"
#include "device/cuda/driver.h"

static bool is_readable(const struct readable *readable, uint64_t from, uint64_t to)
{
    bool is_so = error_none() && readable->guest->ops->check_range(
                                     readable->guest, (struct guest_range){from, to - from, 1});
    if (!is_so && error_status() == STATUS_USAGE)
        error_clear();
    return is_so;
}

static bool ask_driver(const struct readable *readable, uint64_t address, struct allocation *found)
{
    CUdeviceptr start = 0;
    size_t bytes = 0;
    if (address >> 32 == 0 || address >> 57 != 0 ||
        cuda_driver()->cuMemGetAddressRange(&start, &bytes, address) != CUDA_SUCCESS)
        return false;
    *found = (struct allocation){start, .to = start + bytes};
    return address < found->to && is_readable(readable, found->from, found->to);
}

void readable_list(struct readable *readable, const struct allocations *seen, uint32_t context_id)
{
    struct allocations *large = &readable->large;
    large->count = 0;
    for (const struct allocation *at = seen->list; at < seen->list + seen->count; at++)
        if ((at->context_id == 0 || at->context_id == context_id) &&
            is_readable(readable, at->from, at->to))
            large->list[large->count++] = *at;
    /* A tensor in a growing pool can lie over many mappings, which are joined again here. */
    for (size_t i = 0; i < readable->known_count; i++) {
        const struct guest_range *known = &readable->known[i];
        struct allocation found = {.to = known->address};
        uint64_t from = 0;
        while (found.to < known->address + known->bytes && ask_driver(readable, found.to, &found))
            from = from ? from : found.from;
        const struct allocation *first = allocations_find(large, from);
        const struct allocation *last = allocations_find(large, found.to - 1);
        from = first ? first->from : from;
        if (from)
            allocations_add(large, from, (last ? last->to : found.to) - from, context_id);
    }
}

uint64_t readable_bytes(const struct readable *readable, uint64_t word)
{
    const struct allocation *listed = allocations_find(&readable->large, word);
    struct allocation asked;
    if (word >= readable->borrowed.from && word < readable->borrowed.to)
        return 0;
    if (!listed && !ask_driver(readable, word, &asked))
        return 0;
    uint64_t bytes = (listed ? listed->to : asked.to) - word, known_bytes = 0;
    for (size_t i = 0; i < readable->known_count; i++) {
        const struct guest_range *known = &readable->known[i];
        if (word - known->address < known->bytes)
            known_bytes = max_u64(known_bytes, known->address + known->bytes - word);
    }
    return known_bytes ? min_u64(bytes, known_bytes) : bytes;
}
