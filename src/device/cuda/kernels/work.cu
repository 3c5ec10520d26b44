// The kernels with which `persist` imitates a user's program. Like an ordinary program's, they have
// many small blocks. They never change the values in the hot data, since a chain lies in it.
#include "clocks.cuh"

namespace
{

// The first block notes the kernel's start, and the last few its end.
struct span_keeper {
    span *to;

    __device__ span_keeper(span *where) : to(where)
    {
        if (blockIdx.x == 0 && threadIdx.x == 0)
            to->start_ns = read_ns();
    }

    // `used` depends on the thread's loads, which would otherwise be optimised away.
    __device__ void end(uint32_t used)
    {
        if (used == 0x5bd1e995U || (threadIdx.x == 0 && blockIdx.x + 128 >= gridDim.x))
            atomicMax((unsigned long long *)&to->end_ns, read_ns());
    }
};

// The thread's `i`th vector of a range; NULL if it has fewer.
__device__ __forceinline__ uint4 *vector_of(const work_range &range, uint32_t i)
{
    uint64_t tile = (blockIdx.x * range.tiles_per_block >> 24) + i;
    uint64_t index = tile * WORK_THREADS + threadIdx.x;
    bool is_own = tile < (blockIdx.x + 1) * range.tiles_per_block >> 24 && index < range.vectors;
    return is_own ? (uint4 *)range.base + index : nullptr;
}

template <bool STREAMS> __device__ __forceinline__ uint4 load(const uint4 *from)
{
    uint4 value = {};
    if (from && STREAMS)
        value = __ldcs(from);
    else if (from)
        asm volatile("ld.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(value.x), "=r"(value.y), "=r"(value.z), "=r"(value.w)
                     : "l"(from));
    return value;
}

template <bool STREAMS> __device__ __forceinline__ void store(uint4 *to, uint4 value)
{
    if (to && STREAMS)
        __stcs(to, value);
    else if (to)
        asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(value.x),
                     "r"(value.y), "r"(value.z), "r"(value.w));
}

__device__ __forceinline__ uint32_t fold(const uint4 (&values)[WORK_DEPTH])
{
    uint32_t sum = 0;
    for (const uint4 &value : values)
        sum += value.x ^ value.y ^ value.z ^ value.w;
    return sum;
}

// The address of the thread's `i`th word; NULL if it has fewer. Neighbouring threads share a
// look-up of several words.
__device__ __forceinline__ char *word_of(const work_job &job, uint32_t i)
{
    uint32_t word = (blockIdx.x * WORK_DEPTH + i) * WORK_THREADS + threadIdx.x;
    uint32_t lookup = word / job.words_per_lookup;
    uint32_t bits = lookup * 0x9e3779b1U + job.seed; // then the finaliser of MurmurHash3
    bits = (bits ^ (bits >> 16)) * 0x85ebca6bU;
    bits = (bits ^ (bits >> 13)) * 0xc2b2ae35U;
    uint64_t place = __umulhi(bits ^ (bits >> 16), job.places);
    uint64_t index = place * job.words_per_lookup + (word - lookup * job.words_per_lookup);
    return word < job.words ? job.reads.base + index * job.word_bytes : nullptr;
}

} // namespace

template <bool STREAMS_LOADS, bool STREAMS_STORES>
__global__ void __launch_bounds__(WORK_THREADS) work_pass(work_job job)
{
    span_keeper keeper(job.span);
    uint4 values[WORK_DEPTH];
#pragma unroll
    for (int i = 0; i < WORK_DEPTH; i++)
        values[i] = load<STREAMS_LOADS>(vector_of(job.reads, i));
    uint32_t sum = fold(values);
#pragma unroll
    for (int i = 0; i < WORK_DEPTH; i++)
        store<STREAMS_STORES>(vector_of(job.writes, i), {sum & job.zero, threadIdx.x, 0, 0});
    keeper.end(sum);
}

extern "C" __global__ void __launch_bounds__(WORK_THREADS) work_update(work_job job)
{
    span_keeper keeper(job.span);
    uint4 values[WORK_DEPTH];
#pragma unroll
    for (int i = 0; i < WORK_DEPTH; i++)
        values[i] = load<false>(vector_of(job.reads, i));
#pragma unroll
    for (int i = 0; i < WORK_DEPTH; i++) {
        values[i].x += job.zero;
        store<false>(vector_of(job.reads, i), values[i]);
    }
    keeper.end(0);
}

extern "C" __global__ void __launch_bounds__(WORK_THREADS) work_lookup(work_job job)
{
    span_keeper keeper(job.span);
    uint4 values[WORK_DEPTH] = {};
#pragma unroll
    for (int i = 0; i < WORK_DEPTH; i++) {
        const char *word = word_of(job, i);
        if (job.word_bytes == sizeof(uint4))
            values[i] = load<false>((const uint4 *)word);
        else if (word)
            values[i].x = *(const uint32_t *)word;
    }
    keeper.end(fold(values));
}

extern "C" __global__ void __launch_bounds__(WORK_THREADS) work_atomic(work_job job)
{
    span_keeper keeper(job.span);
#pragma unroll
    for (int i = 0; i < WORK_DEPTH; i++)
        if (char *word = word_of(job, i))
            atomicAdd((uint32_t *)word, job.zero);
    keeper.end(0);
}

const void *kernel_work(const struct work *work)
{
    void (*const passes[2][2])(work_job) = {{work_pass<false, false>, work_pass<false, true>},
                                            {work_pass<true, false>, work_pass<true, true>}};
    void (*const kernels[])(work_job) = {passes[work->streams_loads][work->streams_stores],
                                         work_update, work_lookup, work_atomic};
    return (const void *)kernels[work->kind];
}
