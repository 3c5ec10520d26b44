// Chases in which a hop copies its node to shared memory, and reads the next pointer there.
#include "chase_loop.cuh"
#include "policy.cuh"

extern __shared__ __align__(BULK_HEADER_BYTES)
char copy_pool[];

__device__ __forceinline__ uint64_t read_copied_link(uint32_t copy)
{
    uint64_t link;
    asm volatile("ld.shared.u64 %0, [%1];" : "=l"(link) : "r"(copy) : "memory");
    return link;
}

template <bool THROUGH_L1> struct async_hop : pointer_hop {
    uint32_t copy;

    __device__ link enter(const chase_job &job)
    {
        copy = __cvta_generic_to_shared(copy_pool);
        return job.links.origin;
    }

    __device__ link next(link at)
    {
        if constexpr (THROUGH_L1)
            asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(copy), "l"(at),
                         "n"((int)COPY_GRAIN_BYTES)
                         : "memory");
        else
            asm volatile("cp.async.cg.shared.global [%0], [%1], %2;" ::"r"(copy), "l"(at),
                         "n"((int)COPY_GRAIN_BYTES)
                         : "memory");
        asm volatile("cp.async.wait_all;" ::: "memory");
        return read_copied_link(copy);
    }
};

// A wide walk (see chain.h) uses ordinary loads in place of copies. Copies would need shared memory
// for each of its threads, which would make L1 smaller.
template <bool THROUGH_L1>
__device__ __forceinline__ uint64_t hop_ahead(async_hop<THROUGH_L1> &, uint64_t at, uint32_t word)
{
    return load_link<THROUGH_L1>(at + word * CHAIN_AHEAD_BYTES);
}

CHASE_KERNEL(chase_cp_async_ca)
{
    if constexpr (ARCH_HAS(80))
        chase<async_hop<true>>(job);
}

CHASE_KERNEL(chase_cp_async_cg)
{
    if constexpr (ARCH_HAS(80))
        chase<async_hop<false>>(job);
}

#if __CUDA_ARCH__ >= 900
struct bulk_hop : pointer_hop {
    // Each try gives up after a time that the hardware sets. Unlike the clock, a count of them
    // stands still while the context is switched out.
    static constexpr uint32_t MOST_TRIES = 1 << 24;
    uint32_t barrier, bytes, parity = 0;
    uint64_t zero;

    __device__ link enter(const chase_job &job)
    {
        // Mixing in the clock makes the compiler keep these in registers. Otherwise it may compute
        // them anew between a link's arrival and the next copy, which adds to the hop.
        barrier = __cvta_generic_to_shared(copy_pool) ^ (read_cycles() & job.zero);
        bytes = job.copy_bytes + (read_cycles() & job.zero);
        zero = job.zero;
        if (threadIdx.x == 0)
            asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;"
                         "fence.proxy.async.shared::cta;" ::"r"(barrier)
                         : "memory");
        return job.links.origin;
    }

    // expect_tx comes after the copy, so that it runs while the copy is in flight. The barrier's
    // phase cannot end before it, since it is also the barrier's one arrival. Without elect.sync,
    // the compiler wraps the copy in a loop over the lanes.
    __device__ link next(link at)
    {
        asm volatile("{ .reg .pred p; .reg .u32 tries;"
                     "  elect.sync _|p, 0xffffffff;"
                     "  @p cp.async.bulk." OWN_SHARED ".global.mbarrier::complete_tx::bytes"
                     "      [%0], [%1], %2, [%3];"
                     "  mbarrier.arrive.expect_tx.shared::cta.b64 _, [%3], %2;"
                     "  mov.u32 tries, 0;"
                     "again:"
                     "  add.u32 tries, tries, 1;"
                     "  setp.eq.u32 p, tries, %5;"
                     "  @p trap;"
                     "  mbarrier.try_wait.parity.shared::cta.b64 p, [%3], %4;"
                     "  @!p bra again; }" ::"r"(barrier + BULK_HEADER_BYTES),
                     "l"(at), "r"(bytes), "r"(barrier), "r"(parity), "n"(MOST_TRIES)
                     : "memory");
        parity ^= 1;
        return read_copied_link(barrier + BULK_HEADER_BYTES);
    }
};

// With long copies, four rounds between reads of the clock would look like a context switch.
template <> constexpr uint32_t WIDE_ROUNDS_PER_LOOK<bulk_hop> = 1;

// Loads from every sector that the copy would bring.
__device__ __forceinline__ uint64_t hop_ahead(bulk_hop &hop, uint64_t at, uint32_t word)
{
    constexpr uint32_t SECTOR_BYTES = 32;
    uint64_t link = load_link<false>(at + word * CHAIN_AHEAD_BYTES);
#pragma unroll 4
    for (uint32_t offset = SECTOR_BYTES; offset < hop.bytes; offset += SECTOR_BYTES)
        link |= load_link<false>(at + offset) & hop.zero;
    return link;
}
#endif

CHASE_KERNEL(chase_bulk)
{
#if __CUDA_ARCH__ >= 900
    chase<bulk_hop>(job);
#endif
}
