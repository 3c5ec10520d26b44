// Prints the set-aside, and the cycles a load of a chase over a third of L2, which pinned lines
// would crowd out. Unlike l2chase it releases nothing first. `leftovers pin` leaves some itself.
#include <cstdio>

static const size_t LINE = 128 / sizeof(unsigned);

__global__ void read_all(const unsigned *words, size_t lines, float *out)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < lines; i += gridDim.x * blockDim.x)
        if (__ldcg(words + i * LINE))
            *out = 0;
}

// All words are 0, so adding one to the next index only makes the loads wait for each other.
__global__ void chase(const unsigned *words, size_t lines, float *out)
{
    const int HOPS = 8192;
    unsigned at = 0;
    long long start = clock64();
    for (int hop = 0; hop < HOPS; hop++) {
        at += 1021 + __ldcg(words + at * LINE);
        at -= at >= lines ? lines : 0;
    }
    *out = (float)(clock64() - start + at % 2) / HOPS;
}

int main(int argc, char **)
{
    cudaDeviceProp gpu;
    size_t limit = 0;
    unsigned *words = nullptr;
    float *out = nullptr;
    cudaGetDeviceProperties(&gpu, 0);
    cudaDeviceGetLimit(&limit, cudaLimitPersistingL2CacheSize);
    const size_t lines = gpu.l2CacheSize / 128;
    cudaMalloc(&words, 5 * lines * 128);
    cudaMemset(words, 0, 5 * lines * 128);
    cudaMallocHost(&out, sizeof *out);
    read_all<<<256, 256>>>(words + 2 * lines * LINE, 3 * lines, out);
    if (argc > 1) {
        cudaStream_t stream;
        cudaStreamAttrValue window = {};
        window.accessPolicyWindow = {words + lines * LINE, (size_t)gpu.persistingL2CacheMaxSize, 1,
                                     cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
        cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, gpu.persistingL2CacheMaxSize);
        cudaStreamCreate(&stream);
        cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &window);
        read_all<<<256, 256, 0, stream>>>(words + lines * LINE, gpu.persistingL2CacheMaxSize / 128,
                                          out);
    }
    for (int lap = 0; lap < 3; lap++)
        read_all<<<1, 1024>>>(words, lines / 3, out);
    chase<<<1, 1>>>(words, lines / 3, out);
    return cudaDeviceSynchronize() || printf("%zu %.1f\n", limit, *out) < 0;
}
