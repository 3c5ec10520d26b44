/* The chase kernel, which really follows the links in memory, and the traffic beside it. */
#include "stand_in.h"

#include <math.h>
#include <string.h>

enum { SWITCHED_OUT_CYCLES = 4000000 };

static struct traffic_job traffic;
static uint64_t traffic_start_ns;
static struct canary_job canaries;

void emulate_canaries(const struct fake_launch *launch)
{
    if (!machine_gpu()->serialises)
        canaries = launch->job.canaries;
}

void emulate_traffic(const struct fake_launch *launch)
{
    if (machine_gpu()->serialises)
        return;
    traffic = launch->job.traffic;
    traffic_start_ns = machine_ns();
    held_memory_at(traffic.base, traffic.kind == TRAFFIC_COPY ? 2 * traffic.bytes : traffic.bytes);
}

/* Of the fastest pace. Only the traffic that was started for this chase runs beside it. */
static double traffic_share(const struct chase_job *job)
{
    if (!job->counts_traffic || traffic.ticket != job->ticket || traffic.idle_sm != job->sm)
        return 0;
    return FASTEST_TURN_CYCLES / fmax((double)traffic.turn_cycles, FASTEST_TURN_CYCLES);
}

/* A link leads to the address zero + link * unit_bytes, which must lie in the span. */
struct walk {
    const struct fake_launch *launch;
    uintptr_t zero;
    uint64_t unit_bytes;
    size_t link_bytes;
    const char *span;
    size_t span_bytes;
    struct held *memory;   /* if loads pass through L2 */
    uint32_t fixed_cycles; /* if they do not */
    uint32_t extra_cycles;
    uint64_t hops, hops_before_l1_hits;
    uint32_t copy_bytes; /* 0 unless a hop is a copy */
};

static struct walk walk_elsewhere(const struct fake_launch *launch, const char *span, size_t bytes,
                                  uint64_t unit_bytes, uint32_t cycles)
{
    return (struct walk){launch,
                         (uintptr_t)span,
                         unit_bytes,
                         sizeof(uint32_t),
                         span,
                         bytes,
                         .fixed_cycles = cycles,
                         .hops_before_l1_hits = UINT64_MAX};
}

static struct walk walk_global(const struct fake_launch *launch)
{
    const struct chase_job *job = &launch->job.chase;
    enum mode mode = launch->kernel->mode;
    bool as_indices = mode == MODE_index_ca || mode == MODE_index_cg;
    uint64_t unit_bytes = as_indices ? sizeof(uint32_t) : 1;
    bool stays_in_l1 = (mode_infos[mode].traits & FILLS_L1) &&
                       job->nodes * job->links.scale * unit_bytes <= FAKE_L1_BYTES;
    struct held *memory = held_memory_at(job->base, 1);
    return (struct walk){
        launch,
        as_indices ? (uintptr_t)job->base : 0,
        unit_bytes,
        as_indices ? sizeof(uint32_t) : sizeof(uint64_t),
        job->base,
        memory ? memory->bytes : 0,
        memory,
        .extra_cycles =
            (launch->job.chase.sm == machine_gpu()->slow_sm ? machine_gpu()->slow_sm_cycles : 0) +
            (uint32_t)(machine_gpu()->profile.saturation_cycles * pow(traffic_share(job), 4)),
        .hops_before_l1_hits = stays_in_l1 ? job->nodes : UINT64_MAX,
        .copy_bytes = mode_infos[mode].traits & COPIES ? job->copy_bytes : 0};
}

static struct walk walk_of(const struct fake_launch *launch)
{
    const struct chase_job *job = &launch->job.chase;
    const struct held *texture = NULL;
    switch (launch->kernel->memory) {
    case MEMORY_SHARED:
        return walk_elsewhere(launch, job->base, launch->shared_bytes, 1, SHARED_CYCLES);
    case MEMORY_CLUSTER:
        return walk_elsewhere(launch, job->base, launch->shared_bytes, 1, CLUSTER_CYCLES);
    case MEMORY_CONSTANT:
        return walk_elsewhere(launch, constant_pool, sizeof constant_pool, 1, CONSTANT_CYCLES);
    case MEMORY_TEXTURE:
        texture = held_find(HELD_TEXTURE, (void *)(uintptr_t)job->texture);
        return walk_elsewhere(launch, texture ? texture->base : NULL, texture ? texture->bytes : 0,
                              sizeof(uint32_t), TEXTURE_CYCLES);
    default:
        return walk_global(launch);
    }
}

/* Brings in the lines of a copy after its first, and returns what they add to its latency. */
static uint32_t copy_rest(struct walk *walk, uintptr_t offset)
{
    size_t header_bytes = walk->launch->kernel->mode == MODE_bulk ? BULK_HEADER_BYTES : 0;
    if ((offset | walk->copy_bytes) % COPY_GRAIN_BYTES != 0 ||
        offset + walk->copy_bytes > walk->span_bytes ||
        header_bytes + walk->copy_bytes > walk->launch->shared_bytes) {
        machine_misuse("a copy that is misaligned or out of bounds");
        return 0;
    }
    uint32_t cycles = 0;
    for (size_t at = GPU_LINE_BYTES; at < walk->copy_bytes; at += GPU_LINE_BYTES, cycles++)
        cache_load(walk->launch, walk->memory, walk->span + offset + at);
    return cycles;
}

/* Follows the link that lies `ahead_bytes` into the node, and returns the load's latency. */
static uint32_t hop(struct walk *walk, uint64_t *link, uint64_t ahead_bytes)
{
    uintptr_t offset = walk->zero + *link * walk->unit_bytes + ahead_bytes - (uintptr_t)walk->span;
    if (offset >= walk->span_bytes) {
        machine_misuse("a chase that left its buffer");
        return 0;
    }
    *link = 0;
    if (walk->link_bytes == sizeof *link) /* a copy of a fixed size needs no call */
        memcpy(link, walk->span + offset, sizeof *link);
    else
        memcpy(link, walk->span + offset, sizeof(uint32_t));
    uint32_t copy_cycles = walk->copy_bytes ? copy_rest(walk, offset - ahead_bytes) : 0;
    if (walk->hops++ >= walk->hops_before_l1_hits)
        return L1_CYCLES;
    return walk->memory ? cache_load(walk->launch, walk->memory, walk->span + offset) +
                              walk->extra_cycles + copy_cycles
                        : walk->fixed_cycles;
}

static uint64_t spend_hops(struct walk *walk, uint64_t *link, uint64_t hops)
{
    uint64_t cycles = 0;
    for (; hops > 0; hops--)
        cycles += hop(walk, link, 0);
    machine->cycles += cycles;
    return cycles;
}

static uint64_t link_to(const struct chase_job *job, uint32_t node)
{
    return job->links.origin + node * job->links.scale;
}

/* Thread t's hop takes the link in this word of its node, while `width` hops are in flight. */
static void hop_ahead(struct walk *walk, uint64_t *link, uint64_t word, uint32_t width)
{
    machine->cycles += hop(walk, link, word * CHAIN_AHEAD_BYTES) / width;
}

static void walk_wide(struct walk *walk, const struct chase_job *job)
{
    const struct wide_walk *wide = &job->wide;
    uint64_t links[CHAIN_MOST_WIDTH] = {0};
    for (size_t i = 0; i < wide->threads; i++)
        links[i] = link_to(job, job->wide_starts[i]);
    for (size_t i = CHASE_THREADS; i < CHAIN_MOST_WIDTH && wide->deep_rounds > 0; i++) {
        links[i] = links[i - CHASE_THREADS];
        hop_ahead(walk, &links[i], CHAIN_WIDE_WORD, CHASE_THREADS);
    }
    for (uint32_t i = 0; i < wide->deep_rounds * CHAIN_MOST_WIDTH; i++)
        hop_ahead(walk, &links[i % CHAIN_MOST_WIDTH], CHAIN_OTHER_WORD, CHAIN_MOST_WIDTH);
    for (uint32_t i = 0; i < wide->rounds * wide->threads + wide->rest; i++)
        hop_ahead(walk, &links[i % wide->threads], wide->word, wide->threads);
    for (size_t i = 0; i < wide->threads; i++)
        if (links[i] != link_to(job, job->wide_ends[i]))
            *job->strayed_ticket = job->ticket;
}

static struct stamp stamp_now(void)
{
    for (uint64_t before_ns = machine_ns(); machine_ns() == before_ns;)
        machine->cycles++;
    return (struct stamp){machine->cycles, machine_ns()};
}

static void walk_alone(struct walk *walk, const struct chase_job *job, struct chase_report *report)
{
    uint64_t link = link_to(job, job->first_node);
    if (!job->rehearses)
        spend_hops(walk, &link, job->warm_hops);
    else if (job->scratch->self[0] != (uintptr_t)job->scratch->self)
        machine_misuse("a rehearsal on a link that leads elsewhere");
    machine->cycles += job->rehearses ? job->warm_hops * L1_CYCLES : 0;
    report->timed_start = stamp_now();
    for (uint32_t batch = 0; batch < job->batches; batch++) {
        job->batch_cycles[batch] = spend_hops(walk, &link, job->batch_hops);
        spend_hops(walk, &link, 1);
    }
    uint32_t *trace = job->scratch->trace;
    for (uint32_t i = 0; i < 2 * TIMER_TRIALS; i++)
        *trace++ = TIMER_CYCLES + (1 + i / TIMER_TRIALS) * L1_CYCLES;
    for (uint32_t i = 0; i < job->trace_hops; i++)
        *trace++ = TIMER_CYCLES + (uint32_t)spend_hops(walk, &link, 1);
    report->timed_end = stamp_now();
    report->end_link = link - job->links.origin;
    double warp_cycles = (double)(report->timed_end.cycles - report->timed_start.cycles) *
                         (FAKE_SMS - 1) * GRID_THREADS / 32;
    report->traffic_turns = (uint64_t)(traffic_share(job) * warp_cycles / FASTEST_TURN_CYCLES);
}

static enum trouble trouble_for(const struct chase_job *job)
{
    struct fake_gpu *gpu = machine_gpu();
    bool has_sm = false;
    for (size_t i = 0; i < FAKE_SMS; i++)
        has_sm |= gpu->sms[i] == (int)job->sm;
    if (!has_sm)
        return TROUBLE_SM_TAKEN;
    if (job->nodes != gpu->trouble_nodes || gpu->trouble_times == 0)
        return TROUBLE_NONE;
    gpu->trouble_times--;
    return gpu->trouble;
}

/* The kernels that ran beside this chase end with it. A report is for one chase only. */
static void end_companions(const struct chase_job *job, const struct chase_report *report)
{
    if (canaries.ticket == job->ticket) {
        /* As on an H100, each line of times that a trace writes in a round evicts one. */
        uint64_t timed_ns = report->timed_end.ns - report->timed_start.ns;
        uint64_t own = 1 + job->trace_hops / 32 * 30000 / (timed_ns > 30000 ? timed_ns : 30000);
        uint32_t lost = cache_has_outside_traffic() || own > CANARIES ? CANARIES : (uint32_t)own;
        *canaries.report = (struct canary_report){job->ticket, 10, lost, lost};
    }
    if (job->counts_traffic && traffic.ticket == job->ticket) {
        uint64_t *longest_ns = &machine_gpu()->longest_warm_up_under_traffic_ns;
        uint64_t end_ns = traffic_start_ns + traffic.limit_ns;
        if (report->timed_start.ns - traffic_start_ns > *longest_ns)
            *longest_ns = report->timed_start.ns - traffic_start_ns;
        for (size_t i = 1; i < FAKE_SMS; i++)
            traffic.blocks[i] = (struct block_report){
                traffic_start_ns, .end_ns = machine_ns() < end_ns ? machine_ns() : end_ns};
    }
    canaries.ticket = traffic.ticket = 0;
}

void emulate_chase(const struct fake_launch *launch)
{
    const struct chase_job *job = &launch->job.chase;
    enum trouble trouble = trouble_for(job);
    if (machine_code_capability() < mode_infos[launch->kernel->mode].least_capability)
        machine_misuse("a chase kernel that is empty on this GPU");
    if (trouble == TROUBLE_SM_TAKEN)
        return;
    if (job->nodes > machine_gpu()->longest_chain_nodes)
        machine_gpu()->longest_chain_nodes = job->nodes;
    machine->cycles += trouble == TROUBLE_QUEUE ? SWITCHED_OUT_CYCLES : 0;
    struct walk walk = walk_of(launch);
    struct chase_report report = {.ticket = job->ticket};
    *job->start = stamp_now();
    uint32_t stall_cycles = trouble == TROUBLE_STALL ? SWITCHED_OUT_CYCLES : 0;
    machine->cycles += stall_cycles;
    if (job->wide.threads > 0)
        walk_wide(&walk, job);
    walk_alone(&walk, job, &report);
    report.end_link += trouble == TROUBLE_WRONG_LINK ? job->links.scale : 0;
    end_companions(job, &report);
    if (trouble == TROUBLE_WRONG_WIDE_LINK)
        *job->strayed_ticket = job->ticket;
    *job->report = report;
    *job->block = (struct block_report){job->start->ns, machine_ns(),
                                        stall_cycles + CHASE_UNROLL * DRAM_CYCLES,
                                        .sm = (uint16_t)(job->sm + (trouble == TROUBLE_NEW_SM))};
}
