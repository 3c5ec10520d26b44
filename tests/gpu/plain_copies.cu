// The textbook timing of the host's link, by events: `plain_copies BYTES` prints the GB/s of copies
// to the GPU, from it and both ways, and of a kernel that reads host memory.
#include <cstdio>
#include <cstdlib>

__global__ void read_all(const uint4 *values, size_t count, unsigned *sink)
{
    unsigned sum = 0;
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        uint4 value = values[i];
        sum += value.x ^ value.y ^ value.z ^ value.w;
    }
    if (sum == 12345)
        *sink = sum;
}

int main(int, char **argv)
{
    const size_t bytes = strtoull(argv[1], nullptr, 10);
    const int repeats = 16;
    char *host = nullptr, *own = nullptr;
    cudaStream_t in, out; // they wait for the default stream, and it for them
    cudaEvent_t start, end;
    if (cudaMallocHost(&host, 2 * bytes) || cudaMalloc(&own, 2 * bytes) || cudaStreamCreate(&in) ||
        cudaStreamCreate(&out) || cudaEventCreate(&start) || cudaEventCreate(&end))
        return 1;
    for (int traffic = 0; traffic < 4; traffic++) {
        for (int i = -1; i < repeats; i++) {
            if (i == 0)
                cudaEventRecord(start);
            if (traffic == 0 || traffic == 2)
                cudaMemcpyAsync(own, host, bytes, cudaMemcpyHostToDevice, in);
            if (traffic == 1 || traffic == 2)
                cudaMemcpyAsync(host + bytes, own + bytes, bytes, cudaMemcpyDeviceToHost, out);
            if (traffic == 3)
                read_all<<<128, 1024, 0, in>>>((uint4 *)host, bytes / 16, (unsigned *)own);
        }
        float ms = 0;
        if (cudaEventRecord(end) || cudaEventSynchronize(end) ||
            cudaEventElapsedTime(&ms, start, end))
            return 1;
        printf("%.2f\n", (traffic == 2 ? 2.0 : 1.0) * repeats * bytes / ms / 1e6);
    }
    return 0;
}
