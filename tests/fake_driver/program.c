/* A CUDA program for the stand-in driver. Its arguments are what it does, in order:
 *
 *   a=25      allocates 25 MiB as buffer a      step:ra,wb  sets the step. r reads, w writes, h
 * reads map:a=25  maps them                                     with a hidden address, c computes,
 * i idles free:a    frees or unmaps it                            on the host, and ? is a random
 * kernel graph     captures the step                 run:2       runs it for 2 s, and prints the
 * state capture   begins a capture, to `captured`   gpu:1       goes on with another GPU endless
 * starts a kernel without end       limit:24    sets 24 MiB aside fork      forks a child that runs
 * too       window:128  sets a window of 128 MiB traps     makes NaN fatal show-limit  prints the
 * set-aside that it reads
 */
#include "gpu.h"

#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAIN_STREAM ((CUstream)16)
#define SIDE_STREAM ((CUstream)32)

static struct fake_work buffers[128];
static bool is_mapped[128];
static int own_blocks;
static const char *step = "";
static CUgraphExec graph;

static void launch(const struct fake_kernel *kernel, struct fake_work work, CUstream stream)
{
    work.address = kernel->hides_address ? ~work.address : work.address;
    cuLaunchKernel((CUfunction)kernel, (unsigned)(work.bytes >> 10), 1, 1, 256, 1, 1, 0, stream,
                   (void *[]){&work}, NULL);
}

static void launch_step(void)
{
    static const struct fake_kernel kernels[128] = {
        ['r'] = {"_ZN6solver6gatherIfEEvPKT_", FAKE_READS, false},
        ['w'] = {"scatter", FAKE_WRITES, false},
        ['h'] = {"library", FAKE_READS, true},
        ['c'] = {"compute", FAKE_COMPUTES, false},
    };
    static struct fake_kernel others[1000];
    static uint64_t random = 1;
    for (const char *item = step; *item; item += strcspn(item, ","), item += *item == ',') {
        random = random * 6364136223846793005 + 1442695040888963407;
        struct fake_kernel *other = &others[(random >> 40) % 1000];
        *other = kernels['c'];
        if (*item == 'i')
            fake_gpu.now_ns += 200e3;
        else
            launch(*item == '?' ? other : &kernels[(int)*item], buffers[(int)item[1]], MAIN_STREAM);
    }
}

static void run(double seconds)
{
    double start_ns = fake_gpu.now_ns, steps = 0;
    while (fake_gpu.now_ns < start_ns + 1e9 * seconds) {
        if (graph)
            cuGraphLaunch(graph, MAIN_STREAM);
        else
            launch_step();
        steps++;
    }
    cuStreamSynchronize(MAIN_STREAM);
    printf(
        "{\"step_us\": %.2f, \"set_aside_mib\": %d, \"marked_mib\": %.0f, \"is_subscribed\": %d, "
        "\"held\": %d}\n",
        (fake_gpu.now_ns - start_ns) / steps / 1e3, (int)(fake_gpu.set_aside_bytes / FAKE_MIB),
        fake_marked_bytes() / FAKE_MIB, fake_gpu.is_subscribed,
        fake_gpu.guest_objects + (int)fake_gpu.block_count - own_blocks);
    fflush(stdout);
}

static void allocate(const char *word, bool maps)
{
    struct fake_work *buffer = &buffers[(int)*word];
    CUdeviceptr address = (uint64_t)*word << 32;
    buffer->bytes = (uint64_t)(strtod(word + 2, NULL) * FAKE_MIB);
    if (maps)
        cuMemSetAccess(address, buffer->bytes,
                       &(CUmemAccessDesc){.flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE}, 1);
    else
        cuMemAlloc(&address, buffer->bytes);
    buffer->address = address;
    is_mapped[(int)*word] = maps;
    own_blocks++;
}

static void release(int name)
{
    if (is_mapped[name])
        cuMemUnmap(buffers[name].address, buffers[name].bytes);
    else
        cuMemFree(buffers[name].address);
    own_blocks--;
}

static void capture_step(void)
{
    CUgraph captured = NULL;
    cuStreamBeginCapture(MAIN_STREAM, CU_STREAM_CAPTURE_MODE_GLOBAL);
    launch_step();
    cuStreamEndCapture(MAIN_STREAM, &captured);
    cuGraphInstantiateWithFlags(&graph, captured, 0);
}

static void set_window(size_t bytes)
{
    CUstreamAttrValue value = {
        .accessPolicyWindow = {.num_bytes = bytes, .hitProp = CU_ACCESS_PROPERTY_PERSISTING}};
    cuStreamSetAttribute(MAIN_STREAM, CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, &value);
}

static void run_in_child(void)
{
    int status = 0;
    if (fork() == 0) {
        run(10);
        _exit(0);
    }
    fake_require(wait(&status) > 0 && status == 0, "the forked child failed");
}

static void act(const char *word)
{
    static const struct fake_kernel endless = {"endless", FAKE_NEVER_ENDS, false};
    const char *value = word + strcspn(word, ":") + (strchr(word, ':') != NULL);
    size_t bytes = strtoul(value, NULL, 10) * FAKE_MIB;
#define IS(name) (strncmp(word, name, strlen(name)) == 0)
    if (word[1] == '=' || IS("map:"))
        allocate(IS("map:") ? value : word, IS("map:"));
    else if (IS("free:"))
        release(*value);
    else if (IS("step:"))
        step = value, graph = NULL;
    else if (IS("graph"))
        capture_step();
    else if (IS("run:"))
        run(strtod(value, NULL));
    else if (IS("captured"))
        cuStreamEndCapture(SIDE_STREAM, &(CUgraph){NULL});
    else if (IS("capture"))
        cuStreamBeginCapture(SIDE_STREAM, CU_STREAM_CAPTURE_MODE_GLOBAL);
    else if (IS("gpu:"))
        fake_gpu.device = *value - '0';
    else if (IS("endless"))
        launch(&endless, buffers[0], SIDE_STREAM);
    else if (IS("limit:"))
        cuCtxSetLimit(CU_LIMIT_PERSISTING_L2_CACHE_SIZE, bytes);
    else if (IS("window:"))
        set_window(bytes);
    else if (IS("fork"))
        run_in_child();
    else if (IS("traps"))
        feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    else if (IS("show-limit") && cuCtxGetLimit(&bytes, CU_LIMIT_PERSISTING_L2_CACHE_SIZE) == 0)
        printf("%d\n", (int)(bytes / FAKE_MIB));
    else
        fake_require(false, word);
}

int main(int argc, char **argv)
{
    cuInit(0);
    for (int i = 1; i < argc; i++)
        act(argv[i]);
    return 0;
}
