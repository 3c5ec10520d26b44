#include "calls.h"

#include "base/units.h"
#include "experiments/profile/step.h"
#include "graph_facts.h"

/* A smaller copy or memset ends in L2, whatever is set aside. */
#define LEAST_TRANSFER_BYTES MIB

static CUstream resolve(const struct driver_call *call, CUstream given)
{
    return given ? given : call->has_thread_streams ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

CUstream call_stream(const struct driver_call *call)
{
    uint8_t at = hook_of(call)->stream;
    return resolve(call, at ? WORD(at - 1, CUstream) : NULL);
}

uint64_t call_bytes(const struct driver_call *call)
{
    const struct hook *hook = hook_of(call);
    return hook->size.unit_bytes * WORD(hook->size.count - 1, size_t) *
           (hook->size.rows ? WORD(hook->size.rows - 1, size_t) : 1);
}

void read_stream(const struct driver_call *call, struct program_launch *launch)
{
    launch->stream = call_stream(call);
}

void read_kernel(const struct driver_call *call, struct program_launch *launch)
{
    launch->stream = call_stream(call);
    launch->call = (struct kernel_call){WORD(0, void *),
                                        WORD(9, void **),
                                        WORD(10, void **),
                                        {WORD(1, unsigned), WORD(2, unsigned), WORD(3, unsigned)}};
    launch->token = step_token(launch->call.kernel, launch->call.grid);
}

void read_configured_kernel(const struct driver_call *call, struct program_launch *launch)
{
    const CUlaunchConfig *config = WORD(0, const CUlaunchConfig *);
    launch->stream = resolve(call, config ? config->hStream : NULL);
    if (!config)
        return;
    for (unsigned i = 0; config->attrs && i < config->numAttrs; i++)
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW)
            launch->own_window = &config->attrs[i].value.accessPolicyWindow;
    launch->call = (struct kernel_call){WORD(1, void *),
                                        WORD(2, void **),
                                        WORD(3, void **),
                                        {config->gridDimX, config->gridDimY, config->gridDimZ}};
    launch->token = step_token(launch->call.kernel, launch->call.grid);
}

void read_graph(const struct driver_call *call, struct program_launch *launch)
{
    launch->stream = call_stream(call);
    launch->graph = WORD(0, CUgraphExec);
    if (!launch->graph)
        return;
    const struct graph_facts facts = graph_facts_of(launch->graph);
    launch->token = facts.token;
    launch->waits_for_host = facts.waits_for_host;
}

static uint64_t token_of_other_work(const struct driver_call *call, uint64_t size)
{
    return step_token(hook_of(call), (const unsigned[]){(unsigned)size, 1, 1}) | STEP_NO_KERNEL;
}

void read_host_wait(const struct driver_call *call, struct program_launch *launch)
{
    launch->stream = call_stream(call);
    launch->token = token_of_other_work(call, 1);
    launch->waits_for_host = true;
}

static void read_bytes(const struct driver_call *call, uint64_t bytes,
                       struct program_launch *launch)
{
    launch->stream = call_stream(call);
    launch->token = bytes < LEAST_TRANSFER_BYTES ? 0 : token_of_other_work(call, bytes / KIB);
}

void read_transfer(const struct driver_call *call, struct program_launch *launch)
{
    read_bytes(call, call_bytes(call), launch);
}

void read_copy_2d(const struct driver_call *call, struct program_launch *launch)
{
    const CUDA_MEMCPY2D *copy = WORD(0, const CUDA_MEMCPY2D *);
    read_bytes(call, copy ? copy->WidthInBytes * copy->Height : 0, launch);
}

void read_copy_3d(const struct driver_call *call, struct program_launch *launch)
{
    _Static_assert(offsetof(CUDA_MEMCPY3D, Depth) == offsetof(CUDA_MEMCPY3D_PEER, Depth), "alike");
    const CUDA_MEMCPY3D *copy = WORD(0, const CUDA_MEMCPY3D *);
    read_bytes(call, copy ? copy->WidthInBytes * copy->Height * copy->Depth : 0, launch);
}

void read_copies(const struct driver_call *call, struct program_launch *launch)
{
    const size_t *sizes = WORD(2, const size_t *);
    uint64_t bytes = 0;
    for (size_t i = 0; sizes && i < WORD(3, size_t); i++)
        bytes += sizes[i];
    read_bytes(call, bytes, launch);
}
