#include "graph_copies.h"

#include "arguments.h"

enum { MOST_COPIES = 1024 };

static struct graph_copy {
    CUgraphExec executable;
    CUgraph graph;
    CUstream stream;
} copies[MOST_COPIES];
static size_t count;

static struct graph_copy *find(CUgraphExec executable)
{
    for (size_t i = 0; i < count; i++)
        if (copies[i].executable == executable)
            return &copies[i];
    return NULL;
}

void graph_copies_lose(CUgraphExec executable)
{
    struct graph_copy *copy = find(executable);
    if (!copy)
        return;
    cuda_driver()->cuGraphDestroy(copy->graph);
    *copy = copies[--count];
}

void graph_copies_lose_all(void)
{
    while (count > 0)
        graph_copies_lose(copies[count - 1].executable);
}

/* A graph that the GPU launches may launch itself again. */
void graph_copies_add(CUgraphExec executable, CUgraph graph, uint64_t flags)
{
    const struct cuda_driver *cu = cuda_driver();
    CUgraph copy = NULL;
    graph_copies_lose(executable);
    if (count < MOST_COPIES && cu->cuGraphGetEdges_v2 &&
        !(flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) &&
        arguments_traits_of_graph(executable).is_plain &&
        cu->cuGraphClone(&copy, graph) == CUDA_SUCCESS)
        copies[count++] = (struct graph_copy){executable, copy, NULL};
}

void graph_copies_replace(CUgraphExec executable, CUgraph graph)
{
    struct graph_copy *copy = find(executable);
    CUgraph fresh = NULL;
    if (!copy || cuda_driver()->cuGraphClone(&fresh, graph) != CUDA_SUCCESS) {
        graph_copies_lose(executable);
        return;
    }
    cuda_driver()->cuGraphDestroy(copy->graph);
    copy->graph = fresh;
}

CUgraphNode graph_copies_node(CUgraphExec executable, CUgraphNode node)
{
    const struct graph_copy *copy = find(executable);
    CUgraphNode found = NULL;
    return copy && cuda_driver()->cuGraphNodeFindInClone(&found, node, copy->graph) == CUDA_SUCCESS
               ? found
               : NULL;
}

bool graph_copies_note_launch(CUgraphExec executable, CUstream stream)
{
    static _Thread_local char own_stream; /* its address tells the threads' own streams apart */
    struct graph_copy *copy = find(executable);
    stream = stream == CU_STREAM_PER_THREAD ? (CUstream)&own_stream : stream;
    if (copy && copy->stream && copy->stream != stream) {
        graph_copies_lose(executable);
        return false;
    }
    if (copy)
        copy->stream = stream;
    return true;
}

CUgraph graph_copies_find(CUgraphExec executable)
{
    const struct graph_copy *copy = find(executable);
    return copy ? copy->graph : NULL;
}
