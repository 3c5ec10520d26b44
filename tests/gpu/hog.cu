// Keeps the GPU and its memory busy until standard input is closed.
#include <cstdio>
#include <poll.h>

__global__ void churn(float *values, size_t count)
{
    for (int pass = 0; pass < 8; pass++)
        for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count;
             i += gridDim.x * blockDim.x)
            values[i] += 1;
}

int main()
{
    const size_t count = 1 << 27;
    float *values = nullptr;
    if (cudaMalloc(&values, count * sizeof *values) != cudaSuccess)
        return 1;
    puts("busy");
    fflush(stdout);
    for (pollfd input = {0, POLLIN, 0}; poll(&input, 1, 0) == 0;) {
        for (int i = 0; i < 16; i++)
            churn<<<1024, 1024>>>(values, count);
        if (cudaDeviceSynchronize() != cudaSuccess)
            return 1;
    }
    return 0;
}
