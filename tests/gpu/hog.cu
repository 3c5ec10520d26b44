// Another user of the GPU: `hog KIND` works until its standard input is closed.
//
// kernels   saturates the GPU, which then switches between the processes
// upload    copies from the host without a pause
// download  copies to the host without a pause
// bursts    uploads for a fraction of a millisecond, every few milliseconds
// idle      holds the same memory, and does nothing
// free      fills three quarters of the memory and exits, which leaves the driver to clear it
#include <cstdio>
#include <cstring>
#include <poll.h>
#include <unistd.h>

static const size_t BYTES = 512 << 20;

__global__ void churn(float *values, size_t count)
{
    for (int pass = 0; pass < 8; pass++)
        for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count;
             i += gridDim.x * blockDim.x)
            values[i] += 1;
}

static int fill_memory()
{
    size_t free_bytes = 0, total_bytes = 0;
    void *all = nullptr;
    cudaMemGetInfo(&free_bytes, &total_bytes);
    return cudaMalloc(&all, total_bytes / 4 * 3) || cudaMemset(all, 1, total_bytes / 4 * 3) ||
           cudaDeviceSynchronize();
}

static bool work(const char *kind, float *values, void *host, unsigned turn)
{
    if (!strcmp(kind, "kernels")) {
        for (int i = 0; i < 16; i++)
            churn<<<1024, 1024>>>(values, BYTES / sizeof *values);
    } else if (!strcmp(kind, "upload")) {
        cudaMemcpyAsync(values, host, BYTES, cudaMemcpyHostToDevice);
    } else if (!strcmp(kind, "download")) {
        cudaMemcpyAsync(host, values, BYTES, cudaMemcpyDeviceToHost);
    } else if (!strcmp(kind, "bursts")) {
        usleep(2000 + turn * 1777 % 8000);
        cudaMemcpyAsync(values, host, (size_t)4 << 20 << turn % 4, cudaMemcpyHostToDevice);
    } else if (!strcmp(kind, "idle")) {
        usleep(10000);
    } else {
        return false;
    }
    return cudaDeviceSynchronize() == cudaSuccess;
}

int main(int argc, char **argv)
{
    const char *kind = argc > 1 ? argv[1] : "";
    if (!strcmp(kind, "free"))
        return fill_memory();
    float *values = nullptr;
    void *host = nullptr;
    if (cudaMalloc(&values, BYTES) || cudaMallocHost(&host, BYTES) || !work(kind, values, host, 0))
        return 1;
    puts("busy");
    fflush(stdout);
    pollfd input = {0, POLLIN, 0};
    for (unsigned turn = 1; poll(&input, 1, 0) == 0; turn++)
        if (!work(kind, values, host, turn))
            return 1;
    return 0;
}
