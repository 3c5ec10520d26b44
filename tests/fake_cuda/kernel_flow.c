/* The kernels of `bandwidth`. Chains follow Little's law up to their level's peak. Their level is
 * where the region's first line is found, so a launch that the last one has warmed reads as L2. */
#include "stand_in.h"

#include <math.h>

static double pass_gb_s(const struct kernel *kernel, uint64_t bytes)
{
    static const double shares[] = {
        [FLOW_READ] = 1, [FLOW_WRITE] = FAKE_WRITE_SHARE, [FLOW_COPY] = FAKE_COPY_SHARE};
    if (kernel->is_through_l1 && bytes > FAKE_L1_BYTES)
        machine_misuse("a pass that mixes hits in L1 with those in L2");
    if (kernel->is_through_l1)
        return FAKE_L1_GB_S;
    return shares[kernel->flow] * (bytes <= machine_gpu()->profile.l2_bytes
                                       ? FAKE_L2_GB_S
                                       : FAKE_DRAM_GB_S * machine_gpu()->dram_share);
}

static double chains_gb_s(const struct fake_launch *launch, struct held *memory, unsigned sms)
{
    const struct flow_job *job = &launch->job.flow;
    uint64_t chains = launch->kernel->flow == FLOW_BULK ? FLOW_BULK_STAGES : launch->threads / 32;
    uint64_t in_flight_bytes = chains * job->tile_bytes;
    if (sms * chains > job->tiles)
        machine_misuse("chains that share their lines");
    uint32_t cycles = cache_load(launch, memory, job->base);
    if (launch->kernel->flow != FLOW_LOADS && launch->shared_bytes < in_flight_bytes)
        machine_misuse("copies beyond a block's shared memory");
    double hop_cycles = cycles + (launch->kernel->flow == FLOW_BULK ? BULK_FLOW_CYCLES : 0);
    double share = in_flight_bytes == machine_gpu()->slow_in_flight_bytes ? 0.5 : 1;
    return share *
           fmin(sms * fmin((double)in_flight_bytes * FAKE_MHZ / 1e3 / hop_cycles, FAKE_SM_GB_S),
                cycles == L2_CYCLES ? FAKE_L2_GB_S : FAKE_DRAM_GB_S);
}

static void emulate_flow(const struct fake_launch *launch)
{
    const struct flow_job *job = &launch->job.flow;
    struct fake_gpu *gpu = machine_gpu();
    enum flow_kind kind = launch->kernel->flow;
    uint64_t hop_bytes = (uint64_t)job->tile_bytes * (kind == FLOW_COPY ? 2 : 1);
    struct held *memory = held_memory_at(job->base, job->tiles * hop_bytes);
    if (!memory || job->tiles == 0 || launch->threads == 0 || job->state->origin_ns[0]) {
        machine_misuse("a flow with no tiles, no warps, or the state of the last");
        return;
    }
    unsigned sms = job->sm == FLOW_EVERY_SM ? launch->blocks : 1;
    double gb_s = kind < FLOW_LOADS ? pass_gb_s(launch->kernel, job->tiles * hop_bytes)
                                    : chains_gb_s(launch, memory, sms);
    gb_s *= cache_has_outside_traffic() ? FAKE_BUSY_SHARE : 1;
    bool stalls = gpu->stalled_flow == kind + 1 && job->tiles * hop_bytes > gpu->profile.l2_bytes;
    uint64_t start_ns = job->state->origin_ns[0] = machine_ns();
    for (unsigned i = 0; i < launch->blocks; i++) {
        if (i == 0 || gpu->runs_blocks_in_turn) {
            start_ns = machine_ns();
            machine_spend_ns(job->end_ns);
        }
        if (job->sm != FLOW_EVERY_SM && job->sm != gpu->sms[i])
            continue;
        job->blocks[i] = (struct block_report){start_ns, machine_ns(), .sm = (uint16_t)gpu->sms[i]};
        job->reports[i] =
            (struct flow_report){(float)(gb_s / sms / (double)hop_bytes),
                                 (uint32_t)((double)(machine_ns() - start_ns) *
                                            gpu->loaded_clock_share * FAKE_MHZ / 1000),
                                 stalls ? job->end_ns : 1000};
    }
}

const void *kernel_pass_in_l1(void)
{
    static struct kernel kernel = {emulate_flow, sizeof(struct flow_job), .flow = FLOW_READ,
                                   .is_through_l1 = true};
    return &kernel;
}

const void *kernel_pass(enum flow_kind kind)
{
    static struct kernel kernels[FLOW_KINDS];
    static const int capabilities[FLOW_KINDS] = {[FLOW_CP_ASYNC] = 80, [FLOW_BULK] = 90};
    return kernel_handle(&kernels[kind],
                         (struct kernel){emulate_flow, sizeof(struct flow_job), .flow = kind,
                                         .least_capability = capabilities[kind]});
}

const void *kernel_chains(enum flow_kind kind, uint64_t hop_bytes)
{
    (void)hop_bytes;
    return kernel_pass(kind);
}

const void *kernel_bulk_copies(void)
{
    return kernel_pass(FLOW_BULK);
}
