// A pipeline of bulk copies, as a kernel's author would write it. It shares no code with l2chase.
//
// `tma_copy read BYTES` streams 4 GiB through shared memory with BYTES of loads in flight on each
// SM, and `tma_copy copy BYTES` also stores it. Prints GB/s, as events time it, of bytes read and
// written.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

constexpr unsigned STAGES = 4;
constexpr unsigned SLOTS = STAGES + 2; // a store may still be reading from the others
constexpr size_t TOTAL_BYTES = (size_t)4 << 30;

__host__ __device__ unsigned pattern(size_t word)
{
    return (unsigned)word * 2654435761U;
}

__global__ void fill(unsigned *words, size_t count)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        words[i] = pattern(i);
}

__global__ void check(const unsigned *words, size_t count)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        if (words[i] != pattern(i))
            __trap();
}

__device__ void wait_for(unsigned barrier, unsigned phase)
{
    for (unsigned done = 0, tries = 0; !done; tries++) {
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2;"
                     "selp.u32 %0, 1, 0, p; }"
                     : "=r"(done)
                     : "r"(barrier), "r"(phase)
                     : "memory");
        if (tries > 100000)
            __trap();
    }
}

template <bool STORES>
__global__ void pipeline(const char *from, char *to, size_t tiles, unsigned tile_bytes)
{
    extern __shared__ __align__(128) char slots[];
    __shared__ unsigned long long full[SLOTS];
    const unsigned ring = __cvta_generic_to_shared(slots), bars = __cvta_generic_to_shared(full);
    for (unsigned i = 0; i < SLOTS; i++)
        asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(bars + 8 * i));
    asm volatile("fence.proxy.async;" ::: "memory");
    size_t ahead = blockIdx.x;
    unsigned head = 0, tail = 0, phase = 0;
    auto fetch = [&] {
        if (ahead < tiles)
            asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%3], %2;"
                         "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                         "[%0], [%1], %2, [%3];" ::"r"(ring + head * tile_bytes),
                         "l"(from + ahead * tile_bytes), "r"(tile_bytes), "r"(bars + 8 * head)
                         : "memory");
        ahead += gridDim.x;
        head = head + 1 < SLOTS ? head + 1 : 0;
    };
    for (unsigned i = 0; i < STAGES; i++)
        fetch();
    for (size_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
        wait_for(bars + 8 * tail, phase);
        if (STORES)
            asm volatile("cp.async.bulk.wait_group.read 1;" ::: "memory");
        fetch();
        if (STORES)
            asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;"
                         "cp.async.bulk.commit_group;" ::"l"(to + tile * tile_bytes),
                         "r"(ring + tail * tile_bytes), "r"(tile_bytes)
                         : "memory");
        tail = tail + 1 < SLOTS ? tail + 1 : 0;
        phase ^= tail == 0;
    }
    asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    const bool stores = !strcmp(argv[1], "copy");
    const unsigned tile_bytes = strtoul(argv[2], nullptr, 10) / STAGES / 128 * 128;
    const size_t tiles = TOTAL_BYTES / tile_bytes, words = tiles * tile_bytes / sizeof(unsigned);
    const auto kernel = stores ? pipeline<true> : pipeline<false>;
    char *from = nullptr, *to = nullptr;
    cudaEvent_t start, end;
    int sms = 0;
    if (cudaMalloc(&from, TOTAL_BYTES) || (stores && cudaMalloc(&to, TOTAL_BYTES)) ||
        cudaEventCreate(&start) || cudaEventCreate(&end) ||
        cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0) ||
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             SLOTS * tile_bytes))
        return 1;
    fill<<<sms, 1024>>>((unsigned *)from, words);
    float ms[9];
    for (float &each : ms) {
        cudaEventRecord(start);
        kernel<<<sms, 1, SLOTS * tile_bytes>>>(from, to, tiles, tile_bytes);
        if (cudaGetLastError() || cudaEventRecord(end) || cudaEventSynchronize(end) ||
            cudaEventElapsedTime(&each, start, end))
            return 1;
    }
    if (stores)
        check<<<sms, 1024>>>((const unsigned *)to, words);
    std::sort(ms, ms + 9);
    printf("%.1f\n", (stores ? 2.0 : 1.0) * tiles * tile_bytes / ms[4] / 1e6);
    return cudaDeviceSynchronize() != cudaSuccess;
}
