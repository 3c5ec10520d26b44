#include "graph_copies.h"

#include "base/host.h"
#include "graph_facts.h"
#include "queue.h"

enum { MOST_COPIES = 1024 };
#define WAIT_OVER_VARIANT 100 /* so that following updates takes at most 1% of the time */

static struct graph_copy {
    CUgraphExec executable;
    CUgraph graph;
    const struct queue *queue;
    CUstream stream;
    uint64_t flags;
    CUgraphExec variant;
    uint64_t variant_key;
    double variant_cost_ns, no_variant_until_ns;
} copies[MOST_COPIES];
static size_t count;

static struct graph_copy *find(CUgraphExec executable)
{
    for (size_t i = 0; i < count; i++)
        if (copies[i].executable == executable)
            return &copies[i];
    return NULL;
}

/* One that is queued still runs. */
static void drop_variant(struct graph_copy *copy)
{
    if (copy->variant)
        cuda_driver()->cuGraphExecDestroy(copy->variant);
    copy->variant = NULL;
}

static struct graph_copy *find_for_update(CUgraphExec executable)
{
    struct graph_copy *copy = find(executable);
    if (copy && copy->variant) {
        copy->no_variant_until_ns = host_now_ns() + WAIT_OVER_VARIANT * copy->variant_cost_ns;
        drop_variant(copy);
    }
    return copy;
}

void graph_copies_lose(CUgraphExec executable)
{
    struct graph_copy *copy = find(executable);
    if (!copy)
        return;
    drop_variant(copy);
    cuda_driver()->cuGraphDestroy(copy->graph);
    *copy = copies[--count];
}

void graph_copies_lose_all(void)
{
    while (count > 0)
        graph_copies_lose(copies[count - 1].executable);
}

void graph_copies_forget(const struct queue *queue)
{
    for (size_t i = count; i-- > 0;)
        if (copies[i].queue == queue)
            copies[i] = copies[--count];
}

/* A graph that the GPU launches may launch itself again. */
void graph_copies_add(CUgraphExec executable, CUgraph graph, uint64_t flags)
{
    const struct cuda_driver *cu = cuda_driver();
    CUgraph copy = NULL;
    graph_copies_lose(executable);
    if (count < MOST_COPIES && cu->cuGraphGetEdges_v2 &&
        !(flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) &&
        graph_facts_of(executable).is_plain && cu->cuGraphClone(&copy, graph) == CUDA_SUCCESS)
        copies[count++] =
            (struct graph_copy){executable, copy, queue_current(),
                                .flags = flags & CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY};
}

void graph_copies_replace(CUgraphExec executable, CUgraph graph)
{
    struct graph_copy *copy = find_for_update(executable);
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
    const struct graph_copy *copy = find_for_update(executable);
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

CUgraphExec graph_copies_variant(CUgraphExec executable, uint64_t key,
                                 void (*change)(void *user, CUgraph graph), void *user)
{
    const struct cuda_driver *cu = cuda_driver();
    struct graph_copy *copy = find(executable);
    if (!copy || (copy->variant && copy->variant_key == key))
        return copy ? copy->variant : NULL;
    double start_ns = host_now_ns();
    CUgraph changed = NULL;
    drop_variant(copy);
    if (start_ns < copy->no_variant_until_ns)
        return NULL;
    if (cu->cuGraphClone(&changed, copy->graph) == CUDA_SUCCESS) {
        change(user, changed);
        if (cu->cuGraphInstantiateWithFlags(&copy->variant, changed, copy->flags) != CUDA_SUCCESS)
            copy->variant = NULL;
        cu->cuGraphDestroy(changed);
    }
    copy->variant_key = key;
    copy->variant_cost_ns = host_now_ns() - start_ns;
    CUgraphExec variant = copy->variant;
    if (!variant)
        graph_copies_lose(executable);
    return variant;
}
