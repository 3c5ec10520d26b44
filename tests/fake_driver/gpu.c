/* The model: what a kernel costs, and which lines are in L2. */
#include "gpu.h"

#include "device/cuda/guest_jobs.h"
#include "device/guest_runs.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define HIT_SAVES 0.6

struct fake_gpu fake_gpu = {
    .now_ns = 1e9, .slowness = 1, .queue_ns = 20e6, .set_aside_bytes = 3 * FAKE_SET_ASIDE_STEP};
_Thread_local CUstreamCaptureMode fake_capture_mode;
static struct fake_work cached; /* by the latest read of the guest */
static uint64_t timed_last;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (clock != CLOCK_MONOTONIC)
        return (int)syscall(SYS_clock_gettime, clock, time);
    fake_gpu.now_ns += 20;
    *time = (struct timespec){(time_t)(fake_gpu.now_ns / 1e9), (long)fmod(fake_gpu.now_ns, 1e9)};
    return 0;
}

bool fake_gpu_is(const char *trait)
{
    const char *traits = getenv("FAKE_GPU");
    return traits && strstr(traits, trait);
}

void fake_fail(const char *what)
{
    fprintf(stderr, "stand-in driver: %s\n", what);
    abort();
}

void fake_refuse_capture(void)
{
    fake_require(!fake_gpu.capturing_stream || fake_capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED,
                 "a capture was broken");
}

void fake_wait_for_all(void)
{
    fake_refuse_capture();
    fake_require(!isinf(fake_gpu.side_until_ns) && !fake_gpu.gate,
                 "a wait for the whole GPU would never end");
    fake_gpu.now_ns =
        fmax(fake_gpu.now_ns, fmax(fake_gpu.busy_until_ns, fake_gpu.side_until_ns)) + 5e3;
}

double fake_end_of(CUstream stream)
{
    return stream == FAKE_SIDE_STREAM ? fake_gpu.side_until_ns
           : fake_gpu.gate            ? INFINITY
                                      : fake_gpu.busy_until_ns;
}

/* A long run of queries is a wait, and the clock skips through it ever faster. */
CUresult fake_query(double end_ns)
{
    fake_refuse_capture();
    double left_ns = end_ns - fake_gpu.now_ns,
           skipped_ns = fmin(pow(1.5, fmin(++fake_gpu.queries, 99)), 2e6);
    fake_gpu.now_ns += fmax(fmin(left_ns, skipped_ns), 100);
    return left_ns > 0 ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

const struct fake_block *fake_block_at(uint64_t address)
{
    for (size_t i = 0; i < fake_gpu.block_count; i++)
        if (address - fake_gpu.blocks[i].address < fake_gpu.blocks[i].bytes)
            return &fake_gpu.blocks[i];
    return NULL;
}

void fake_require_memory(uint64_t address, uint64_t bytes)
{
    for (uint64_t at = address; at < address + bytes;) {
        const struct fake_block *block = fake_block_at(at);
        fake_require(block && block->device == fake_gpu.device && !block->is_for_peer &&
                         !block->is_going,
                     "a kernel read memory that is gone");
        at = block->address + block->bytes;
    }
}

void *fake_room(uint64_t address)
{
    static uint64_t room[4096];
    fake_require_memory(address, 1);
    return (char *)room + address % sizeof room;
}

static double marked_in(uint64_t from, uint64_t to)
{
    double bytes = 0;
    for (size_t i = 0; i < fake_gpu.mark_count; i++) {
        const struct fake_mark *mark = &fake_gpu.marks[i];
        double overlap = fmin((double)to, (double)(mark->address + mark->bytes)) -
                         fmax((double)from, (double)mark->address);
        bytes += fmax(overlap, 0) * mark->run_limit / UINT32_MAX;
    }
    return bytes;
}

double fake_marked_bytes(void)
{
    return marked_in(0, UINT64_MAX);
}

void fake_set_side_ns(double ns)
{
    fake_gpu.side_ns = ns;
}

int fake_take_slow_graphs(void)
{
    bool were_slow = fake_gpu.has_slow_graphs;
    fake_gpu.has_slow_graphs = false;
    return were_slow;
}

struct fake_work fake_streamed_by(const CUlaunchAttributeValue *value)
{
    const CUaccessPolicyWindow *window = &value->accessPolicyWindow;
    return (struct fake_work){(uintptr_t)window->base_ptr,
                              window->hitProp == CU_ACCESS_PROPERTY_STREAMING ? window->num_bytes
                                                                              : 0};
}

static double held_share(void)
{
    return fake_gpu_is("forgetful")
               ? 0
               : fmin(1, (double)fake_gpu.set_aside_bytes / fmax(fake_marked_bytes(), 1));
}

static double access_ns(uint64_t address, uint64_t bytes, bool writes)
{
    fake_require_memory(address, bytes);
    double hits = held_share() * marked_in(address, address + bytes);
    double cached_bytes = fake_touch((struct fake_work){address, bytes}, writes);
    hits = fmax(hits, fake_gpu_is("cached") ? cached_bytes
                                            : fmin(cached_bytes, (double)fake_gpu.loaded.bytes));
    fake_gpu.loaded.bytes = 0;
    double write_cost = fake_gpu.set_aside_bytes > 8 * FAKE_SET_ASIDE_STEP   ? 2.5
                        : fake_gpu.set_aside_bytes > 4 * FAKE_SET_ASIDE_STEP ? 1.3
                                                                             : 1;
    double misses = ((double)bytes - hits) * (writes ? write_cost : 1);
    misses *= fake_gpu.is_soiled ? 1.5 : 1;
    return (misses + (1 - HIT_SAVES) * hits) / FAKE_BYTES_PER_NS;
}

static double work_ns(const struct fake_kernel *kernel, const struct fake_work *work)
{
    if (kernel->does == FAKE_COMPUTES)
        return 50e3;
    if (kernel->takes_two) {
        double ns = access_ns(work->address, FAKE_MIB, false);
        return ns + access_ns(work->bytes, 25 * FAKE_MIB, false);
    }
    return access_ns(kernel->hides_address ? ~work->address : work->address, work->bytes,
                     kernel->does == FAKE_WRITES);
}

static bool is_hit(uint64_t address)
{
    for (size_t i = 0; i < fake_gpu.mark_count; i++) {
        const struct fake_mark *mark = &fake_gpu.marks[i];
        uint64_t at = address - mark->address;
        if (at < mark->bytes && GUEST_TAKES_RUN(at / GUEST_RUN_BYTES, mark->run_limit))
            return (double)(address / 128 % 97) < 97 * held_share();
    }
    return address - cached.address < cached.bytes;
}

static void time_loads(const struct guest_timing_job *job)
{
    const uint64_t *addresses = fake_room((uintptr_t)job->addresses);
    float *cycles = fake_room((uintptr_t)job->cycles);
    for (uint32_t i = 0; i < job->count; i++) {
        fake_require_memory(addresses[i], 4);
        cycles[i] =
            (float)(i % 40 + (addresses[0] == timed_last || is_hit(addresses[i]) ? 280 : 650));
    }
    timed_last = addresses[0];
}

static double guest_ns(const char *name, const void *job)
{
    if (strncmp(name, "l2chase_probe", 13) == 0)
        return fake_probe(job, fmax(fake_gpu.busy_until_ns, fake_gpu.now_ns + 3e3));
    if (strcmp(name, "l2chase_stay") == 0) {
        const struct guest_stay_job *stay = job;
        if (stay->longest_gap_ns)
            *(uint64_t *)fake_room((uintptr_t)stay->longest_gap_ns) =
                fake_gpu_is("busy") ? 2000000 : 64;
        return (double)stay->ns;
    }
    if (strcmp(name, "l2chase_time_loads") == 0) {
        time_loads(job);
        return 200e3;
    }
    const struct guest_read_job *read = job;
    fake_require_memory(read->address, read->bytes);
    if (strcmp(name, "l2chase_unmark") == 0) {
        for (size_t i = fake_gpu.mark_count; i-- > 0;)
            if (fake_gpu.marks[i].address == read->address &&
                fake_gpu.marks[i].bytes == read->bytes &&
                fake_gpu.marks[i].run_limit == read->run_limit)
                fake_gpu.marks[i] = fake_gpu.marks[--fake_gpu.mark_count];
        return 5e3;
    }
    cached = (struct fake_work){read->address, read->bytes < FAKE_L2_BYTES / 2 ? read->bytes : 0};
    timed_last = 0;
    if (strcmp(name, "l2chase_mark") == 0) {
        fake_require(fake_gpu.mark_count < 64, "marks were never released");
        fake_gpu.marks[fake_gpu.mark_count++] =
            (struct fake_mark){read->address, read->bytes, read->run_limit};
    }
    return (double)read->bytes / FAKE_BYTES_PER_NS;
}

void fake_run(const struct fake_kernel *kernel, const void *argument, CUstream stream)
{
    fake_gpu.profiled_kernels += fake_gpu.is_profiled;
    fake_gpu.queries = 0;
    stream = stream ? stream : CU_STREAM_LEGACY;
    if (stream == FAKE_SIDE_STREAM && kernel->does == FAKE_GUEST) {
        if (!isinf(fake_gpu.side_until_ns)) {
            fake_gpu.side_until_ns = fmax(fake_gpu.side_until_ns, fake_gpu.now_ns);
            fake_gpu.side_until_ns += fake_probe(argument, fake_gpu.side_until_ns);
        }
        return;
    }
    if (stream == FAKE_SIDE_STREAM) {
        fake_gpu.side_until_ns = fmax(fake_gpu.side_until_ns, fake_gpu.now_ns) + fake_gpu.side_ns;
        return;
    }
    if (kernel->does == FAKE_GUEST) {
        fake_require(fake_gpu.now_ns >= fake_gpu.side_until_ns || strstr(kernel->name, "probe"),
                     "a pin began beside other work");
        fake_gpu.has_slow_graphs |=
            stream != fake_gpu.kernel_stream && fake_gpu.now_ns < fake_gpu.busy_until_ns + 50e3;
    }
    fake_gpu.kernel_stream = stream;
    double ns = kernel->does == FAKE_GUEST ? guest_ns(kernel->name, argument)
                                           : fake_gpu.slowness * work_ns(kernel, argument);
    ns += fake_gpu.is_in_graph && fake_gpu.has_slow_graphs ? 400 : 0;
    fake_gpu.now_ns += fake_gpu.is_in_graph ? 0 : 1e3;
    fake_gpu.gated_ns += ns;
    if (fake_gpu.gate > 0 && --fake_gpu.gate > 0)
        return;
    fake_gpu.busy_until_ns =
        fmax(fake_gpu.busy_until_ns, fake_gpu.now_ns + 2e3) + fake_gpu.gated_ns;
    fake_gpu.gate_opened_ns =
        fake_gpu.gated_ns > ns ? fake_gpu.busy_until_ns : fake_gpu.gate_opened_ns;
    fake_gpu.gated_ns = 0;
    fake_deliver_stamps();
    fake_gpu.now_ns = fmax(fake_gpu.now_ns, fake_gpu.busy_until_ns - fake_gpu.queue_ns);
}

static void *owned[1024];
static size_t owned_count;

void *fake_own(size_t bytes)
{
    fake_require(owned_count < sizeof owned / sizeof *owned, "graphs were never destroyed");
    return owned[owned_count++] = calloc(1, bytes);
}

void fake_disown(void *memory)
{
    size_t i = 0;
    while (i < owned_count && owned[i] != memory)
        i++;
    fake_require(i < owned_count, "something was freed twice, or after its context");
    free(memory);
    owned[i] = owned[--owned_count];
}

void fake_disown_all(void)
{
    while (owned_count > 0)
        free(owned[--owned_count]);
}
