// Pairs of SMs pass a word back and forth: one stores, and the other polls until it sees that.
#include "clocks.cuh"
#include "policy.cuh"

namespace handoff
{
constexpr uint32_t TRIPS = 4; // there and back, that are timed on one word
constexpr uint32_t POLLS_PER_LOOK = 256;
constexpr uint32_t PHASE_CYCLES = 512;     // more than a poll takes
constexpr uint32_t RESTING_CYCLES = 20000; // so that no SM takes a second block from another

#define WORD(name, Own, constraint, store_text, load_text)                                         \
    struct name {                                                                                  \
        uint64_t theirs;                                                                           \
        Own own;                                                                                   \
        __device__ __forceinline__ void store(uint32_t value) const                                \
        {                                                                                          \
            asm volatile(store_text ".u32 [%0], %1;" ::"l"(theirs), "r"(value) : "memory");        \
        }                                                                                          \
        __device__ __forceinline__ uint32_t load() const                                           \
        {                                                                                          \
            uint32_t value;                                                                        \
            asm volatile(load_text ".u32 %0, [%1];" : "=r"(value) : constraint(own) : "memory");   \
            return value;                                                                          \
        }                                                                                          \
    };

// In global memory both sides use one word. In a cluster each polls its own shared memory, and
// stores through a generic address: one of 32 bits would be widened again before every store.
WORD(relaxed_global, uint64_t, "l", "st.relaxed.gpu.global", "ld.relaxed.gpu.global")
WORD(ordered_global, uint64_t, "l", "st.release.gpu.global", "ld.acquire.gpu.global")
WORD(relaxed_shared, uint32_t, "r", "st.relaxed.cluster", "ld.relaxed.cluster.shared::cta")
WORD(ordered_shared, uint32_t, "r", "st.release.cluster", "ld.acquire.cluster.shared::cta")

template <class Word>
__device__ __forceinline__ bool await(const Word &word, uint32_t value, uint64_t deadline_ns)
{
    do {
        uint32_t seen, polls = POLLS_PER_LOOK;
#pragma unroll 1
        do
            seen = word.load();
        while ((seen != value) & (--polls > 0));
        if (__builtin_expect(seen == value, true))
            return true;
    } while (read_ns() < deadline_ns);
    return false;
}

__device__ __forceinline__ void stay(uint32_t cycles)
{
    for (uint64_t start = read_cycles(); read_cycles() - start < cycles;)
        ;
}

__device__ __forceinline__ uint32_t random_below(uint32_t bound, uint32_t seed)
{
    uint32_t bits = seed * 0x9e3779b9U;
    return __umulhi((bits ^ bits >> 15) * 0x85ebca6bU, bound);
}

// Passes one word back and forth. The SM that `serves` stores first and keeps the time. The word
// starts at 0, and the first trip, which waits for the partner, is not timed. Returns the cycles
// for one way to the server and 0 to its partner, or NO_PARTNER.
//
// The two polling loops lock into a phase, which moves the time by up to a tenth and would carry
// over from word to word. So the server starts after a random wait.
template <class Word>
__device__ __forceinline__ float rally(const Word &word, bool serves, uint32_t seed,
                                       uint64_t deadline_ns)
{
    if (!serves) {
#pragma unroll
        for (uint32_t value = 1; value < 2 * (TRIPS + 1); value += 2) {
            if (!await(word, value, deadline_ns))
                return NO_PARTNER;
            word.store(value + 1);
        }
        return 0;
    }
    stay(random_below(PHASE_CYCLES, seed));
    uint64_t start = 0;
#pragma unroll
    for (uint32_t value = 1; value < 2 * (TRIPS + 1); value += 2) {
        word.store(value);
        if (!await(word, value + 1, deadline_ns))
            return NO_PARTNER;
        start = value == 1 ? read_cycles() : start;
    }
    return (float)cycles_between(start, read_cycles()) / (2 * TRIPS);
}

// Results stay in shared memory until the end, as a release would wait for a store to the host.
__device__ __forceinline__ handoff_report &own_report()
{
    __shared__ handoff_report report;
    return report;
}

__device__ __forceinline__ void finish(const handoff_job &job, watch &watch, uint64_t start_cycles)
{
    own_report().block_cycles = cycles_between(start_cycles, read_cycles());
    watch.report(&job.blocks[blockIdx.x]);
    job.reports[blockIdx.x] = own_report();
}

template <class Word> __global__ void hand_off_globally(const __grid_constant__ handoff_job job)
{
    const int seat = job.seats[read_sm() % DEVICE_MAX_SMS];
    if (seat < 0) {
        stay(RESTING_CYCLES);
        return;
    }
    const uint64_t start_cycles = read_cycles();
    watch watch;
    own_report() = {};
    uint32_t index = job.seed + seat / 2 * HANDOFF_BATCHES * job.batch_words;
    float cycles = 0;
    for (uint32_t batch = 0; batch < HANDOFF_BATCHES && cycles != NO_PARTNER; batch++) {
        float sum = 0;
        for (uint32_t i = 0; i < job.batch_words && cycles != NO_PARTNER; i++, index++) {
            // An odd step visits every line once, and spreads a batch over all of L2.
            uint64_t address =
                (uint64_t)job.base + (index * 0x9e3779b9U & job.line_mask) * GPU_LINE_BYTES;
            cycles =
                rally(Word{address, address}, seat % 2 == 0, index, watch.start_ns + job.limit_ns);
            sum += cycles;
            watch.look();
        }
        own_report().cycles[batch] = cycles == NO_PARTNER ? cycles : sum / job.batch_words;
    }
    finish(job, watch, start_cycles);
}

// This cannot hang: the hardware runs all blocks of a cluster at once, and every wait before it has
// a deadline.
__device__ __forceinline__ void sync_cluster()
{
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

// In round r, each block meets the one whose rank differs from its own by the bits of r.
template <class Word> __global__ void hand_off_in_cluster(const __grid_constant__ handoff_job job)
{
    if constexpr (ARCH_HAS(90)) {
        __shared__ uint32_t words[HANDOFF_MAX_CLUSTER];
        const uint64_t start_cycles = read_cycles();
        const uint32_t rank = blockIdx.x % job.cluster_blocks;
        watch watch;
        own_report() = {};
        for (uint32_t &word : words)
            word = 0;
        sync_cluster();
        for (uint32_t round = 1; round < job.cluster_blocks; round++) {
            const uint32_t own = __cvta_generic_to_shared(&words[round]), peer = rank ^ round;
            uint64_t theirs;
            asm("mapa.u64 %0, %1, %2;" : "=l"(theirs) : "l"(&words[round]), "r"(peer));
            own_report().cycles[peer] = rally(Word{theirs, own}, rank < peer,
                                              job.seed + blockIdx.x * HANDOFF_MAX_CLUSTER + round,
                                              watch.start_ns + job.limit_ns);
            sync_cluster();
            watch.look();
        }
        // Blocks leave at random times, so that later clusters are formed from other sets of SMs.
        stay(random_below(HANDOFF_STAY_CYCLES, ~job.seed + blockIdx.x));
        finish(job, watch, start_cycles);
    }
}
} // namespace handoff

const void *kernel_handoff(enum memory_kind kind, enum handoff_mode mode)
{
    using namespace handoff;
    const bool is_relaxed = mode == HANDOFF_RELAXED;
    if (kind == MEMORY_CLUSTER)
        return (const void *)(is_relaxed ? hand_off_in_cluster<relaxed_shared>
                                         : hand_off_in_cluster<ordered_shared>);
    return (const void *)(is_relaxed ? hand_off_globally<relaxed_global>
                                     : hand_off_globally<ordered_global>);
}
