// A step that gains from pinning and whose result can be checked: it adds six arrays to a seventh.
// A kernel can stream only one of its three, and the other two still evict the sums.
#pragma once

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <sys/ioctl.h>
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

__global__ void add(uint4 *sums, const uint4 *first, const uint4 *second, const uint4 *third)
{
    unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
    uint4 a = sums[at], b = first[at], c = second[at], d = third[at];
    sums[at] = {a.x + b.x + c.x + d.x, a.y + b.y + c.y + d.y, a.z + b.z + c.z + d.z,
                a.w + b.w + c.w + d.w};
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

// The test writes to our input once `tune` has answered.
static bool has_verdict()
{
    int bytes = 0;
    return ioctl(0, FIONREAD, &bytes) == 0 && bytes > 0;
}

static bool holds_multiples(cudaStream_t stream, const uint4 *words, size_t count, unsigned factor)
{
    std::vector<unsigned> host(count);
    OK(cudaMemcpyAsync(host.data(), words, count * sizeof(unsigned), cudaMemcpyDeviceToHost,
                       stream));
    OK(cudaStreamSynchronize(stream));
    for (unsigned at = 0; at < count; at++)
        if (host[at] != at * factor)
            return false;
    return true;
}

struct counting {
    cudaStream_t stream;
    uint4 *sums, *terms[6];
    unsigned steps = 0;

    counting()
    {
        OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        for (uint4 **array :
             {&terms[0], &sums, &terms[1], &terms[2], &terms[3], &terms[4], &terms[5]}) {
            OK(cudaMalloc(array, BYTES));
            number<<<COUNT / 1024, 256, 0, stream>>>(*array);
        }
        step();
        OK(cudaStreamSynchronize(stream));
    }

    void step()
    {
        for (int i : {0, 3})
            add<<<COUNT / 1024, 256, 0, stream>>>(sums, terms[i], terms[i + 1], terms[i + 2]);
        steps++;
    }

    void check_sums()
    {
        CHECK(holds_multiples(stream, sums, COUNT, 1 + 6 * steps));
    }
};

// Until `tune` has answered, and at most for so many seconds.
template <class Step> static void await_verdict(double length, Step step)
{
    for (double start = seconds(); seconds() - start < length && !has_verdict();)
        for (int i = 0; i < 10; i++)
            step();
}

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
