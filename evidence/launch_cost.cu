// A program that is bound by its launches. It prints the host's microseconds for the launch of a
// kernel and of a graph, each the least of many batches. With the delay, `tune` only watches.
//
//     nvcc -arch=native evidence/launch_cost.cu -o launches
//     ./launches && l2chase tune --delay 99 -- ./launches
#include "../tests/gpu/counting.cuh"

#include <algorithm>

template <class Launch> static double least_us(cudaStream_t stream, Launch launch)
{
    double least = 1e9;
    for (int batch = 0; batch < 200; batch++) {
        OK(cudaStreamSynchronize(stream));
        double start = seconds();
        for (int i = 0; i < 100; i++)
            launch();
        least = std::min(least, 1e4 * (seconds() - start));
    }
    return least;
}

int main()
{
    counting work;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    auto launch = [&] { number<<<1, 32, 0, work.stream>>>(work.sums); };
    OK(cudaStreamBeginCapture(work.stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < 4; i++)
        launch();
    OK(cudaStreamEndCapture(work.stream, &graph));
    OK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    time_us(work.stream, 0.1, launch);
    double kernel_us = least_us(work.stream, launch);
    printf("%.4f %.4f\n", kernel_us,
           least_us(work.stream, [&] { cudaGraphLaunch(executable, work.stream); }));
    return 0;
}
