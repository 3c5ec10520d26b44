#include "arguments.h"

#include "base/text.h"
#include "base/units.h"
#include "graph_facts.h"
#include "kernels.h"

#include <string.h>

static void add_words(struct launched *work, const char *bytes, size_t count)
{
    size_t words = min_u64(count / sizeof *work->words, LAUNCHED_MOST_WORDS - work->word_count);
    if (!bytes)
        return;
    memcpy(work->words + work->word_count, bytes, words * sizeof *work->words);
    work->word_count += words;
}

static void add_packed(struct launched *work, void **extra)
{
    const char *bytes = NULL;
    const size_t *count = NULL;
    for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2)
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            bytes = extra[1];
        else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE)
            count = extra[1];
        else
            return;
    add_words(work, bytes, count ? *count : 0);
}

static void add_arguments(struct launched *work, const struct kernel_call *call)
{
    const struct kernel_facts *facts = kernels_describe(call->kernel);
    if (call->extra)
        add_packed(work, call->extra);
    for (size_t i = 0; call->arguments && i < facts->parameter_count; i++)
        add_words(work, call->arguments[i], facts->parameter_bytes[i]);
}

static bool read_kernel_node(CUgraphNode node, struct kernel_call *call)
{
    const struct cuda_driver *cu = cuda_driver();
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    CUDA_KERNEL_NODE_PARAMS launch = {0};
    if (cu->cuGraphNodeGetType(node, &type) != CUDA_SUCCESS || type != CU_GRAPH_NODE_TYPE_KERNEL ||
        cu->cuGraphKernelNodeGetParams(node, &launch) != CUDA_SUCCESS)
        return false;
    *call = (struct kernel_call){launch.func ? (void *)launch.func : (void *)launch.kern,
                                 launch.kernelParams,
                                 launch.extra,
                                 {launch.gridDimX, launch.gridDimY, launch.gridDimZ}};
    return true;
}

/* Without names, kernels are numbered by their handles. */
static void add_kernel(struct launched *work, const struct kernel_call *call)
{
    static struct phrase unnamed;
    work->kind = WORK_KERNEL;
    work->name = kernels_describe(call->kernel)->name;
    if (!work->name) {
        unnamed = phrase_of("kernel %p", call->kernel);
        work->name = unnamed.text;
    }
    memcpy(work->grid, call->grid, sizeof work->grid);
    add_arguments(work, call);
}

void *arguments_add_node(CUgraphNode node, struct launched *work)
{
    struct kernel_call call = {0};
    if (read_kernel_node(node, &call))
        add_kernel(work, &call);
    return call.kernel;
}

void arguments_describe(const struct program_launch *launch, struct launched *work)
{
    memset(work, 0, offsetof(struct launched, words));
    work->kind = launch->graph ? WORK_GRAPH : WORK_TRANSFER;
    work->name = launch->graph ? "graph" : "copy or memset";
    if (launch->call.kernel)
        add_kernel(work, &launch->call);
    const struct graph_facts graph =
        launch->graph ? graph_facts_of(launch->graph) : (struct graph_facts){0};
    add_words(work, (const char *)graph.addresses, graph.address_count * sizeof *graph.addresses);
}
