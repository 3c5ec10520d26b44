// The whole GPU reads, writes or copies a region, pass after pass.
//
// Only a region that fits L1 is read through it: of a larger one, L1 would serve a share that
// depends on the chip. Warps that read take their next tile from a shared counter, so that the
// region is read in order and a line is read again only after all the others.
#include "flow_window.cuh"

namespace
{
constexpr int VECTORS = FLOW_MOST_HOP_BYTES / FLOW_LEAST_HOP_BYTES;

#define LOAD(qualifier)                                                                            \
    asm volatile("ld.global" qualifier ".v4.u32 {%0, %1, %2, %3}, [%4];"                           \
                 : "=r"(value.x), "=r"(value.y), "=r"(value.z), "=r"(value.w)                      \
                 : "l"(from)                                                                       \
                 : "memory")

template <bool THROUGH_L1> __device__ __forceinline__ uint4 load(const uint4 *from)
{
    uint4 value;
    if constexpr (THROUGH_L1)
        LOAD("");
    else
        LOAD(".cg");
    return value;
}

__device__ __forceinline__ void store(uint4 *to, uint4 value)
{
    asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(value.x), "r"(value.y),
                 "r"(value.z), "r"(value.w)
                 : "memory");
}

// Bits that change, as a bus that carries zeros draws less power.
__device__ __forceinline__ uint4 noise(uint32_t seed)
{
    uint32_t bits = (seed + threadIdx.x) * 0x9e3779b9U;
    return make_uint4(bits, bits * 0x85ebca6bU, bits * 0xc2b2ae35U, ~bits);
}

// One counter would be too slow, so there are 32: warp n of every block uses counter n, which hands
// out every 32nd tile. Lane 0 fetches its number one tile ahead, so that nobody waits for it.
//
// Counters would cost a tenth of the bandwidth of writes, and of reads from L1. So for writes a
// warp steps through tiles that only its block has, and for reads from L1 through those of all
// blocks.
struct tile_source {
    const flow_job &job;
    const bool writes_only, draws;
    const uint32_t warp = threadIdx.x / WARP, first = warp % job.tiles;
    const uint32_t count = (job.tiles - first + FLOW_MAX_WARPS - 1) / FLOW_MAX_WARPS;
    const uint32_t start = writes_only ? blockIdx.x % count : 0, step = writes_only ? gridDim.x : 1;
    uint32_t ticket = draws ? draw() : start;

    __device__ __forceinline__ uint32_t draw() const
    {
        return threadIdx.x % WARP == 0 ? atomicAdd(job.state->tickets[warp], 1) : 0;
    }

    __device__ __forceinline__ uint32_t next()
    {
        uint32_t own = ticket;
        if (draws) {
            own = __shfl_sync(~0U, own, 0) % count;
            ticket = draw();
        } else {
            ticket = own + step < count ? own + step : start;
        }
        return first + own * FLOW_MAX_WARPS;
    }
};

template <flow_kind KIND, bool FITS_L1> __device__ __forceinline__ void pass(const flow_job &job)
{
    flow_window window(job);
    tile_source tiles = {job, KIND == FLOW_WRITE, KIND != FLOW_WRITE && !FITS_L1};
    uint4 values[VECTORS] = {};
    uint32_t loaded = 0;
    for (bool goes_on = true; goes_on;) {
        uint4 *from =
            (uint4 *)job.base + (uint64_t)tiles.next() * VECTORS * WARP + threadIdx.x % WARP;
        uint4 *to = from + (KIND == FLOW_COPY ? (uint64_t)job.tiles * VECTORS * WARP : 0);
        loaded ^= KIND == FLOW_READ ? fold(values) : 0;
#pragma unroll
        for (int i = 0; i < VECTORS; i++)
            values[i] =
                KIND == FLOW_WRITE ? noise(window.last_ns + i) : load<FITS_L1>(from + i * WARP);
        goes_on = uniformly(window.count_hop());
#pragma unroll
        for (int i = 0; KIND != FLOW_READ && i < VECTORS; i++)
            store(to + i * WARP, values[i]);
    }
    window.report(loaded ^ fold(values));
}
} // namespace

#define PASS_KERNEL(name, kind, fits_l1)                                                           \
    extern "C" __global__ void __launch_bounds__(GRID_THREADS, 1) name(flow_job job)               \
    {                                                                                              \
        pass<kind, fits_l1>(job);                                                                  \
    }

PASS_KERNEL(pass_in_l1, FLOW_READ, true)
PASS_KERNEL(pass_read, FLOW_READ, false)
PASS_KERNEL(pass_write, FLOW_WRITE, false)
PASS_KERNEL(pass_copy, FLOW_COPY, false)

const void *kernel_pass_in_l1(void)
{
    return (const void *)pass_in_l1;
}

const void *kernel_pass(enum flow_kind kind)
{
    return (const void *)(kind == FLOW_READ    ? pass_read
                          : kind == FLOW_WRITE ? pass_write
                                               : pass_copy);
}
