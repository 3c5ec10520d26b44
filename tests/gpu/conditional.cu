// A graph whose kernels lie in the body of a `while` node. They use three arrays of 25 MiB, which
// lie apart in a pool of 512 MiB. It needs CUDA 12.4.
//
//     conditional [--seconds S | --steps N]
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define CHECK(call)                                                                                \
    if (cudaError_t error = (call))                                                                \
    return fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(error)), 1

static const size_t MIB = 1 << 20, COUNT = 25 * MIB / sizeof(uint4);
static const int TURNS = 4, THREADS = 256, BURST = 50;

__device__ int turns_taken;

__global__ void mix(const uint4 *a, const uint4 *b, uint4 *out)
{
    unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
    uint4 x = a[at], y = b[at];
    out[at] = make_uint4(3 * x.y + y.x + at, x.z + y.y, x.w + y.z, x.x + y.w);
}

__global__ void decide(cudaGraphConditionalHandle again)
{
    cudaGraphSetConditional(again, ++turns_taken % TURNS != 0);
}

static double seconds()
{
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
}

static int build(uint4 *u, uint4 *v, uint4 *f, cudaStream_t stream, cudaGraphExec_t *instance)
{
    cudaGraph_t graph;
    cudaGraphNode_t loop;
    cudaGraphNodeParams node = {cudaGraphNodeTypeConditional};
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphConditionalHandleCreate(&node.conditional.handle, graph, 1,
                                           cudaGraphCondAssignDefault));
    node.conditional.type = cudaGraphCondTypeWhile;
    node.conditional.size = 1;
#if CUDART_VERSION >= 13000
    CHECK(cudaGraphAddNode(&loop, graph, nullptr, nullptr, 0, &node));
#else
    CHECK(cudaGraphAddNode(&loop, graph, nullptr, 0, &node));
#endif
    cudaGraph_t body = node.conditional.phGraph_out[0];
    CHECK(cudaStreamBeginCaptureToGraph(stream, body, nullptr, nullptr, 0,
                                        cudaStreamCaptureModeGlobal));
    mix<<<COUNT / THREADS, THREADS, 0, stream>>>(u, f, v);
    mix<<<COUNT / THREADS, THREADS, 0, stream>>>(v, f, u);
    decide<<<1, 1, 0, stream>>>(node.conditional.handle);
    CHECK(cudaStreamEndCapture(stream, &body));
    CHECK(cudaGraphInstantiate(instance, graph, 0));
    return 0;
}

int main(int argc, char **argv)
{
    const bool counts = argc > 2 && strcmp(argv[1], "--steps") == 0;
    const double length = argc > 2 ? atof(argv[2]) : 12;
    char *pool;
    cudaStream_t stream;
    cudaGraphExec_t instance;
    CHECK(cudaMalloc(&pool, 512 * MIB));
    CHECK(cudaMemset(pool, 1, 512 * MIB));
    CHECK(cudaStreamCreate(&stream));
    uint4 *u = (uint4 *)(pool + 32 * MIB);
    if (build(u, (uint4 *)(pool + 160 * MIB), (uint4 *)(pool + 400 * MIB), stream, &instance))
        return 1;
    if (counts) {
        for (int step = 0; step < length; step++)
            CHECK(cudaGraphLaunch(instance, stream));
        std::vector<uint4> values(COUNT);
        CHECK(cudaMemcpy(values.data(), u, COUNT * sizeof(uint4), cudaMemcpyDeviceToHost));
        unsigned long long checksum = 0;
        for (uint4 value : values)
            checksum = 1000003 * checksum + value.x;
        return printf("%016llx\n", checksum), 0;
    }
    for (double start = seconds(), since = start; since - start < length; since = seconds()) {
        long steps = 0;
        for (; seconds() - since < 0.5; steps += BURST) {
            for (int i = 0; i < BURST; i++)
                CHECK(cudaGraphLaunch(instance, stream));
            CHECK(cudaStreamSynchronize(stream));
        }
        printf("%5.1f s: %.2f us a step\n", seconds() - start, 1e6 * (seconds() - since) / steps);
        fflush(stdout);
    }
    return 0;
}
