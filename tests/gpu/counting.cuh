// A step that gains from pinning and whose result can be checked: it adds four arrays to a fifth.
#pragma once

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(holds)                                                                               \
    ((holds) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #holds), _Exit(1)))
#define OK(call) CHECK((call) == 0)

static const size_t COUNT = 6 << 20, BYTES = COUNT * sizeof(unsigned);

__global__ void number(uint4 *words)
{
    unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
    words[at] = {4 * at, 4 * at + 1, 4 * at + 2, 4 * at + 3};
}

__global__ void add(uint4 *sums, const uint4 *first, const uint4 *second)
{
    unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
    uint4 a = sums[at], b = first[at], c = second[at];
    sums[at] = {a.x + b.x + c.x, a.y + b.y + c.y, a.z + b.z + c.z, a.w + b.w + c.w};
}

static double seconds()
{
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
}

static size_t set_aside()
{
    size_t bytes = 0;
    OK(cudaDeviceGetLimit(&bytes, cudaLimitPersistingL2CacheSize));
    return bytes;
}

struct counting {
    cudaStream_t stream;
    uint4 *sums, *terms[4];
    unsigned steps = 0;

    counting()
    {
        OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        for (uint4 **array : {&terms[0], &sums, &terms[1], &terms[2], &terms[3]}) {
            OK(cudaMalloc(array, BYTES));
            number<<<COUNT / 1024, 256, 0, stream>>>(*array);
        }
        step();
        OK(cudaStreamSynchronize(stream));
    }

    void step()
    {
        for (int i : {0, 2})
            add<<<COUNT / 1024, 256, 0, stream>>>(sums, terms[i], terms[i + 1]);
        steps++;
    }

    void check_sums()
    {
        std::vector<unsigned> host(COUNT);
        OK(cudaMemcpyAsync(host.data(), sums, BYTES, cudaMemcpyDeviceToHost, stream));
        OK(cudaStreamSynchronize(stream));
        for (unsigned at = 0; at < COUNT; at++)
            CHECK(host[at] == at * (1 + 4 * steps));
    }
};

// Microseconds for each call of `step`, over this many seconds.
template <class Step> static double time_us(cudaStream_t stream, double length, Step step)
{
    OK(cudaStreamSynchronize(stream));
    double start = seconds(), count = 0;
    for (; seconds() - start < length; count++)
        step();
    OK(cudaStreamSynchronize(stream));
    return 1e6 * (seconds() - start) / count;
}
