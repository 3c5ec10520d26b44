// Shows why --exact reads higher than the default sweep just before an edge of L2: lines are lost
// with time, also while nothing runs. It warms a chain with 256 threads, leaves the GPU idle for a
// while or makes the driver work, and then times one thread. It shares no code with l2chase.
//
//     nvcc -arch=native evidence/edge_ageing.cu -o ageing && ./ageing 24 49     # sizes in MiB
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <thread>
#include <vector>

constexpr int WIDTH = 256, TIMED_HOPS = 8192, REPEATS = 8;

struct alignas(128) node {
    node *next, *ahead;
};

static void check(cudaError_t error)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(error));
        exit(1);
    }
}

__device__ node *follow(node *const *link)
{
    return (node *)__ldcg((const unsigned long long *)link);
}

// Every kernel is one block, which an idle GPU gives to the same SM each time. After whole laps of
// a chain whose length is a multiple of WIDTH, each thread is where it began.
__global__ void warm(node **starts, size_t rounds)
{
    node *at = follow(starts + threadIdx.x);
    for (size_t round = 0; round < rounds; round++) {
        at = follow(&at->ahead);
        __syncthreads();
    }
    if (!at)
        __trap();
}

__global__ void time_hops(node *at, double *cycles)
{
    long long start = clock64();
    for (int hop = 0; hop < TIMED_HOPS; hop++)
        at = follow(&at->next);
    if (at)
        *cycles += (double)(clock64() - start) / TIMED_HOPS;
}

static void allocate_and_free()
{
    void *buffer;
    check(cudaMalloc(&buffer, 2 << 20));
    check(cudaFree(buffer));
}

static void measure(double mib, double *cycles)
{
    size_t count = (size_t)(mib * (1 << 20)) / sizeof(node) / WIDTH * WIDTH;
    std::vector<size_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), std::mt19937_64(1));
    node *chain, **starts;
    check(cudaMalloc(&chain, count * sizeof *chain));
    check(cudaMallocHost(&starts, WIDTH * sizeof *starts));
    std::vector<node> nodes(count);
    for (size_t i = 0; i < count; i++)
        nodes[order[i]] = {chain + order[(i + 1) % count], chain + order[(i + WIDTH) % count]};
    for (size_t i = 0; i < WIDTH; i++)
        starts[i] = chain + order[i];
    check(cudaMemcpy(chain, nodes.data(), count * sizeof *chain, cudaMemcpyHostToDevice));
    auto cycles_after = [&](auto between) {
        *cycles = 0;
        for (int repeat = 0; repeat < REPEATS; repeat++) {
            warm<<<1, WIDTH>>>(starts, 4 * count / WIDTH);
            check(cudaDeviceSynchronize());
            between();
            time_hops<<<1, 1>>>(starts[0], cycles);
            check(cudaDeviceSynchronize());
        }
        return *cycles / REPEATS;
    };
    printf("%.1f MiB:", mib);
    for (int ms : {0, 4, 16, 64})
        printf("  %.1f cycles after %d ms",
               cycles_after([=] { std::this_thread::sleep_for(std::chrono::milliseconds(ms)); }),
               ms);
    printf("  %.1f after an allocation\n", cycles_after(allocate_and_free));
    check(cudaFree(chain));
    check(cudaFreeHost(starts));
}

int main(int argc, char **argv)
{
    double *cycles;
    check(cudaMallocHost(&cycles, sizeof *cycles));
    for (int i = 1; i < argc; i++)
        measure(std::max(atof(argv[i]), 2.0), cycles);
}
