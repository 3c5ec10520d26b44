// What `tune` must not harm: `hazards KIND SECONDS`. It runs its step until `tune` has answered,
// or for so long, prints its time before and after, and fails if a call fails or a sum is wrong.
//
// plain    nothing but the step
// threads  another thread frees and unmaps buffers and captures graphs, and the process forks
// change   the step is followed by copies, which a raised set-aside would slow
// endless  a kernel runs until the host tells it to stop, in another thread's default stream
// partner  at first, every launch waits for a kernel that another thread launches a little later
// own      it raises the set-aside, and sets a window that is too long
#include "counting.cuh"

#include <atomic>
#include <cstring>
#include <cuda.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

__global__ void wait_for(volatile int *flag)
{
    while (!*flag)
        __nanosleep(10000);
}

__global__ void wait_until(volatile unsigned *count, unsigned least)
{
    while (*count < least)
        __nanosleep(1000);
}

__global__ void raise_to(volatile unsigned *count, unsigned value)
{
    *count = value;
}

static void run_with_partner(counting &work, cudaStream_t side, unsigned *count, double length)
{
    std::atomic<unsigned> asked{0};
    std::atomic<bool> goes_on{true};
    wait_until<<<1, 1, 0, side>>>(count, 0); // loads both kernels, which waits for the GPU
    raise_to<<<1, 1, 0, side>>>(count, 0);
    OK(cudaStreamSynchronize(side));
    std::thread partner([&] {
        for (bool is_last = false; !is_last; usleep(400000)) {
            is_last = !goes_on;
            raise_to<<<1, 1, 0, side>>>(count, asked);
        }
    });
    for (double start = seconds(); seconds() - start < length; usleep(2000))
        wait_until<<<1, 1, 0, work.stream>>>(count, ++asked);
    goes_on = false;
    partner.join();
}

__global__ void copy(uint4 *to, const uint4 *from)
{
    to[blockIdx.x * blockDim.x + threadIdx.x] = from[blockIdx.x * blockDim.x + threadIdx.x];
}

// In the global mode, nearly any call but a launch in another thread would break it.
static void capture_and_launch(cudaStream_t stream, void *buffer)
{
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    number<<<1, 256, 0, stream>>>((uint4 *)buffer);
    usleep(15000);
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaStreamSynchronize(stream));
    OK(cudaGraphExecDestroy(executable));
    OK(cudaGraphDestroy(graph));
}

static CUdeviceptr map_memory()
{
    CUmemAllocationProp kind = {};
    kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    kind.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    CUmemAccessDesc access = {kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle handle;
    CUdeviceptr address;
    OK(cuMemAddressReserve(&address, BYTES, 0, 0, 0)); // never freed, so a stale read would fault
    OK(cuMemCreate(&handle, BYTES, &kind, 0));
    OK(cuMemMap(address, BYTES, 0, handle, 0));
    OK(cuMemRelease(handle));
    OK(cuMemSetAccess(address, BYTES, &access, 1));
    return address;
}

static void churn(const std::atomic<bool> *goes_on)
{
    for (int turn = 0; *goes_on; turn++) {
        cudaStream_t stream;
        void *plain, *pooled;
        OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        OK(cudaMalloc(&plain, BYTES));
        OK(cudaMallocAsync(&pooled, BYTES, stream));
        CUdeviceptr mapped = map_memory();
        for (int i = 0; i < 2 + turn % 3; i++) {
            usleep(150000);
            capture_and_launch(stream, plain);
        }
        OK(cuMemUnmap(mapped, BYTES));
        OK(cudaFreeAsync(pooled, stream));
        OK(cudaFree(plain));
        OK(cudaStreamDestroy(stream));
        int status = 1;
        if (turn % 4 == 1 && fork() == 0)
            _exit(0);
        CHECK(turn % 4 != 1 || (wait(&status) > 0 && status == 0));
    }
}

static void set_up_persistence(const counting &work)
{
    cudaDeviceProp gpu;
    cudaStreamAttrValue window = {};
    OK(cudaGetDeviceProperties(&gpu, 0));
    OK(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, gpu.persistingL2CacheMaxSize));
    window.accessPolicyWindow = {work.sums, (size_t)gpu.accessPolicyMaxWindowSize, 1,
                                 cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
    OK(cudaStreamSetAttribute(work.stream, cudaStreamAttributeAccessPolicyWindow, &window));
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    auto is = [&](const char *kind) { return strcmp(argv[1], kind) == 0; };
    counting work;
    uint4 *large;
    int *flag;
    cudaStream_t side;
    cudaFuncAttributes loaded;
    OK(cudaFuncGetAttributes(&loaded, copy));
    OK(cudaFuncGetAttributes(&loaded, wait_for));
    OK(cudaMalloc(&large, 16 * BYTES));
    OK(cudaMallocHost(&flag, sizeof *flag));
    OK(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
    *flag = 0;
    auto step = [&] { work.step(); };
    auto copies = [&] {
        copy<<<8 * COUNT / 1024, 256, 0, work.stream>>>(large, large + 2 * COUNT);
    };
    double before = is("change") ? time_us(work.stream, 0.03, copies) : 0;
    if (is("own"))
        set_up_persistence(work);
    if (is("endless"))
        std::thread([&] {
            wait_for<<<1, 1, 0, cudaStreamPerThread>>>(flag);
            pause();
        }).detach();
    if (is("partner"))
        run_with_partner(work, side, (unsigned *)large, 1);
    const size_t found = set_aside();
    before = before ? before : time_us(work.stream, 0.1, step);
    std::atomic<bool> goes_on{is("threads")};
    std::thread other(churn, &goes_on);
    await_verdict(atof(argv[2]), step);
    for (double start = seconds(); is("threads") && seconds() - start < 1.5;)
        step();
    goes_on = false;
    other.join();
    double after =
        is("change") ? time_us(work.stream, 0.4, copies) : time_us(work.stream, 0.3, step);
    printf("%.2f %.2f\n", before, after);
    CHECK(set_aside() == found);
    *flag = 1;
    work.check_sums();
    fflush(stdout);
    _Exit(0);
}
