// Chases of global memory with an explicit operator.
#include "chase_loop.cuh"
#include "policy.cuh"

#define LOAD_KERNEL(symbol, name, qualifiers, POLICY, capability, traits)                          \
    struct symbol##_hop : load_hop {                                                               \
        __device__ link next(link at)                                                              \
        {                                                                                          \
            asm volatile("ld.global" qualifiers ".u64 %0, [%0]" POLICY_OPERAND_##POLICY("%1") ";"  \
                         : "+l"(at)                                                                \
                         : "l"(policy_##POLICY())                                                  \
                         : "memory");                                                              \
            return at;                                                                             \
        }                                                                                          \
    };                                                                                             \
    CHASE_KERNEL(chase_##symbol)                                                                   \
    {                                                                                              \
        if constexpr (ARCH_HAS(capability))                                                        \
            chase<symbol##_hop>(job);                                                              \
    }

EXPLICIT_LOADS(LOAD_KERNEL)

struct atomic_hop : pointer_hop {
    uint64_t zero;

    __device__ link enter(const chase_job &job)
    {
        zero = job.zero;
        return job.links.origin;
    }

    __device__ link next(link at)
    {
        asm volatile("atom.global.add.u64 %0, [%0], %1;" : "+l"(at) : "l"(zero) : "memory");
        return at;
    }
};

CHASE_KERNEL(chase_atomic)
{
    chase<atomic_hop>(job);
}

// Swaps zero for zero. No link is zero, so the comparison fails; either way nothing would change.
struct cas_hop : pointer_hop {
    uint64_t expected, desired;

    // Mixing in the clock makes the compiler keep both zeros in registers. Otherwise it would
    // reload a parameter, or copy one operand to the other, inside the timed interval of a single
    // hop.
    __device__ link enter(const chase_job &job)
    {
        expected = read_cycles() & job.zero;
        desired = read_cycles() & job.zero;
        return job.links.origin;
    }

    __device__ link next(link at)
    {
        asm volatile("atom.global.cas.b64 %0, [%0], %1, %2;"
                     : "+l"(at)
                     : "l"(expected), "l"(desired)
                     : "memory");
        return at;
    }
};

CHASE_KERNEL(chase_cas)
{
    chase<cas_hop>(job);
}

struct acquire_hop : pointer_hop {
    __device__ link next(link at)
    {
        asm volatile("ld.acquire.gpu.global.u64 %0, [%0];" : "+l"(at)::"memory");
        return at;
    }
};

CHASE_KERNEL(chase_acquire)
{
    if constexpr (ARCH_HAS(70))
        chase<acquire_hop>(job);
}

// What `i = array[i]` costs: the address arithmetic is part of every hop.
template <bool THROUGH_L1> struct index_hop {
    using link = uint32_t;
    static constexpr link AHEAD = CHAIN_AHEAD_BYTES / sizeof(link);
    const link *array;

    __device__ link enter(const chase_job &job)
    {
        array = (const link *)job.base;
        return job.links.origin;
    }

    __device__ link next(link at)
    {
        if constexpr (THROUGH_L1)
            asm volatile("ld.global.ca.u32 %0, [%1];" : "=r"(at) : "l"(array + at) : "memory");
        else
            asm volatile("ld.global.cg.u32 %0, [%1];" : "=r"(at) : "l"(array + at) : "memory");
        return at;
    }
};

CHASE_KERNEL(chase_index_ca)
{
    chase<index_hop<true>>(job);
}

CHASE_KERNEL(chase_index_cg)
{
    chase<index_hop<false>>(job);
}

// These are in chase_copies.cu.
#define DECLARE_KERNEL(symbol, ...) CHASE_KERNEL(chase_##symbol);
COPY_HOPS(DECLARE_KERNEL)

const void *kernel_chase(enum mode mode)
{
#define BUILT_ENTRY(symbol, ...) kernel_chase_##symbol(),
#define OWN_ENTRY(symbol, ...) (const void *)chase_##symbol,
    const void *kernels[] = {BUILT_LOADS(BUILT_ENTRY) EXPLICIT_LOADS(OWN_ENTRY)
                                 OTHER_HOPS(OWN_ENTRY)};
    return kernels[mode];
}
