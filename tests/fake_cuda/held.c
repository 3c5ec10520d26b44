/* The ledger of what a process holds. */
#include "stand_in.h"

#include <stdlib.h>
#include <sys/mman.h>

static struct held *ledger;

struct held *held_add(enum held_kind kind)
{
    struct held *held = calloc(1, sizeof *held);
    if (!held)
        abort();
    held->kind = kind;
    held->device = (int)(machine_gpu() - machine->gpus);
    held->next = ledger;
    ledger = held;
    return held;
}

static size_t mapped_bytes(const struct held *held)
{
    return held->bytes + (held->bytes / GPU_LINE_BYTES + 2) * sizeof(struct line);
}

/* Mapped, so that a large buffer costs only the pages that a chain lies in. */
struct held *held_add_memory(enum held_kind kind, enum memory_kind memory, size_t bytes)
{
    struct held *held = held_add(kind);
    held->bytes = bytes;
    held->memory = memory;
    held->is_resident = memory != MEMORY_MANAGED;
    held->base = mmap(NULL, mapped_bytes(held), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (held->base == MAP_FAILED)
        abort();
    madvise(held->base, mapped_bytes(held), MADV_NOHUGEPAGE);
    held->lines = (struct line *)(void *)held->base + bytes / sizeof(struct line) + 1;
    machine_gpu()->allocated_bytes[memory] += bytes;
    return held;
}

static struct held **link_to(enum held_kind kind, const void *handle)
{
    struct held **link = &ledger;
    while (*link && !((*link)->kind == kind &&
                      handle == ((*link)->lines ? (void *)(*link)->base : (void *)*link)))
        link = &(*link)->next;
    return link;
}

struct held *held_find(enum held_kind kind, const void *handle)
{
    struct held *held = *link_to(kind, handle);
    if (held && held->device == machine->current)
        return held;
    machine_misuse(held ? "a handle of another GPU" : "an unknown handle");
    return NULL;
}

struct held *held_memory_at(const void *address, size_t bytes)
{
    for (struct held *held = ledger; held; held = held->next) {
        uintptr_t offset = (uintptr_t)address - (uintptr_t)held->base;
        if (held->lines && offset < held->bytes && bytes <= held->bytes - offset &&
            (held->device == machine->current || machine_gpu()->reaches[held->device]))
            return held;
    }
    machine_misuse("an address out of bounds, or out of reach");
    return NULL;
}

static void drop(struct held **link)
{
    struct held *held = *link;
    *link = held->next;
    if (held->lines)
        munmap(held->base, mapped_bytes(held));
    free(held->launches);
    free(held);
}

cudaError_t held_release(const char *call, enum held_kind kind, const void *handle)
{
    cudaError_t fate = machine_call(call);
    struct held **link = link_to(kind, handle);
    if (!*link || (*link)->is_capturing)
        return machine_misuse("the release of something unknown, or of a capturing stream");
    drop(link);
    return fate;
}

size_t held_device_bytes(void)
{
    size_t bytes = 0;
    for (const struct held *held = ledger; held; held = held->next)
        if (held->kind == HELD_MEMORY && held->device == machine->current && held->is_resident)
            bytes += held->bytes;
    return bytes;
}

const char *held_drop_all(void)
{
    static const char *const leaks[] = {
        [HELD_MEMORY] = "leaked device memory", [HELD_PINNED] = "leaked pinned memory",
        [HELD_TEXTURE] = "a leaked texture",    [HELD_STREAM] = "a leaked stream",
        [HELD_GRAPH] = "a leaked graph",        [HELD_RUNNABLE] = "a leaked instance of a graph"};
    const char *leak = ledger ? leaks[ledger->kind] : NULL;
    while (ledger)
        drop(&ledger);
    return leak;
}
