/* The host's own caches, behind the device interface. */
#include "base/alloc.h"
#include "base/error.h"
#include "base/host.h"
#include "base/text.h"
#include "base/units.h"
#include "device/backends.h"

#include <errno.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define HUGE_PAGE_BYTES (2 * MIB)
#define HOPS_BETWEEN_LOOKS ((uint64_t)1 << 20)
/* The timed loop must be the bare chase, also in a build with sanitizers. */
#define TIMED_CODE __attribute__((noinline, no_sanitize("address", "undefined")))

struct cpu_buffer {
    struct buffer buffer;
    char *base;
    struct cpu_buffer *next;
};

struct cpu {
    struct device device;
    struct cpu_buffer *buffers;
    cpu_set_t found_affinity;
    double timer_ns;
};

static void describe_caches(struct device_info *info)
{
    for (int index = 0;; index++) {
        static const char *const files[] = {"level", "type", "size", "coherency_line_size"};
        char values[COUNT_OF(files)][32];
        for (size_t i = 0; i < COUNT_OF(files); i++) {
            struct phrase path = phrase_of("/sys/devices/system/cpu/cpu%d/cache/index%d/%s",
                                           sched_getcpu(), index, files[i]);
            if (!host_read_value(path.text, "", values[i], sizeof values[i]))
                return;
        }
        unsigned long level = strtoul(values[0], NULL, 10);
        if (level >= 1 && level <= COUNT_OF(info->cache_bytes) && values[1][0] != 'I') {
            info->cache_bytes[level - 1] = strtoull(values[2], NULL, 10) * KIB;
            info->line_bytes = strtoull(values[3], NULL, 10);
        }
    }
}

static bool cpu_describe(int index, struct device_info *info)
{
    (void)index;
    *info = (struct device_info){
        .kind = DEVICE_CPU,
        .index = -1,
        .uuid = "cpu",
        .line_bytes = 64,
        .no_persistence = "it is not a GPU",
        .has_huge_pages = true,
    };
    if (!host_read_value("/proc/cpuinfo", "model name", info->name, sizeof info->name))
        snprintf(info->name, sizeof info->name, "CPU");
    info->memory_bytes = host_read_number("/proc/meminfo", "MemTotal") * KIB;
    describe_caches(info);
    info->near_cache_bytes = info->cache_bytes[1] ? info->cache_bytes[1] : MIB;
    return true;
}

static uint64_t cpu_room(struct device *device, struct memory memory)
{
    (void)device;
    (void)memory;
    return host_free_bytes() / 2; /* the chain's order needs up to half as much again */
}

static uint64_t huge_page_bytes(void)
{
    return host_read_number("/proc/self/smaps_rollup", "AnonHugePages") * KIB;
}

static struct buffer *cpu_alloc(struct device *device, struct memory memory, uint64_t bytes)
{
    struct cpu *cpu = (struct cpu *)device;
    struct cpu_buffer *buffer = alloc_array(1, sizeof *buffer);
    if (!buffer)
        return NULL;
    uint64_t whole_bytes = (bytes + HUGE_PAGE_BYTES - 1) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    *buffer = (struct cpu_buffer){
        {memory, bytes}, aligned_alloc(HUGE_PAGE_BYTES, whole_bytes), cpu->buffers};
    cpu->buffers = buffer;
    if (!buffer->base) {
        error_record(STATUS_DEVICE, "the host cannot give %s of memory; ask for less",
                     units_size((double)bytes).text);
        return NULL;
    }
    uint64_t before_bytes = huge_page_bytes();
    madvise(buffer->base, whole_bytes, MADV_HUGEPAGE);
    memset(buffer->base, 0, whole_bytes);
    device->info.has_huge_pages &= huge_page_bytes() >= before_bytes + whole_bytes / 2;
    return &buffer->buffer;
}

static void **node_at(const struct buffer *buffer, uint64_t offset, const struct chain *chain,
                      uint64_t position)
{
    char *base = ((const struct cpu_buffer *)buffer)->base + offset;
    return (void **)(void *)(base + chain_node(chain, position) * chain->stride_bytes);
}

static bool cpu_place(struct device *device, const struct place_step *step)
{
    (void)device;
    const struct chain *chain = step->chain;
    for (size_t copy = 0; copy < step->copies; copy++) {
        uint64_t offset = step->offsets[copy];
        for (uint64_t i = 0; i < chain->nodes; i++) {
            if (i % HOPS_BETWEEN_LOOKS == 0 && !error_none())
                return false;
            void **node = node_at(step->buffer, offset, chain, i);
            node[0] = node_at(step->buffer, offset, chain, i + 1);
            if (chain_has_ahead_links(chain))
                node[1] = node_at(step->buffer, offset, chain, i + CHAIN_WIDTH);
        }
    }
    return true;
}

/* Stops early if the run was interrupted. Checking once in a million hops costs nothing. */
TIMED_CODE static void **walk(void **node, uint64_t hops)
{
    while (hops > 0) {
        uint64_t now = hops < HOPS_BETWEEN_LOOKS ? hops : HOPS_BETWEEN_LOOKS;
        for (hops -= now; now > 0; now--)
            node = *(void *volatile *)node;
        if (hops > 0 && !error_none())
            break;
    }
    return node;
}

/* Independent cursors let the core overlap its misses, as a GPU block's threads do. */
static void **walk_wide(const struct chase_step *step)
{
    void **cursors[CHAIN_WIDTH];
    for (size_t i = 0; i < CHAIN_WIDTH; i++)
        cursors[i] = node_at(step->buffer, step->offset, step->chain, step->position + i);
    for (uint64_t hop = 0; hop < step->wide_hops; hop++)
        cursors[hop % CHAIN_WIDTH] = ((void *volatile *)cursors[hop % CHAIN_WIDTH])[1];
    return cursors[step->wide_hops % CHAIN_WIDTH];
}

/* Wall time less this thread's CPU time. It grows only while the thread is not running. */
static double absent_ns(void)
{
    struct timespec running;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &running);
    return host_now_ns() - ((double)running.tv_sec * 1e9 + (double)running.tv_nsec);
}

static bool cpu_chase(struct device *device, const struct chase_step *step,
                      struct chase_timing *timing)
{
    double start_ns = host_now_ns();
    void **node = walk_wide(step);
    /* Read before the last part of the warm-up, because the call itself disturbs L1. */
    double absent_before_ns = absent_ns();
    node = walk(node, step->warm_hops);
    timing->warm.ns = host_now_ns() - start_ns;
    for (size_t batch = 0; batch < step->batches; batch++) {
        double before_ns = host_now_ns();
        node = walk(node, step->batch_hops);
        timing->batch_ticks[batch] = host_now_ns() - before_ns - ((struct cpu *)device)->timer_ns;
        timing->timed.ns += timing->batch_ticks[batch];
        node = walk(node, 1);
    }
    double lost_ns = absent_ns() - absent_before_ns;
    device->disturbed |= step->batches > 0 && lost_ns > 20e3 + 0.01 * timing->timed.ns;
    uint64_t end = step->position + chase_step_hops(step);
    if (node != node_at(step->buffer, step->offset, step->chain, end))
        return failure(STATUS_FAILED, "the chase ended on the wrong node; test the host's memory");
    return true;
}

static void cpu_close(struct device *device)
{
    struct cpu *cpu = (struct cpu *)device;
    for (struct cpu_buffer *buffer = cpu->buffers, *next; buffer; buffer = next) {
        next = buffer->next;
        free(buffer->base);
        free(buffer);
    }
    sched_setaffinity(0, sizeof cpu->found_affinity, &cpu->found_affinity);
    free(cpu);
}

static double timer_cost_ns(void)
{
    enum { READS = 64, TRIES = 16 };
    double least_ns = INFINITY;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        double start_ns = host_now_ns();
        for (int read = 1; read < READS; read++)
            host_now_ns();
        least_ns = fmin(least_ns, (host_now_ns() - start_ns) / READS);
    }
    return least_ns;
}

static struct device *cpu_open(int index)
{
    static const struct device_ops ops = {.room = cpu_room,
                                          .alloc = cpu_alloc,
                                          .place = cpu_place,
                                          .chase = cpu_chase,
                                          .close = cpu_close};
    struct cpu *cpu = alloc_array(1, sizeof *cpu);
    if (!cpu)
        return NULL;
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET((size_t)sched_getcpu(), &here);
    if (sched_getaffinity(0, sizeof cpu->found_affinity, &cpu->found_affinity) != 0 ||
        sched_setaffinity(0, sizeof here, &here) != 0) {
        error_record(STATUS_DEVICE,
                     "cannot pin the thread to one core: %s; allow sched_setaffinity",
                     strerror(errno));
        free(cpu);
        return NULL;
    }
    cpu->device.ops = &ops;
    cpu_describe(index, &cpu->device.info);
    cpu->timer_ns = timer_cost_ns();
    return &cpu->device;
}

static uint64_t cpu_line_bytes(void)
{
    struct device_info info;
    cpu_describe(0, &info);
    return info.line_bytes;
}

static int cpu_count(void)
{
    return 1;
}

const struct backend cpu_backend = {DEVICE_CPU, .line_bytes = cpu_line_bytes, cpu_count,
                                    cpu_describe, cpu_open};
