// Steps for the parts of a plan that are no pin: `plans KIND SECONDS [MIB]`. It runs its step until
// `tune` has answered, or for so long, checks its results, and prints JSON. Changes are in percent,
// against the step at the start.
//
// eager    two sums of MIB each take four large terms in turn; a pin cannot hold both
// graph    the same as a graph
// updates  the graph's source, a node's parameters and then all of it change, with steps between
// disables a node is disabled, and later enabled
// moves    the graph is launched in two streams in turn
// slow     a graph of tiny kernels, after two streams have overlapped once
// relapse  they overlap in every step
#include "counting.cuh"

#include <cstring>

enum { LAUNCHES = 8, ROWS = 3, TICKS = 500 };

// The tripling makes the order of launches show in the result.
__global__ void add_rows(uint4 *sums, const uint4 *rows, unsigned factor)
{
    unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
    uint4 a = sums[at];
    a = {3 * a.x, 3 * a.y, 3 * a.z, 3 * a.w};
    for (unsigned row = 0; row < ROWS; row++) {
        uint4 b = rows[row * gridDim.x * blockDim.x + at];
        a = {a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z, a.w + factor * b.w};
    }
    sums[at] = a;
}

__global__ void tick(unsigned *count)
{
    ++*count;
}

__global__ void spin()
{
    for (long long start = clock64(); clock64() - start < 200000;)
        continue;
}

static cudaStream_t stream, side;
static const char *kind;

static bool is(const char *name)
{
    return strcmp(kind, name) == 0;
}

struct summing {
    struct launch {
        uint4 *sums, *rows;
        unsigned factor;
        bool is_enabled;
        void *arguments[3];
    } launches[LAUNCHES];
    unsigned blocks, expected[2] = {1, 1};
    cudaGraph_t graph;
    cudaGraphNode_t nodes[LAUNCHES];
    cudaGraphExec_t executable = nullptr;

    summing(unsigned mib, bool is_graph) : blocks(mib * 256)
    {
        uint4 *sums[] = {numbered(1), numbered(1)};
        for (int i = 0; i < LAUNCHES; i++) {
            launch &at = launches[i];
            at = {
                sums[2 * i / LAUNCHES], numbered(ROWS), 1, true, {&at.sums, &at.rows, &at.factor}};
        }
        if (is_graph) {
            graph = build(nodes);
            OK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
        }
        step();
    }

    uint4 *numbered(size_t rows)
    {
        uint4 *words;
        OK(cudaMalloc(&words, rows * blocks * 256 * sizeof *words));
        for (size_t row = 0; row < rows; row++)
            number<<<blocks, 256, 0, stream>>>(words + row * blocks * 256);
        return words;
    }

    cudaKernelNodeParams parameters(int i)
    {
        return {(void *)add_rows, dim3(blocks), dim3(256), 0, launches[i].arguments, nullptr};
    }

    cudaGraph_t build(cudaGraphNode_t *made)
    {
        cudaGraph_t built;
        OK(cudaGraphCreate(&built, 0));
        for (int i = 0; i < LAUNCHES; i++) {
            cudaKernelNodeParams own = parameters(i);
            OK(cudaGraphAddKernelNode(&made[i], built, i ? &made[i - 1] : nullptr, i > 0, &own));
        }
        return built;
    }

    void step(cudaStream_t in = stream)
    {
        if (executable)
            OK(cudaGraphLaunch(executable, in));
        for (int i = 0; i < LAUNCHES; i++) {
            const launch &at = launches[i];
            unsigned &sum = expected[2 * i / LAUNCHES];
            if (!executable)
                add_rows<<<blocks, 256, 0, in>>>(at.sums, at.rows, at.factor);
            sum = at.is_enabled ? 3 * sum + ROWS * at.factor : sum;
        }
    }

    void set_factor(int i, unsigned factor)
    {
        launches[i].factor = factor;
        cudaKernelNodeParams own = parameters(i);
        OK(cudaGraphExecKernelNodeSetParams(executable, nodes[i], &own));
    }

    void enable(int i, bool is_enabled)
    {
        OK(cudaGraphNodeSetEnabled(executable, nodes[i], launches[i].is_enabled = is_enabled));
    }

    void update()
    {
        cudaGraphNode_t made[LAUNCHES];
        cudaGraphExecUpdateResultInfo result;
        for (launch &at : launches)
            at.factor += 10;
        cudaGraph_t other = build(made);
        OK(cudaGraphExecUpdate(executable, other, &result));
        OK(cudaGraphDestroy(other));
    }

    // This must not reach the executable.
    void change_source(int i)
    {
        launches[i].factor++;
        cudaKernelNodeParams own = parameters(i);
        OK(cudaGraphKernelNodeSetParams(nodes[i], &own));
        launches[i].factor--;
    }

    // CUDA runs the launches of one executable one after the other, whatever their streams.
    void take_turns()
    {
        for (int i = 0; i < 20; i++)
            step(i % 2 ? stream : side);
    }

    bool is_right()
    {
        OK(cudaStreamSynchronize(side));
        return holds_multiples(stream, launches[0].sums, blocks * 1024, expected[0]) &&
               holds_multiples(stream, launches[LAUNCHES - 1].sums, blocks * 1024, expected[1]);
    }
};

static void run_sums(summing &work, double length)
{
    unsigned steps = 0;
    auto step = [&] { // with a short queue, so that each phase ends on time
        work.step();
        if (++steps % 50 == 0)
            OK(cudaStreamSynchronize(stream));
    };
    printf("{\"set_aside_bytes\": %zu", set_aside());
    const double alone_us = time_us(stream, 0.02, step);
    // Launches are still queued when the change comes, and the next follows it at once.
    auto after = [&](const char *name, auto change) {
        for (int i = 0; i < 20; i++)
            work.step();
        change();
        time_us(stream, 0.15, step);
        printf(", \"%s\": %.2f", name, 100 * (time_us(stream, 0.1, step) / alone_us - 1));
    };
    await_verdict(length, step);
    after("step", [] {});
    if (is("updates")) {
        after("source", [&] { work.change_source(6); });
        after("parameters", [&] { work.set_factor(1, 5); });
        after("updated", [&] { work.update(); });
        after("old_node", [&] { work.set_factor(5, 7); });
    }
    if (is("disables")) {
        after("disabled", [&] { work.enable(2, false); });
        after("enabled", [&] { work.enable(2, true); });
    }
    if (is("moves"))
        after("moved", [&] { work.take_turns(); });
    printf(", \"alone_us\": %.2f}\n", alone_us);
    fflush(stdout);
    CHECK(work.is_right());
}

static void overlap()
{
    spin<<<1, 1, 0, stream>>>();
    spin<<<1, 1, 0, side>>>();
    OK(cudaStreamSynchronize(side));
}

static void run_ticks(double length)
{
    unsigned *count, found, expected = 0;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    OK(cudaMalloc(&count, sizeof *count));
    OK(cudaMemsetAsync(count, 0, sizeof *count, stream));
    spin<<<1, 1, 0, stream>>>(); // loads the kernel, which waits for the GPU
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < TICKS; i++)
        tick<<<1, 1, 0, stream>>>(count);
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    auto replay = [&] {
        OK(cudaGraphLaunch(executable, stream));
        OK(cudaStreamSynchronize(stream));
        expected += TICKS;
    };
    replay();
    const double fresh_us = time_us(stream, 0.01, replay);
    for (int i = 0; i < 20; i++)
        overlap();
    const double slow_us = time_us(stream, 0.01, replay);
    await_verdict(length, [&] {
        if (is("relapse"))
            overlap();
        replay();
    });
    printf("{\"fresh_us\": %.1f, \"slow_us\": %.1f, \"after_us\": %.1f}\n", fresh_us, slow_us,
           time_us(stream, 0.1, replay));
    OK(cudaMemcpy(&found, count, sizeof found, cudaMemcpyDeviceToHost));
    CHECK(found == expected);
}

int main(int argc, char **argv)
{
    CHECK(argc >= 3);
    kind = argv[1];
    for (cudaStream_t *each : {&stream, &side})
        OK(cudaStreamCreateWithFlags(each, cudaStreamNonBlocking));
    if (is("slow") || is("relapse")) {
        run_ticks(atof(argv[2]));
        return 0;
    }
    summing work(argc > 3 ? atoi(argv[3]) : 20, !is("eager"));
    run_sums(work, atof(argv[2]));
    return 0;
}
