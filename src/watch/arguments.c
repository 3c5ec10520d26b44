#include "arguments.h"

#include "experiments/profile/step.h"

#include <string.h>

enum { MOST_NODES = 2048, GRAPH_USES = 4 * USES_MOST, MOST_ARGUMENTS = 1024, MOST_GRAPHS = 1021 };

static struct {
    CUgraphExec executable;
    struct use use;
} graph_uses[GRAPH_USES];
static size_t graph_use_count;
static struct noted_graph {
    CUgraphExec executable;
    struct graph_traits traits;
} graphs[MOST_GRAPHS]; /* by the handle's remainder */

/* NULL before CUDA 12.3. */
static const char *name_of(void *kernel)
{
    const struct cuda_driver *cu = cuda_driver();
    const char *name = NULL;
    if (cu->cuFuncGetName && cu->cuKernelGetName &&
        cu->cuFuncGetName(&name, kernel) != CUDA_SUCCESS)
        cu->cuKernelGetName(&name, kernel);
    return name;
}

/* A copy that outlives the kernel's module; NULL once there is no more room. */
static const char *keep_name(const char *name)
{
    static char names[512 * KIB];
    static size_t used;
    for (size_t at = 0; name && at < used; at += strlen(names + at) + 1)
        if (strcmp(names + at, name) == 0)
            return names + at;
    size_t bytes = name ? strlen(name) + 1 : SIZE_MAX;
    if (bytes > sizeof names - used)
        return NULL;
    used += bytes;
    return memcpy(names + used - bytes, name, bytes);
}

struct scan {
    const struct allocations *allocations;
    const struct kernel_call *call;
    struct uses *uses;
    const char *name; /* the kept one, once it is needed */
};

/* Structs are passed by value, so any aligned word may be a pointer. */
static void scan_bytes(struct scan *scan, const char *bytes, size_t count)
{
    for (size_t at = 0; bytes && at + sizeof(uint64_t) <= count; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, sizeof word);
        if (!allocations_find(scan->allocations, word))
            continue;
        scan->name = scan->name ? scan->name : keep_name(name_of(scan->call->kernel));
        uses_add(scan->uses, (struct use){word, scan->name});
    }
}

static void scan_packed(struct scan *scan, void **extra)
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
    scan_bytes(scan, bytes, count ? *count : 0);
}

static void scan_kernel(const struct allocations *allocations, const struct kernel_call *call,
                        struct uses *uses)
{
    const struct cuda_driver *cu = cuda_driver();
    struct scan scan = {allocations, call, uses, NULL};
    if (call->extra)
        scan_packed(&scan, call->extra);
    if (!call->arguments || !cu->cuFuncGetParamInfo || !cu->cuKernelGetParamInfo)
        return;
    size_t offset = 0, size = 0;
    __typeof__(cu->cuFuncGetParamInfo) describe =
        cu->cuFuncGetParamInfo(call->kernel, 0, &offset, &size) == CUDA_SUCCESS
            ? cu->cuFuncGetParamInfo
            : cu->cuKernelGetParamInfo;
    for (size_t i = 0;
         i < MOST_ARGUMENTS && describe(call->kernel, i, &offset, &size) == CUDA_SUCCESS; i++)
        scan_bytes(&scan, call->arguments[i], size);
}

static void scan_kernel_node(const struct allocations *allocations, CUgraphNode node,
                             struct uses *uses, uint64_t *kernels)
{
    CUDA_KERNEL_NODE_PARAMS launch = {0};
    if (cuda_driver()->cuGraphKernelNodeGetParams(node, &launch) != CUDA_SUCCESS)
        return;
    struct kernel_call call = {launch.func ? (void *)launch.func : (void *)launch.kern,
                               launch.kernelParams, launch.extra};
    *kernels += step_token(call.kernel,
                           (const unsigned[]){launch.gridDimX, launch.gridDimY, launch.gridDimZ});
    scan_kernel(allocations, &call, uses);
}

static struct graph_traits traits_of(CUgraphExec executable, uint64_t kernels, bool waits_for_host)
{
    return (struct graph_traits){
        step_token((void *)((uintptr_t)executable + kernels), (const unsigned[]){1, 1, 1}),
        waits_for_host};
}

static struct graph_traits scan_graph(const struct allocations *allocations, CUgraphExec executable,
                                      CUgraph graph, struct uses *uses)
{
    const struct cuda_driver *cu = cuda_driver();
    static CUgraphNode nodes[MOST_NODES]; /* those of child graphs are added behind */
    size_t count = MOST_NODES;
    uint64_t kernels = 0;
    bool waits_for_host = false;
    if (cu->cuGraphGetNodes(graph, nodes, &count) != CUDA_SUCCESS)
        count = 0;
    for (size_t i = 0; i < count && i < MOST_NODES; i++) {
        CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
        CUgraph child = NULL;
        size_t more = count < MOST_NODES ? MOST_NODES - count : 0;
        cu->cuGraphNodeGetType(nodes[i], &type);
        waits_for_host |= type == CU_GRAPH_NODE_TYPE_HOST ||
                          type == CU_GRAPH_NODE_TYPE_BATCH_MEM_OP ||
                          type == CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT;
        if (type == CU_GRAPH_NODE_TYPE_KERNEL)
            scan_kernel_node(allocations, nodes[i], uses, &kernels);
        else if (type == CU_GRAPH_NODE_TYPE_GRAPH && more > 0 &&
                 cu->cuGraphChildGraphNodeGetGraph(nodes[i], &child) == CUDA_SUCCESS &&
                 cu->cuGraphGetNodes(child, nodes + count, &more) == CUDA_SUCCESS)
            count += more;
    }
    return traits_of(executable, kernels, waits_for_host);
}

struct graph_traits arguments_traits_of_graph(CUgraphExec executable)
{
    const struct noted_graph *noted = &graphs[(uintptr_t)executable % MOST_GRAPHS];
    return noted->executable == executable ? noted->traits : traits_of(executable, 0, false);
}

void arguments_note_graph(const struct allocations *allocations, CUgraphExec executable,
                          CUgraph graph)
{
    static struct uses uses;
    uses.count = 0;
    graphs[(uintptr_t)executable % MOST_GRAPHS] =
        (struct noted_graph){executable, scan_graph(allocations, executable, graph, &uses)};
    for (size_t i = 0; i < GRAPH_USES && i < graph_use_count; i++)
        if (graph_uses[i].executable == executable) /* a destroyed graph had the same handle */
            graph_uses[i].executable = NULL;
    for (size_t i = 0; i < uses.count; i++) {
        graph_uses[graph_use_count % GRAPH_USES].executable = executable;
        graph_uses[graph_use_count++ % GRAPH_USES].use = uses.list[i];
    }
}

void arguments_of_launch(const struct allocations *allocations, const struct program_launch *launch,
                         struct uses *uses)
{
    if (launch->call.kernel)
        scan_kernel(allocations, &launch->call, uses);
    for (size_t i = 0; launch->graph && i < GRAPH_USES && i < graph_use_count; i++)
        if (graph_uses[i].executable == launch->graph)
            uses_add(uses, graph_uses[i].use);
}
