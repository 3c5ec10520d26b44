// The whole GPU loads or stores a region, once, with any operator.
#include "clocks.cuh"
#include "policy.cuh"

namespace
{
constexpr uint64_t VECTOR_BYTES = 16;
constexpr int IN_FLIGHT = 4;

template <class Access>
__device__ __forceinline__ uint64_t pass(const stream_job &job, watch &watch)
{
    const bool same = job.order == ORDER_SAME;
    const uint64_t count = job.bytes / VECTOR_BYTES;
    const uint64_t threads = same ? blockDim.x : gridDim.x * blockDim.x;
    uint64_t sum = 0;
    for (uint64_t first = threadIdx.x + (same ? 0 : blockIdx.x * blockDim.x); first < count;
         first += IN_FLIGHT * threads) {
        uint64_t values[IN_FLIGHT] = {};
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++) {
            uint64_t index = first + i * threads;
            if (index < count)
                values[i] = Access::at(job.base + index * VECTOR_BYTES);
        }
        for (uint64_t value : values)
            sum += value;
        watch.look();
    }
    return sum;
}

template <class Access> __device__ __forceinline__ void stream(const stream_job &job)
{
    watch watch;
    uint64_t sum = 0;
#pragma unroll 1
    for (int i = 0; i <= job.repeats; i++)
        sum += pass<Access>(job, watch);
    // The loads must be used, or they would be optimised away.
    watch.longest |= __syncthreads_or(sum == 0x5bd1e9955bd1e995U);
    watch.report_block(job.blocks);
}
} // namespace

#define STREAM_KERNEL(symbol, capability)                                                          \
    extern "C" __global__ void __launch_bounds__(GRID_THREADS) stream_##symbol(stream_job job)     \
    {                                                                                              \
        if constexpr (ARCH_HAS(capability))                                                        \
            stream<symbol##_access>(job);                                                          \
    }

#define LOAD_KERNEL(symbol, name, qualifiers, POLICY, capability, traits)                          \
    struct symbol##_access {                                                                       \
        static __device__ uint64_t at(char *address)                                               \
        {                                                                                          \
            uint64_t low, high;                                                                    \
            asm volatile("ld.global" qualifiers                                                    \
                         ".v2.u64 {%0, %1}, [%2]" POLICY_OPERAND_##POLICY("%3") ";"                \
                         : "=l"(low), "=l"(high)                                                   \
                         : "l"(address), "l"(policy_##POLICY()));                                  \
            return low ^ high;                                                                     \
        }                                                                                          \
    };                                                                                             \
    STREAM_KERNEL(symbol, capability)

#define STORE_KERNEL(symbol, name, qualifiers, POLICY, capability, traits)                         \
    struct symbol##_access {                                                                       \
        static __device__ uint64_t at(char *address)                                               \
        {                                                                                          \
            asm volatile("st.global" qualifiers ".v2.u64 [%0], {%0, %0}" POLICY_OPERAND_##POLICY(  \
                             "%1") ";" ::"l"(address),                                             \
                         "l"(policy_##POLICY())                                                    \
                         : "memory");                                                              \
            return 0;                                                                              \
        }                                                                                          \
    };                                                                                             \
    STREAM_KERNEL(symbol, capability)

LOADS(LOAD_KERNEL)
STORES(STORE_KERNEL)

const void *kernel_stream(enum mode mode)
{
#define ENTRY(symbol, ...) (const void *)stream_##symbol,
#define NO_ENTRY(...) nullptr,
    const void *kernels[] = {LOADS(ENTRY) OTHER_HOPS(NO_ENTRY) STORES(ENTRY)};
    return kernels[mode];
}
