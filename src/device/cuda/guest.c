/* A guest's steps, through the driver. */
#include "device/guest.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/host.h"
#include "base/units.h"
#include "driver.h"
#include "guest_context.h"
#include "guest_jobs.h"

#include <inttypes.h>
#include <stdlib.h>

#define SWITCHED_OUT_NS 300e3 /* a shorter gap in a kernel's clock is no other process's turn */
/* An H100 or H200 runs each node of a graph 0.2 microseconds slower once kernels have often
 * followed other streams' work within microseconds, or have run in ever new streams. The driver has
 * streams too, as for loading kernels. So a guest makes no stream, and leaves this gap. */
#define SETTLE_NS 200e3

struct cuda_guest {
    struct guest guest;
    const struct cuda_driver *cu;
    struct thread_visit visit;
    CUmodule module;
    CUstream stream;
    CUfunction reads[3], time_loads, stay; /* `reads` by enum guest_read */
    CUfunction probes[PROBE_OPS];
};

static struct cuda_guest *cuda_of(struct guest *guest)
{
    return (struct cuda_guest *)guest;
}

/* A guest that stays open needs none, as it works in the program's own stream. */
static void settle(const struct cuda_guest *self)
{
    for (double start_ns = host_now_ns();
         self->visit.has_begun && host_now_ns() < start_ns + SETTLE_NS;)
        continue;
}

/* Memory can lie on one GPU and be mapped only for another. */
static bool is_readable(const struct cuda_guest *self, uint64_t address)
{
    CUpointer_attribute asked = CU_POINTER_ATTRIBUTE_ACCESS_FLAGS;
    unsigned long long flags = 0;
    return self->cu->cuPointerGetAttributes(1, &asked, (void *[]){&flags}, address) ==
               CUDA_SUCCESS &&
           flags & CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ;
}

/* A range may span allocations that lie side by side, as those of a growing pool do. */
static bool check_range(struct guest *guest, struct guest_range range)
{
    for (uint64_t at = range.address; at - range.address < range.bytes;) {
        struct memory_owner owner;
        CUdeviceptr start = 0;
        size_t bytes = 0;
        if (!guest_find_owner(at, &owner) ||
            cuda_of(guest)->cu->cuMemGetAddressRange(&start, &bytes, at) != CUDA_SUCCESS ||
            start + bytes <= at)
            return at == range.address
                       ? guest_refuse_address(at)
                       : failure(STATUS_USAGE,
                                 "the range of %s at %#" PRIx64 " leaves its allocation after %s; "
                                 "give its true size",
                                 units_size((double)range.bytes).text, range.address,
                                 units_size((double)(at - range.address)).text);
        if (owner.index != guest->info.index)
            return failure(STATUS_USAGE, "the buffers are on GPUs %d and %d; pin each GPU's apart",
                           guest->info.index, owner.index);
        if (!owner.context && !is_readable(cuda_of(guest), at))
            return failure(STATUS_USAGE, "%#" PRIx64 " is not mapped for GPU %d; grant it access",
                           at, owner.index);
        at = start + bytes;
    }
    return true;
}

static bool free_bytes(struct guest *guest, uint64_t *bytes)
{
    size_t available = 0, total = 0;
    CUresult result = cuda_of(guest)->cu->cuMemGetInfo(&available, &total);
    *bytes = available;
    return driver_check(result, "to tell its free memory");
}

static bool borrow(struct guest *guest, uint64_t bytes, uint64_t *address)
{
    CUdeviceptr start = 0;
    CUresult result = cuda_of(guest)->cu->cuMemAlloc(&start, bytes);
    *address = start;
    return driver_check(result, "to flush L2");
}

static void give_back(struct guest *guest, uint64_t address)
{
    driver_check(cuda_of(guest)->cu->cuMemFree(address), "to free memory");
}

static bool get_set_aside(struct guest *guest, uint64_t *bytes)
{
    size_t limit = 0;
    CUresult result = cuda_of(guest)->cu->cuCtxGetLimit(&limit, CU_LIMIT_PERSISTING_L2_CACHE_SIZE);
    *bytes = limit;
    return driver_check(result, "to read the set-aside");
}

static bool set_set_aside(struct guest *guest, uint64_t bytes)
{
    return driver_check(cuda_of(guest)->cu->cuCtxSetLimit(CU_LIMIT_PERSISTING_L2_CACHE_SIZE, bytes),
                        "to set L2 aside");
}

static uint64_t identify(struct guest *guest, uint64_t address)
{
    CUpointer_attribute asked = CU_POINTER_ATTRIBUTE_BUFFER_ID;
    unsigned long long id = 0;
    cuda_of(guest)->cu->cuPointerGetAttributes(1, &asked, (void *[]){&id}, address);
    return id;
}

static bool unmark_all(struct guest *guest)
{
    return driver_check(cuda_of(guest)->cu->cuCtxResetPersistingL2Cache(),
                        "to release persisting lines");
}

static bool launch(const struct cuda_guest *self, CUfunction kernel, unsigned blocks,
                   unsigned threads, void *job)
{
    return driver_check(self->cu->cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, 0,
                                                 self->stream, (void *[]){job}, NULL),
                        "to launch a kernel");
}

static bool finish(const struct cuda_guest *self)
{
    return driver_check(self->cu->cuStreamSynchronize(self->stream), "while a kernel ran");
}

static bool fetch(const struct cuda_guest *self, void *to, uint64_t from, size_t bytes)
{
    return driver_check(self->cu->cuMemcpyDtoHAsync(to, from, bytes, self->stream),
                        "to copy a result") &&
           finish(self);
}

static bool read_range(struct guest *guest, struct guest_range range, enum guest_read kind)
{
    const struct cuda_guest *self = cuda_of(guest);
    settle(self);
    uint64_t skipped = min_u64(-range.address % GUEST_SECTOR_BYTES, range.bytes);
    struct guest_read_job job = {range.address + skipped,
                                 (range.bytes - skipped) / GUEST_SECTOR_BYTES * GUEST_SECTOR_BYTES,
                                 GUEST_RUN_LIMIT(range.share), NULL};
    return launch(self, self->reads[kind], 4 * (unsigned)guest->info.sm_count, GUEST_READ_THREADS,
                  &job) &&
           finish(self);
}

static bool time_loads(struct guest *guest, uint64_t room, const uint64_t *addresses, size_t count,
                       float *cycles)
{
    const struct cuda_guest *self = cuda_of(guest);
    uint64_t results = room + count * sizeof *addresses;
    struct guest_timing_job job = {(const uint64_t *)room, (float *)results, (uint32_t)count};
    return driver_check(self->cu->cuMemcpyHtoDAsync(room, addresses, count * sizeof *addresses,
                                                    self->stream),
                        "to copy addresses") &&
           launch(self, self->time_loads, 1, 1, &job) &&
           fetch(self, cycles, results, count * sizeof *cycles);
}

static bool stay(struct guest *guest, uint64_t room, double ns, bool *was_interrupted)
{
    const struct cuda_guest *self = cuda_of(guest);
    struct guest_stay_job job = {(uint64_t)ns, (uint64_t *)room};
    uint64_t gap_ns = 0;
    bool ok = launch(self, self->stay, 1, 1, &job) && fetch(self, &gap_ns, room, sizeof gap_ns);
    *was_interrupted = (double)gap_ns > SWITCHED_OUT_NS;
    return ok;
}

static bool wait_for_program(struct guest *guest)
{
    return driver_check(cuda_of(guest)->cu->cuCtxSynchronize(), "while the step ran");
}

static bool share(struct guest *guest, size_t bytes, void **address)
{
    return driver_check(cuda_of(guest)->cu->cuMemAllocHost(address, bytes), "to pin host memory");
}

static void unshare(struct guest *guest, void *address)
{
    driver_check(cuda_of(guest)->cu->cuMemFreeHost(address), "to free host memory");
}

struct probe_launch guest_probe_launch(struct guest *guest, const struct probe_job *job)
{
    CUfunction kernel = cuda_of(guest)->probes[job->op];
    unsigned sms = (unsigned)guest->info.sm_count;
    if (job->op == PROBE_LOAD || job->op == PROBE_FILL)
        return (struct probe_launch){kernel, 4 * sms, PROBE_RANGE_THREADS};
    if (job->op == PROBE_DISCARD)
        return (struct probe_launch){kernel, sms, PROBE_RANGE_THREADS};
    if (job->strips)
        return (struct probe_launch){kernel, (unsigned)min_u64(sms, job->count),
                                     PROBE_STRIP_THREADS};
    return (struct probe_launch){kernel, 1, 1};
}

static bool queue_probe(struct guest *guest, const struct probe_job *job)
{
    struct probe_launch how = guest_probe_launch(guest, job);
    return launch(cuda_of(guest), how.kernel, how.blocks, how.threads, (void *)job);
}

static bool wait_for_stream(struct guest *guest)
{
    return finish(cuda_of(guest));
}

static void close_guest(struct guest *guest)
{
    struct cuda_guest *self = cuda_of(guest);
    settle(self);
    if (self->module)
        driver_check(self->cu->cuModuleUnload(self->module), "to unload its kernels");
    settle(self);
    guest_leave_thread(&self->visit);
    free(self);
}

static bool find_kernel(const struct cuda_guest *self, CUfunction *kernel, const char *name)
{
    return driver_check(self->cu->cuModuleGetFunction(kernel, self->module, name),
                        "to load a kernel");
}

static bool load_kernels(struct cuda_guest *self)
{
    static const char *const probes[PROBE_OPS] = {
        "l2chase_probe_open",    "l2chase_probe_close", "l2chase_probe_empty",
        "l2chase_probe_load",    "l2chase_probe_fill",  "l2chase_probe_time",
        "l2chase_probe_compare", "l2chase_probe_mark",  "l2chase_probe_time_and_unmark",
        "l2chase_probe_discard"};
    struct device_info *info = &self->guest.info;
    settle(self);
    CUresult result = self->cu->cuModuleLoadData(&self->module, guest_image);
    if (result == CUDA_ERROR_NO_BINARY_FOR_GPU || result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
        return failure(STATUS_DEVICE,
                       "this build of l2chase has no code for %s; rebuild it with "
                       "-DCMAKE_CUDA_ARCHITECTURES=%d",
                       info->name, info->capability);
    bool ok = driver_check(result, "to load its kernels");
    for (size_t i = 0; ok && i < PROBE_OPS; i++)
        ok = find_kernel(self, &self->probes[i], probes[i]);
    return ok && find_kernel(self, &self->reads[GUEST_READS], "l2chase_read") &&
           find_kernel(self, &self->reads[GUEST_UNMARKS], "l2chase_unmark") &&
           find_kernel(self, &self->reads[GUEST_MARKS], "l2chase_mark") &&
           find_kernel(self, &self->time_loads, "l2chase_time_loads") &&
           find_kernel(self, &self->stay, "l2chase_stay") &&
           driver_check(self->cu->cuFuncGetAttribute(&info->code_capability,
                                                     CU_FUNC_ATTRIBUTE_PTX_VERSION, self->stay),
                        "to load a kernel");
}

static bool check_not_capturing(const struct cuda_guest *self)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return driver_check(self->cu->cuStreamIsCapturing(self->stream, &status),
                        "to query a stream") &&
           (status == CU_STREAM_CAPTURE_STATUS_NONE ||
            failure(STATUS_USAGE,
                    "this thread is capturing a graph; call l2chase before or after that"));
}

/* A stream of the thread's context is of no use in another. */
static bool visit(struct cuda_guest *self, void *context, uint64_t address)
{
    CUcontext current = NULL;
    if (!guest_visit_thread(&self->visit, context, address))
        return false;
    self->cu->cuCtxGetCurrent(&current);
    if (self->stream != CU_STREAM_PER_THREAD && self->visit.found_context &&
        current != self->visit.found_context)
        self->stream = CU_STREAM_LEGACY;
    return true;
}

static struct guest *open_guest(void *context, uint64_t address, CUstream stream, bool visits)
{
    static const struct guest_ops ops = {
        check_range, free_bytes, borrow,     give_back,   get_set_aside,  set_set_aside,
        identify,    unmark_all, read_range, time_loads,  stay,           wait_for_program,
        close_guest, share,      unshare,    queue_probe, wait_for_stream};
    const struct cuda_driver *cu = cuda_driver();
    struct cuda_guest *self = cu ? alloc_array(1, sizeof *self) : NULL;
    if (!self)
        return NULL;
    self->guest.ops = &ops;
    self->cu = cu;
    self->stream = stream;
    if ((!visits || visit(self, context, address)) && guest_describe_current(&self->guest) &&
        check_not_capturing(self) && load_kernels(self))
        return &self->guest;
    close_guest(&self->guest);
    return NULL;
}

struct guest *guest_open(void *context, uint64_t address)
{
    return open_guest(context, address, CU_STREAM_PER_THREAD, true);
}

struct guest *guest_open_in(void *stream, uint64_t address)
{
    return open_guest(NULL, address, stream ? stream : CU_STREAM_LEGACY, true);
}

struct guest *guest_open_current(void *stream)
{
    return open_guest(NULL, 0, stream, false);
}

void guest_abandon(struct guest *guest)
{
    free(cuda_of(guest));
}

void guest_use_stream(struct guest *guest, void *stream)
{
    cuda_of(guest)->stream = stream;
}
