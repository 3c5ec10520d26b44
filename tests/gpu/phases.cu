// A solver with other work in between: `phases KIND SECONDS`. It first runs the step until `tune`
// has answered, or for so long, and prints JSON. Changes are in percent, against the same work
// before the step began.
//
// other   memsets, copies, long kernels that write, and the step's kernel on other data follow it
// side    a kernel of 4.5 s runs in another stream
// gate    now and then the stream waits in a host function until ten more kernels are queued
// gates   it does so after every ten
// graph   the step is a graph, with sixty tiny kernels in it
// reset   it clears persistence, runs for a while, resets the GPU, and starts again
#include "counting.cuh"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <functional>

static const size_t LARGE_BYTES = 1 << 30;

__global__ void fill(uint4 *words, size_t count)
{
    for (size_t at = blockIdx.x * blockDim.x + threadIdx.x; at < count;
         at += gridDim.x * blockDim.x)
        words[at] = {1, 2, 3, 4};
}

__global__ void stay(long long ns)
{
    for (; ns > 0; ns -= 1000000)
        for (long long start = clock64(); clock64() - start < 2000000;) // a millisecond at 2 GHz
            continue;
}

// The median of the second to the sixth call, all queued at once.
static double call_us(cudaStream_t stream, const std::function<void()> &call)
{
    static cudaEvent_t marks[6];
    float ms[5];
    for (cudaEvent_t &mark : marks) {
        OK(mark ? cudaSuccess : cudaEventCreate(&mark));
        call();
        OK(cudaEventRecord(mark, stream));
    }
    OK(cudaStreamSynchronize(stream));
    for (int i = 0; i < 5; i++)
        OK(cudaEventElapsedTime(&ms[i], marks[i], marks[i + 1]));
    double second_ms = ms[0];
    std::sort(ms, ms + 5);
    return 1e3 * std::max<double>(second_ms, ms[2]);
}

struct other_work {
    uint4 *large;
    std::function<void()> calls[4];
    double alone_us[4];

    explicit other_work(cudaStream_t stream)
    {
        OK(cudaMalloc(&large, 2 * LARGE_BYTES));
        size_t count = LARGE_BYTES / sizeof *large;
        calls[0] = [=] { OK(cudaMemsetAsync(large, 1, LARGE_BYTES, stream)); };
        calls[1] = [=] {
            OK(cudaMemcpyAsync(large + count, large, LARGE_BYTES, cudaMemcpyDefault, stream));
        };
        calls[2] = [=] { fill<<<4096, 256, 0, stream>>>(large, 2 * count); };
        calls[3] = [=] {
            for (uint4 *at = large; at < large + 8 * COUNT; at += COUNT)
                add<<<COUNT / 1024, 256, 0, stream>>>(at, at + COUNT / 4, at + COUNT / 2,
                                                      at + 3 * COUNT / 4);
        };
        for (int i : {0, 1, 2, 3, 0, 1, 2, 3})
            alone_us[i] = call_us(stream, calls[i]);
    }

    double change_pct(cudaStream_t stream, int which)
    {
        return 100 * (call_us(stream, calls[which]) / alone_us[which] - 1);
    }
};

// The longest that the host is held up in a step, beyond what it has queued.
static double longest_pause_s(counting &work, double length, const std::function<void()> &step)
{
    double longest = 0;
    for (double start = seconds(), last = start; last - start < length;) {
        for (int i = 0; i < 20; i++)
            step();
        OK(cudaStreamSynchronize(work.stream));
        longest = std::max(longest, seconds() - last);
        last = seconds();
    }
    return longest;
}

static std::atomic<long> opened, reached;

static void wait_at_gate(void *)
{
    reached++;
    for (double start = seconds(); opened < reached && seconds() - start < 15;)
        continue;
}

static void pass_gate(counting &work)
{
    OK(cudaLaunchHostFunc(work.stream, wait_at_gate, nullptr));
    for (int i = 0; i < 5; i++)
        work.step();
    opened++;
}

static cudaGraphExec_t capture_step(counting &work, uint4 *spare)
{
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    OK(cudaStreamBeginCapture(work.stream, cudaStreamCaptureModeGlobal));
    work.step();
    work.steps--;
    for (int i = 0; i < 60; i++)
        number<<<1, 32, 0, work.stream>>>(spare);
    OK(cudaStreamEndCapture(work.stream, &graph));
    OK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    return executable;
}

static void follow_with_other_work(counting &work, other_work &other)
{
    const char *names[] = {"memset", "copy", "kernel", "data"};
    for (int i = 0; i < 4; i++) {
        time_us(work.stream, 0.15, [&] { work.step(); });
        printf("\"%s\": %.2f, ", names[i], other.change_pct(work.stream, i));
    }
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    auto is = [&](const char *kind) { return strcmp(argv[1], kind) == 0; };
    const double length = atof(argv[2]);
    if (is("reset")) {
        counting first;
        OK(cudaCtxResetPersistingL2Cache());
        time_us(first.stream, 1.5, [&] { first.step(); });
        OK(cudaDeviceReset());
        OK(cudaFree(nullptr));
        OK(cudaCtxResetPersistingL2Cache());
    }
    counting work;
    cudaStream_t side;
    OK(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
    stay<<<1, 1, 0, work.stream>>>(0); // loads the kernel, which waits for the GPU
    other_work other(work.stream);
    cudaGraphExec_t graph = capture_step(work, other.large);
    std::function<void()> step = [&] { work.step(); };
    int calls = 0;
    if (is("gates")) // The host runs equally far ahead in every phase.
        step = [&] {
            pass_gate(work);
            if (++calls % 20 == 0)
                OK(cudaStreamSynchronize(work.stream));
        };
    if (is("graph"))
        step = [&] { OK(cudaGraphLaunch(graph, work.stream)), work.steps++; };
    time_us(work.stream, 0.1, step); // a warm-up
    double alone_us = time_us(work.stream, 0.2, step), pause_s = 0;
    const double start = seconds();
    calls = 0;
    for (bool is_last = false; !is_last;) {
        is_last = has_verdict() || seconds() - start > length;
        pause_s = std::max(pause_s, longest_pause_s(work, is_last ? 0.1 : 0.4, step));
        if (is("gate"))
            pause_s = std::max(pause_s, longest_pause_s(work, 1e-9, [&] { pass_gate(work); }));
    }
    printf("{\"alone_us\": %.2f, ", alone_us);
    if (is("side")) {
        stay<<<1, 1, 0, side>>>(4500000000);
        pause_s = std::max(pause_s, longest_pause_s(work, 2, step));
        printf("\"meanwhile\": %.2f, ", other.change_pct(work.stream, 2));
        pause_s = std::max(pause_s, longest_pause_s(work, 2.8, step));
    }
    if (is("other"))
        follow_with_other_work(work, other);
    time_us(work.stream, 0.15, step);
    printf("\"step\": %.2f, ", 100 * (time_us(work.stream, 0.2, step) / alone_us - 1));
    work.check_sums();
    time_us(work.stream, 0.15, step);
    OK(cudaFree(work.sums));
    for (uint4 *array : work.terms)
        OK(cudaFree(array));
    printf("\"freed\": %.2f, \"pause_s\": %.3f}\n", other.change_pct(work.stream, 0), pause_s);
    return 0;
}
