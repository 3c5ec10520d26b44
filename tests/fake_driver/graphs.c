/* The driver's graphs. An executable is a graph too, and runs its nodes one at a time. */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, misc-unused-parameters)
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "gpu.h"

#include "device/probe_jobs.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_NODES = 8192 };

struct node {
    struct fake_kernel kernel;
    const struct fake_kernel *handle;
    union {
        struct fake_work work;
        struct probe_job job;
    } argument;
    void *arguments[1];
    struct fake_work streamed;
    unsigned blocks;
    const struct node *original;
    size_t waiting;
};

struct graph {
    size_t count, edge_count;
    struct node nodes[MOST_NODES];
    struct node *from[MOST_NODES], *to[MOST_NODES];
};

static struct graph *captured;
static struct node *captured_ends[2];

static struct node *add_node(struct graph *graph, const struct fake_kernel *kernel,
                             const void *argument, unsigned blocks)
{
    fake_require(graph->count < MOST_NODES, "a graph has too many nodes");
    struct node *node = &graph->nodes[graph->count++];
    *node = (struct node){.kernel = *kernel, .handle = kernel, .blocks = blocks};
    memcpy(&node->argument, argument,
           kernel->does == FAKE_GUEST ? sizeof(struct probe_job) : sizeof(struct fake_work));
    return node;
}

static void add_edge(struct graph *graph, struct node *from, struct node *to)
{
    graph->from[graph->edge_count] = from;
    graph->to[graph->edge_count] = to;
    graph->edge_count += from != NULL;
}

void fake_begin_graph(void)
{
    captured = fake_own(sizeof *captured);
    fake_gpu.graphs++;
    captured_ends[0] = captured_ends[1] = NULL;
}

/* A kernel that is `beside` runs next to the one before it, and waits for that one to start. */
void fake_capture(const struct fake_kernel *kernel, const void *argument, unsigned blocks)
{
    struct node *node = add_node(captured, kernel, argument, blocks);
    size_t edges = captured->edge_count;
    for (size_t i = 0; kernel->is_beside && i < edges; i++)
        if (captured->to[i] == captured_ends[0])
            add_edge(captured, captured->from[i], node);
    for (size_t i = 0; !kernel->is_beside && i < 2; i++)
        add_edge(captured, captured_ends[i], node);
    captured_ends[1] = kernel->is_beside ? captured_ends[0] : NULL;
    captured_ends[0] = node;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph)
{
    *graph = (CUgraph)captured;
    ANSWER(&fake_gpu.capturing_stream, NULL);
}

CUresult cuGraphClone(CUgraph *copy, CUgraph handle)
{
    const struct graph *graph = (struct graph *)handle;
    struct graph *made = fake_own(sizeof *made);
    for (; made->count < graph->count; made->count++) {
        made->nodes[made->count] = graph->nodes[made->count];
        made->nodes[made->count].original = &graph->nodes[made->count];
    }
    for (size_t i = 0; i < graph->edge_count; i++)
        add_edge(made, made->nodes + (graph->from[i] - graph->nodes),
                 made->nodes + (graph->to[i] - graph->nodes));
    fake_gpu.graphs++;
    ANSWER(copy, (CUgraph)made);
}

CUresult cuGraphCreate(CUgraph *graph, unsigned flags)
{
    fake_gpu.graphs++;
    struct graph *made = fake_own(sizeof *made);
    ANSWER(graph, (CUgraph)made);
}

CUresult cuGraphDestroy(CUgraph graph)
{
    fake_disown(graph);
    ANSWER(&fake_gpu.graphs, fake_gpu.graphs - 1);
}

// clang-format off
CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph, unsigned long long flags) { return cuGraphClone((CUgraph *)executable, graph); }
CUresult cuGraphExecDestroy(CUgraphExec executable) { return cuGraphDestroy((CUgraph)executable); }
CUresult cuGraphUpload(CUgraphExec executable, CUstream stream) { return CUDA_SUCCESS; }
CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type) { ANSWER(type, CU_GRAPH_NODE_TYPE_KERNEL); }
CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph *graph) { return CUDA_ERROR_INVALID_VALUE; }
CUresult cuGraphKernelNodeGetAttribute(CUgraphNode node, CUkernelNodeAttrID which, CUkernelNodeAttrValue *value) { return CUDA_SUCCESS; }
CUresult cuGraphKernelNodeSetAttribute(CUgraphNode node, CUkernelNodeAttrID which, const CUkernelNodeAttrValue *value) { ANSWER(&((struct node *)node)->streamed, fake_streamed_by(value)); }
CUresult cuGraphMemcpyNodeSetParams(CUgraphNode node, const CUDA_MEMCPY3D *copy) { return CUDA_ERROR_INVALID_VALUE; }
CUresult cuGraphMemsetNodeSetParams(CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS *fill) { return CUDA_ERROR_INVALID_VALUE; }
// clang-format on

CUresult cuGraphNodeFindInClone(CUgraphNode *found, CUgraphNode original, CUgraph handle)
{
    struct graph *graph = (struct graph *)handle;
    for (size_t i = 0; i < graph->count; i++)
        if (graph->nodes[i].original == (struct node *)original)
            ANSWER(found, (CUgraphNode)&graph->nodes[i]);
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *launch)
{
    ANSWER(&((struct node *)node)->argument.work, *(struct fake_work *)launch->kernelParams[0]);
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS *launch)
{
    cuGraphNodeFindInClone(&node, node, (CUgraph)executable);
    return cuGraphKernelNodeSetParams(node, launch);
}

CUresult cuGraphNodeSetEnabled(CUgraphExec executable, CUgraphNode node, unsigned is_enabled)
{
    cuGraphNodeFindInClone(&node, node, (CUgraph)executable);
    ANSWER(&((struct node *)node)->blocks, is_enabled);
}

CUresult cuGraphGetNodes(CUgraph handle, CUgraphNode *nodes, size_t *count)
{
    struct graph *graph = (struct graph *)handle;
    for (size_t i = 0; nodes && i < graph->count; i++)
        nodes[i] = (CUgraphNode)&graph->nodes[i];
    ANSWER(count, graph->count);
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode handle, CUDA_KERNEL_NODE_PARAMS *launch)
{
    struct node *node = (struct node *)handle;
    node->arguments[0] = &node->argument;
    ANSWER(launch, ((CUDA_KERNEL_NODE_PARAMS){(CUfunction)node->handle, node->blocks, 1, 1,
                                              .kernelParams = node->arguments}));
}

/* Under the names of the versions with edge data, whichever header this is built with. */
CUresult get_edges(CUgraph, CUgraphNode *, CUgraphNode *, void *,
                   size_t *) __asm__("cuGraphGetEdges_v2");
CUresult add_edges(CUgraph, const CUgraphNode *, const CUgraphNode *, const void *,
                   size_t) __asm__("cuGraphAddDependencies_v2");
CUresult remove_edges(CUgraph, const CUgraphNode *, const CUgraphNode *, const void *,
                      size_t) __asm__("cuGraphRemoveDependencies_v2");

CUresult get_edges(CUgraph handle, CUgraphNode *from, CUgraphNode *to, void *data, size_t *count)
{
    struct graph *graph = (struct graph *)handle;
    for (size_t i = 0; from && i < graph->edge_count; i++)
        from[i] = (CUgraphNode)graph->from[i], to[i] = (CUgraphNode)graph->to[i];
    ANSWER(count, graph->edge_count);
}

CUresult add_edges(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to, const void *data,
                   size_t count)
{
    for (size_t i = 0; i < count; i++)
        add_edge((struct graph *)graph, (struct node *)from[i], (struct node *)to[i]);
    return CUDA_SUCCESS;
}

CUresult remove_edges(CUgraph handle, const CUgraphNode *from, const CUgraphNode *to,
                      const void *data, size_t count)
{
    struct graph *graph = (struct graph *)handle;
    size_t kept = 0, removed = 0;
    for (size_t i = 0; i < graph->edge_count; i++)
        if (removed < count && graph->from[i] == (struct node *)from[removed] &&
            graph->to[i] == (struct node *)to[removed])
            removed++;
        else
            graph->from[kept] = graph->from[i], graph->to[kept++] = graph->to[i];
    fake_require(removed == count, "an edge was removed that was not there");
    ANSWER(&graph->edge_count, kept);
}

CUresult cuGraphAddKernelNode(CUgraphNode *added, CUgraph handle, const CUgraphNode *before,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS *launch)
{
    struct graph *graph = (struct graph *)handle;
    struct node *node = add_node(graph, (struct fake_kernel *)launch->func, launch->kernelParams[0],
                                 launch->gridDimX);
    for (size_t i = 0; i < count; i++)
        add_edge(graph, (struct node *)before[i], node);
    ANSWER(added, (CUgraphNode)node);
}

/* Of the nodes that are ready the newest runs first, so that a lost edge changes the order. */
CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream)
{
    static struct node *ready[MOST_NODES];
    static size_t first_edges[MOST_NODES], next_edges[MOST_NODES]; /* counted from 1 */
    struct graph *graph = (struct graph *)executable;
    size_t count = 0, ran = 0;
    bool had_company = false;
    REPORT(false, (uintptr_t)executable, (uintptr_t)stream);
    memset(first_edges, 0, graph->count * sizeof *first_edges);
    for (size_t i = graph->edge_count; i-- > 0;) {
        graph->to[i]->waiting++;
        next_edges[i] = first_edges[graph->from[i] - graph->nodes];
        first_edges[graph->from[i] - graph->nodes] = i + 1;
    }
    for (size_t i = 0; i < graph->count; i++)
        if (graph->nodes[i].waiting == 0)
            ready[count++] = &graph->nodes[i];
    for (; count > 0; ran++) {
        struct node *node = ready[--count];
        fake_require(!node->kernel.is_beside || count > 0 || had_company,
                     "kernels that wait for each other hang");
        had_company = count > 0;
        fake_gpu.streamed = node->streamed;
        fake_gpu.is_in_graph = ran > 0;
        if (node->blocks > 0 || node->kernel.does == FAKE_COMPUTES)
            fake_run(&node->kernel, &node->argument, stream);
        for (size_t edge = first_edges[node - graph->nodes]; edge; edge = next_edges[edge - 1])
            if (--graph->to[edge - 1]->waiting == 0)
                ready[count++] = graph->to[edge - 1];
    }
    fake_gpu.is_in_graph = false;
    fake_gpu.streamed.bytes = 0;
    fake_require(ran == graph->count, "a graph has a cycle");
    REPORT(true, 0);
    return CUDA_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, misc-unused-parameters)
