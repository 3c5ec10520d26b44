// Plain CUDA: heat flows through a plate of varying conductivity. Three arrays of 16 MiB.
//
//     nvcc -O3 -arch=native heat.cu -o heat && l2chase tune -- ./heat [SECONDS]
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <utility>

static const int SIDE = 2048;

__global__ void fill(float *values, float scale)
{
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    values[at] = scale * (at * 2654435761U >> 22) / 1024;
}

__global__ void conduct(const float *now, const float *conductivity, float *next)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    for (int y = blockIdx.y * 8; y < blockIdx.y * 8 + 8; y++) {
        int at = y * SIDE + x;
        if (x > 0 && y > 0 && x < SIDE - 1 && y < SIDE - 1)
            next[at] = now[at] + conductivity[at] * (now[at - 1] + now[at + 1] + now[at - SIDE] +
                                                     now[at + SIDE] - 4 * now[at]);
    }
}

static double seconds()
{
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
}

int main(int argc, char **argv)
{
    float *now, *next, *conductivity;
    for (float **array : {&now, &next, &conductivity}) {
        if (cudaMalloc(array, SIDE * SIDE * sizeof(float)) != cudaSuccess)
            return fprintf(stderr, "%s\n", cudaGetErrorString(cudaGetLastError())), 1;
        fill<<<SIDE * SIDE / 256, 256>>>(*array, array == &conductivity ? 0.25F : 100);
    }
    const double start = seconds(), length = argc > 1 ? atof(argv[1]) : 12;
    for (double since = start; since - start < length; since = seconds()) {
        long steps = 0;
        for (; seconds() - since < 0.5; steps += 200) {
            for (int i = 0; i < 200; i++) {
                conduct<<<dim3(SIDE / 256, SIDE / 8), 256>>>(now, conductivity, next);
                std::swap(now, next);
            }
            if (cudaDeviceSynchronize() != cudaSuccess)
                return fprintf(stderr, "%s\n", cudaGetErrorString(cudaGetLastError())), 1;
        }
        printf("%5.1f s: %.2f us a step\n", seconds() - start, 1e6 * (seconds() - since) / steps);
        fflush(stdout);
    }
    return 0;
}
