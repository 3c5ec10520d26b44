/* A CUDA program for the stand-in driver. Its arguments are what it does, in order:
 *
 *   a=25        allocates 25 MiB as buffer a; map:a=25 maps them, and peer:a=25 for another GPU
 *   view:a=8    takes the next 8 MiB of buffer p, as from a pool
 *   free:a      frees or unmaps it
 *   step:ra,wb  sets the step. r reads, w writes, h reads by a hidden address, c computes,
 *               i idles on the host, ? is a random kernel, m a memset, p a copy, and g a host
 *               function that waits until ten more kernels are queued. s waits in the same way,
 *               as a kernel would that spins on a flag
 *               b reads, and in a graph runs beside the kernel before it; v reads 1 to 8 eighths
 *               j reads by a kernel that is compiled anew, in 50 ms, for its first 100 launches
 *               xab reads 1 MiB of a and 25 MiB of b, by two arguments
 *               t computes in the side stream, u copies there, f frees a buffer and allocates it
 *               anew, k reads a limit, and < and > enclose an NVTX range named step
 *   freeing:a   frees it, while another thread runs three steps
 *   update:a    gives the graph's first kernel buffer a; disable turns that kernel off
 *   queue:2     runs it for 2 s, and does not wait for the GPU
 *   streams:9   makes a small memset in each of so many new streams
 *   calls:3     runs it so many times, and prints the state
 *   graph       captures the step
 *   run:2       runs it for 2 s, and prints the state
 *   every:50    after every 50 steps it waits, idles for stall:MS, and launches burst:N others
 *   slow:10     makes kernels ten times as long
 *   overlap     brings on the slow state of graphs; overlaps does so in every step
 *   deep        lets the host run 30 s ahead
 *   pause:5     sleeps for 5 s
 *   capture     begins a capture in another stream, until `captured`; new-capture in an unknown way
 *   side:4.5    starts a kernel of 4.5 s in that stream, which `orphan` destroys
 *   endless     starts one that has no end
 *   twin:4.5    does as `side` with a kernel of the step, ra
 *   lookup      launches through dlsym and cuGetProcAddress from here on, as CUDA's runtime does
 *   profile     records kernels, until `profiled` prints how many
 *   clear       clears persistence; reset resets the GPU
 *   gpu:1       goes on with another GPU
 *   limit:24    sets 24 MiB aside; show-limit prints what it reads of that
 *   window:128  sets a window of 128 MiB
 *   mark:a      pins as l2chase_pin does
 *   fork        forks a child that runs too
 *   traps       makes NaN fatal
 */
#include "gpu.h"

#include "device/cuda/guest_jobs.h"

#include <dlfcn.h>
#include <fenv.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAIN_STREAM ((CUstream)16)

static struct fake_work buffers[128];
static bool is_mapped[128];
static int own_blocks, own_graphs;
static const char *step = "";
static CUgraphExec graph;
static CUgraphNode first_node;
static bool overlaps;
static double every, stall_ms, burst;
static double pause_ns; /* the longest that a launch took, beyond the work that was queued */
static __typeof__(cuLaunchKernel) *launch_kernel = cuLaunchKernel;

static const struct fake_kernel kernels[128] = {
    ['r'] = {"_ZN6solver6gatherIfEEvPKT_", .does = FAKE_READS},
    ['w'] = {"scatter", .does = FAKE_WRITES},
    ['h'] = {"library", FAKE_READS, .hides_address = true},
    ['b'] = {"partner", FAKE_READS, .is_beside = true},
    ['x'] = {"pair", FAKE_READS, .takes_two = true},
    ['c'] = {"compute", .does = FAKE_COMPUTES},
};

static void launch(const struct fake_kernel *kernel, struct fake_work work, CUstream stream)
{
    work.address = kernel->hides_address ? ~work.address : work.address;
    double start_ns = fmax(fake_gpu.now_ns, fake_gpu.busy_until_ns);
    fake_gpu.is_watched = false;
    unsigned blocks = kernel->takes_two ? 1 : (unsigned)(work.bytes >> 10);
    launch_kernel((CUfunction)kernel, blocks, 1, 1, 256, 1, 1, 0, stream, (void *[]){&work}, NULL);
    pause_ns = fmax(pause_ns, fake_gpu.now_ns - start_ns);
}

static void (*nvtx_functions[20])(void);

static int get_nvtx_table(int module, void (****table)(void), unsigned *count)
{
    static void (**places[20])(void);
    for (*count = 0; *count < 20; ++*count)
        places[*count] = &nvtx_functions[*count];
    *table = places;
    return module == 1;
}

static const void *get_nvtx_callbacks(uint32_t id)
{
    static const struct {
        size_t size;
        __typeof__(get_nvtx_table) *get_table;
    } callbacks = {sizeof callbacks, get_nvtx_table};
    return id == 1 ? &callbacks : NULL;
}

static void mark_range(bool begins)
{
    enum { PUSH = 9, POP = 11 };
    int (*initialize)(__typeof__(get_nvtx_callbacks) *) =
        nvtx_functions[PUSH] ? NULL : dlsym(RTLD_DEFAULT, "InitializeInjectionNvtx2");
    if (initialize)
        initialize(get_nvtx_callbacks);
    if (nvtx_functions[PUSH] && begins)
        ((int (*)(const char *))nvtx_functions[PUSH])("step");
    else if (nvtx_functions[POP])
        ((int (*)(void))nvtx_functions[POP])();
}

static void renew(struct fake_work *buffer)
{
    CUdeviceptr address = 0;
    cuMemFree(buffer->address);
    cuMemAlloc(&address, buffer->bytes);
    buffer->address = address;
}

static const struct fake_kernel *compile(void)
{
    static struct fake_kernel variants[100];
    static size_t launches;
    struct fake_kernel *variant = &variants[launches++ % 100];
    fake_gpu.now_ns += variant->name ? 0 : 50e6;
    *variant = kernels['r'];
    return variant;
}

static void launch_step(void)
{
    static struct fake_kernel others[1000];
    static char names[1000][24];
    static uint64_t random = 1;
    for (const char *item = step; *item; item += strcspn(item, ","), item += *item == ',') {
        random = random * 6364136223846793005 + 1442695040888963407;
        struct fake_kernel *other = &others[(random >> 40) % 1000];
        *other = kernels['c'];
        other->name = names[other - others];
        if (*item == '?')
            snprintf(names[other - others], sizeof *names, "other%d", (int)(other - others));
        struct fake_work work = buffers[(int)item[1]];
        if (*item == 'v')
            launch(&kernels['r'],
                   (struct fake_work){work.address, work.bytes / 8 * (1 + (random >> 61))},
                   MAIN_STREAM);
        else if (*item == 'x')
            launch(&kernels['x'], (struct fake_work){work.address, buffers[(int)item[2]].address},
                   MAIN_STREAM);
        else if (*item == 'j')
            launch(compile(), work, MAIN_STREAM);
        else if (*item == 'i')
            fake_gpu.now_ns += 200e3;
        else if (*item == 'm')
            cuMemsetD8Async(work.address, 0, work.bytes, MAIN_STREAM);
        else if (*item == 'p')
            cuMemcpyDtoDAsync(work.address, work.address, work.bytes, MAIN_STREAM);
        else if (*item == 'g')
            cuLaunchHostFunc(MAIN_STREAM, NULL, (void *)10);
        else if (*item == 't')
            launch(&kernels['c'], work, FAKE_SIDE_STREAM);
        else if (*item == 'u')
            cuMemcpyDtoDAsync(work.address, work.address, work.bytes, FAKE_SIDE_STREAM);
        else if (*item == 'k')
            cuCtxGetLimit(&(size_t){0}, CU_LIMIT_STACK_SIZE);
        else if (*item == 'f')
            renew(&buffers[(int)item[1]]);
        else if (*item == '<' || *item == '>')
            mark_range(*item == '<');
        else if (*item == 's')
            fake_gpu.gate = 10;
        else
            launch(*item == '?' ? other : &kernels[(int)*item], work, MAIN_STREAM);
    }
}

static void do_more(void)
{
    static const struct fake_kernel other = {"evaluate", .does = FAKE_COMPUTES};
    cuStreamSynchronize(MAIN_STREAM);
    fake_gpu.now_ns += 1e6 * stall_ms;
    for (int i = 0; i < (int)burst; i++)
        launch(&other, buffers[0], MAIN_STREAM);
}

/* The model's clock would run on by seconds while a thread of the guest waits for a processor. */
static void wait_for_threads(void)
{
    struct stat tasks;
    while (fake_gpu.has_asked_for_memory && stat("/proc/self/task", &tasks) == 0 &&
           tasks.st_nlink > 3)
        sched_yield();
    fake_gpu.has_asked_for_memory = false;
}

static void run(double seconds, double most_steps)
{
    double start_ns = fake_gpu.now_ns, steps = 0;
    while (fake_gpu.now_ns < start_ns + 1e9 * seconds && steps < most_steps) {
        fake_gpu.is_watched = false;
        if (graph)
            cuGraphLaunch(graph, MAIN_STREAM), wait_for_threads();
        else
            launch_step();
        steps++;
        fake_gpu.has_slow_graphs |= overlaps;
        if (every > 0 && (long)steps % (long)every == 0)
            do_more();
    }
    cuStreamSynchronize(MAIN_STREAM);
    printf("{\"step_us\": %.2f, \"set_aside_mib\": %d, \"marked_mib\": %.0f, \"is_watched\": %d, "
           "\"pause_s\": %.3f, "
           "\"held\": %d}\n",
           (fake_gpu.now_ns - start_ns) / steps / 1e3, (int)(fake_gpu.set_aside_bytes / FAKE_MIB),
           fake_marked_bytes() / FAKE_MIB, fake_gpu.is_watched, pause_ns / 1e9,
           fake_gpu.guest_objects + (int)fake_gpu.block_count - own_blocks +
               fake_gpu.marked_strips + fake_gpu.graphs - own_graphs);
    fflush(stdout);
}

static void allocate(const char *word, bool maps, int reader)
{
    struct fake_work *buffer = &buffers[(int)*word];
    CUdeviceptr address = (uint64_t)*word << 32;
    buffer->bytes = (uint64_t)(strtod(word + 2, NULL) * FAKE_MIB);
    if (maps)
        cuMemSetAccess(address, buffer->bytes,
                       &(CUmemAccessDesc){{CU_MEM_LOCATION_TYPE_DEVICE, reader},
                                          CU_MEM_ACCESS_FLAGS_PROT_READWRITE},
                       1);
    else
        cuMemAlloc(&address, buffer->bytes);
    buffer->address = address;
    is_mapped[(int)*word] = maps;
    own_blocks++;
}

static void take_view(const char *word)
{
    static uint64_t taken;
    uint64_t bytes = strtoul(word + 2, NULL, 10) * FAKE_MIB;
    buffers[(int)*word] = (struct fake_work){buffers['p'].address + taken, bytes};
    taken += bytes;
}

static void release(int name)
{
    if (is_mapped[name])
        cuMemUnmap(buffers[name].address, buffers[name].bytes);
    else
        cuMemFree(buffers[name].address);
    own_blocks--;
}

static void launch_three_steps(void)
{
    fake_gpu.while_freeing = NULL;
    for (int i = 0; i < 3; i++)
        launch_step();
}

static void capture_step(void)
{
    CUgraph captured = NULL;
    cuStreamBeginCapture(MAIN_STREAM, CU_STREAM_CAPTURE_MODE_GLOBAL);
    launch_step();
    cuStreamEndCapture(MAIN_STREAM, &captured);
    cuGraphInstantiateWithFlags(&graph, captured, 0);
    static CUgraphNode nodes[8192];
    cuGraphGetNodes(captured, nodes, &(size_t){8192});
    first_node = nodes[0];
    own_graphs += 2;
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
        run(10, INFINITY);
        _exit(0);
    }
    fake_require(wait(&status) > 0 && status == 0, "the forked child failed");
}

#define IS(name) (strncmp(word, name, strlen(name)) == 0)

static void mark(struct fake_work buffer)
{
    CUfunction kernel = NULL;
    cuModuleGetFunction(&kernel, NULL, "l2chase_mark");
    struct guest_read_job job = {buffer.address, buffer.bytes, UINT32_MAX, NULL};
    cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, MAIN_STREAM, (void *[]){&job}, NULL);
}

static bool set_behaviour(const char *word, double value)
{
    if (IS("slow:"))
        fake_gpu.slowness = value;
    else if (IS("pause:"))
        fake_gpu.now_ns += 1e9 * value;
    else if (IS("deep"))
        fake_gpu.queue_ns = 30e9;
    else if (IS("every:") || IS("stall:") || IS("burst:"))
        *(IS("every:") ? &every : IS("stall:") ? &stall_ms : &burst) = value;
    else if (IS("traps"))
        feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    else if (IS("overlap"))
        fake_gpu.has_slow_graphs = true, overlaps = IS("overlaps");
    else if (IS("orphan"))
        cuStreamDestroy(FAKE_SIDE_STREAM);
    else
        return false;
    return true;
}

static void look_up_launch(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    __typeof__(cuGetProcAddress) *find = dlsym(driver, "cuGetProcAddress_v2");
    find("cuLaunchKernel", (void **)&launch_kernel, 12000, 0, NULL);
}

static bool call_driver(const char *word, double value)
{
    static const struct fake_kernel beside = {"beside", .does = FAKE_COMPUTES};
    if (IS("endless") || IS("side:") || IS("twin:")) {
        fake_gpu.side_ns = IS("endless") ? INFINITY : 1e9 * value;
        launch(IS("twin:") ? &kernels['r'] : &beside, buffers['a'], FAKE_SIDE_STREAM);
    } else if (IS("lookup"))
        look_up_launch();
    else if (IS("update:"))
        cuGraphExecKernelNodeSetParams(
            graph, first_node,
            &(CUDA_KERNEL_NODE_PARAMS){.kernelParams = (void *[]){&buffers[(int)word[7]]}});
    else if (IS("disable"))
        cuGraphNodeSetEnabled(graph, first_node, 0);
    else if (IS("queue:"))
        for (double end_ns = fake_gpu.now_ns + 1e9 * value; fake_gpu.now_ns < end_ns;)
            launch_step();
    else if (IS("streams:"))
        for (uintptr_t i = 0; i < (uintptr_t)value; i++)
            cuMemsetD8Async(buffers['a'].address, 0, 64, (CUstream)(64 + i));
    else if (IS("new-capture"))
        cuStreamBeginNewKindOfCapture(FAKE_SIDE_STREAM);
    else if (IS("profiled"))
        cuptiActivityDisable(10), printf("%d\n", fake_gpu.profiled_kernels);
    else if (IS("profile"))
        fake_gpu.profiled_kernels = cuptiActivityEnable(10);
    else if (IS("clear"))
        cuCtxResetPersistingL2Cache();
    else if (IS("reset"))
        own_blocks = own_graphs = (int)cuDevicePrimaryCtxReset(0);
    else
        return set_behaviour(word, value);
    return true;
}

static void act(const char *word)
{
    const char *value = word + strcspn(word, ":") + (strchr(word, ':') != NULL);
    size_t bytes = strtoul(value, NULL, 10) * FAKE_MIB;
    CUgraph side_graph = NULL;
    if (word[1] == '=')
        allocate(word, false, 0);
    else if (IS("map:") || IS("peer:"))
        allocate(value, true, IS("peer:"));
    else if (IS("view:"))
        take_view(value);
    else if (IS("mark:"))
        mark(buffers[(int)*value]);
    else if (IS("free:"))
        release(*value);
    else if (IS("freeing:"))
        fake_gpu.while_freeing = launch_three_steps, release(*value);
    else if (IS("step:"))
        step = value, graph = NULL;
    else if (IS("graph"))
        capture_step();
    else if (IS("run:"))
        run(strtod(value, NULL), INFINITY);
    else if (IS("calls:"))
        run(INFINITY, strtod(value, NULL));
    else if (IS("captured"))
        cuStreamEndCapture(FAKE_SIDE_STREAM, &side_graph), cuGraphDestroy(side_graph);
    else if (IS("capture"))
        cuStreamBeginCapture(FAKE_SIDE_STREAM, CU_STREAM_CAPTURE_MODE_GLOBAL);
    else if (IS("gpu:"))
        fake_gpu.device = *value - '0';
    else if (IS("limit:"))
        cuCtxSetLimit(CU_LIMIT_PERSISTING_L2_CACHE_SIZE, bytes);
    else if (IS("window:"))
        set_window(bytes);
    else if (IS("fork"))
        run_in_child();
    else if (IS("show-limit") && cuCtxGetLimit(&bytes, CU_LIMIT_PERSISTING_L2_CACHE_SIZE) == 0)
        printf("%d\n", (int)(bytes / FAKE_MIB));
    else
        fake_require(call_driver(word, strtod(value, NULL)), word);
}

int main(int argc, char **argv)
{
    cuInit(0);
    for (int i = 1; i < argc; i++)
        act(argv[i]);
    return 0;
}
