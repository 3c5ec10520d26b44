#include "weave.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/stats.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum { CALIBRATIONS = 21 };

struct woven_node {
    CUgraphNode handle;
    size_t first_edge, waiting; /* for the sort */
    size_t place, piece;
    bool has_before, has_after; /* within its piece */
};

struct woven_edge {
    struct woven_node *from, *to;
    size_t next; /* of the same `from`, counted from 1 */
};

struct weave {
    struct visitor *visitor;
    struct guest *guest;
    CUgraph graph;
    size_t node_count, edge_count, end_count;
    struct woven_node *nodes, **order; /* by handle; and so that edges lead forward */
    struct woven_edge *edges;
    CUgraphNode *from, *to;
    uint64_t *edge_data;
    CUgraphNode *ends; /* of what has been woven so far */
};

static bool check(CUresult result)
{
    return driver_check(result, "to copy a graph");
}

static int by_handle(const void *a, const void *b)
{
    uintptr_t first = (uintptr_t)((const struct woven_node *)a)->handle;
    uintptr_t second = (uintptr_t)((const struct woven_node *)b)->handle;
    return (first > second) - (first < second);
}

static struct woven_node *node_of(const struct weave *weave, CUgraphNode handle)
{
    return bsearch(&(struct woven_node){.handle = handle}, weave->nodes, weave->node_count,
                   sizeof *weave->nodes, by_handle);
}

static bool read_graph(struct weave *weave)
{
    const struct cuda_driver *cu = cuda_driver();
    size_t *nodes = &weave->node_count, *edges = &weave->edge_count;
    if (!check(cu->cuGraphGetNodes(weave->graph, NULL, nodes)) ||
        !check(cu->cuGraphGetEdges_v2(weave->graph, NULL, NULL, NULL, edges)))
        return false;
    weave->nodes = alloc_array(*nodes + 1, sizeof *weave->nodes);
    weave->order = (struct woven_node **)alloc_array(*nodes + 1, sizeof(void *));
    weave->edges = alloc_array(*edges + 1, sizeof *weave->edges);
    weave->edge_data = alloc_array(*edges + 1, sizeof *weave->edge_data);
    weave->ends = (CUgraphNode *)alloc_array(*nodes + 2 * *edges + 1, sizeof(CUgraphNode));
    if (!error_none())
        return false;
    weave->from = weave->ends + *nodes + 1;
    weave->to = weave->from + *edges;
    if ((*nodes && !check(cu->cuGraphGetNodes(weave->graph, weave->ends, nodes))) ||
        (*edges && !check(cu->cuGraphGetEdges_v2(weave->graph, weave->from, weave->to,
                                                 weave->edge_data, edges))))
        return false;
    for (size_t i = 0; i < *nodes; i++)
        weave->nodes[i].handle = weave->ends[i];
    qsort(weave->nodes, *nodes, sizeof *weave->nodes, by_handle);
    for (size_t i = 0; i < *edges; i++) {
        struct woven_node *from = node_of(weave, weave->from[i]),
                          *to = node_of(weave, weave->to[i]);
        weave->edges[i] = (struct woven_edge){from, to, from->first_edge};
        from->first_edge = i + 1;
        to->waiting++;
    }
    return true;
}

/* Sorts the nodes, and numbers the pieces. A node is a piece of its own if no edge passes it by. */
static void find_pieces(struct weave *weave)
{
    size_t sorted = 0;
    for (size_t i = 0; i < weave->node_count; i++)
        if (weave->nodes[i].waiting == 0)
            weave->order[weave->nodes[i].place = sorted++] = &weave->nodes[i];
    size_t reach = sorted - 1, piece = 0;
    for (size_t at = 0; at < sorted; at++)
        for (size_t edge = weave->order[at]->first_edge; edge; edge = weave->edges[edge - 1].next) {
            struct woven_node *to = weave->edges[edge - 1].to;
            if (--to->waiting == 0)
                weave->order[to->place = sorted++] = to;
        }
    bool was_alone = false;
    for (size_t at = 0; at < sorted; at++) {
        struct woven_node *node = weave->order[at];
        bool is_alone = reach <= at;
        node->piece = piece += is_alone || was_alone;
        was_alone = is_alone;
        reach = node->first_edge ? reach : sorted;
        for (size_t edge = node->first_edge; edge; edge = weave->edges[edge - 1].next)
            reach = max_u64(reach, weave->edges[edge - 1].to->place);
    }
}

static bool part_pieces(struct weave *weave)
{
    size_t cut = 0;
    for (size_t i = 0; i < weave->edge_count; i++) {
        struct woven_edge *edge = &weave->edges[i];
        if (edge->from->piece == edge->to->piece) {
            edge->from->has_after = edge->to->has_before = true;
            continue;
        }
        weave->from[cut] = weave->from[i], weave->to[cut] = weave->to[i];
        weave->edge_data[cut++] = weave->edge_data[i];
    }
    return cut == 0 || check(cuda_driver()->cuGraphRemoveDependencies_v2(
                           weave->graph, weave->from, weave->to, weave->edge_data, cut));
}

static void add_probe(void *user, const struct probe_job *job)
{
    struct weave *weave = user;
    struct probe_launch how = guest_probe_launch(weave->guest, job);
    const CUDA_KERNEL_NODE_PARAMS launch = {
        how.kernel, how.blocks, 1, 1, how.threads, 1, 1, .kernelParams = (void *[]){(void *)job}};
    CUgraphNode added = NULL;
    check(cuda_driver()->cuGraphAddKernelNode(&added, weave->graph, weave->ends, weave->end_count,
                                              &launch));
    weave->ends[0] = added;
    weave->end_count = 1;
}

static void append_piece(struct weave *weave, struct woven_node **nodes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (size_t end = 0; !nodes[i]->has_before && end < weave->end_count; end++)
            check(cuda_driver()->cuGraphAddDependencies_v2(weave->graph, &weave->ends[end],
                                                           &nodes[i]->handle, NULL, 1));
    weave->end_count = 0;
    for (size_t i = 0; i < count; i++)
        if (!nodes[i]->has_after)
            weave->ends[weave->end_count++] = nodes[i]->handle;
}

static void weave_in(struct visitor *visitor, CUgraph graph);

/* Graphs nest only as deeply as the program has nested them. */
// NOLINTNEXTLINE(misc-no-recursion)
static void weave_piece(struct weave *weave, struct woven_node **nodes, size_t count)
{
    static struct launched work;
    const struct cuda_driver *cu = cuda_driver();
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    CUgraph child = NULL;
    cu->cuGraphNodeGetType(nodes[0]->handle, &type);
    if (count == 1 && type == CU_GRAPH_NODE_TYPE_GRAPH &&
        check(cu->cuGraphChildGraphNodeGetGraph(nodes[0]->handle, &child)))
        weave_in(weave->visitor, child);
    bool is_transfer = type == CU_GRAPH_NODE_TYPE_MEMCPY || type == CU_GRAPH_NODE_TYPE_MEMSET;
    const struct phrase name = phrase_of("%zu nodes side by side", count);
    work = (struct launched){WORK_TRANSFER, "copy or memset", .is_in_graph = true};
    for (size_t i = 0; i < count; i++)
        arguments_add_node(nodes[i]->handle, &work);
    if (count > 1)
        work.kind = WORK_GRAPH, work.name = name.text;
    weave->visitor->prober.sink = (struct probe_sink){add_probe, weave};
    struct visit *visit =
        is_transfer || work.kind != WORK_TRANSFER ? visits_begin(weave->visitor, &work) : NULL;
    append_piece(weave, nodes, count);
    visits_end(weave->visitor, visit);
    work.name = NULL;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void weave_in(struct visitor *visitor, CUgraph graph)
{
    struct weave weave = {visitor, visitor->prober.guest, .graph = graph};
    if (read_graph(&weave) && weave.node_count > 0) {
        find_pieces(&weave);
        part_pieces(&weave);
    }
    for (size_t from = 0, to = 0; error_none() && from < weave.node_count; from = to) {
        while (to < weave.node_count && weave.order[to]->piece == weave.order[from]->piece)
            to++;
        weave_piece(&weave, weave.order + from, to - from);
    }
    visitor->prober.sink = (struct probe_sink){0};
    free(weave.nodes);
    free((void *)weave.order);
    free(weave.edges);
    free(weave.edge_data);
    free((void *)weave.ends);
}

CUgraphExec weave_graph(struct visitor *visitor, CUgraph graph, CUstream stream)
{
    const struct cuda_driver *cu = cuda_driver();
    CUgraph variant = NULL;
    CUgraphExec executable = NULL;
    if (!check(cu->cuGraphClone(&variant, graph))) {
        error_clear();
        return NULL;
    }
    weave_in(visitor, variant);
    if (error_none() && check(cu->cuGraphInstantiateWithFlags(&executable, variant, 0)) &&
        !check(cu->cuGraphUpload(executable, stream))) {
        cu->cuGraphExecDestroy(executable);
        executable = NULL;
    }
    cu->cuGraphDestroy(variant);
    error_clear();
    return executable;
}

static double median_ns(const struct probe_stamp *stamps)
{
    double values[CALIBRATIONS];
    for (size_t i = 0; i < CALIBRATIONS; i++)
        values[i] = prober_stamp_ns(&stamps[i]);
    return stats_median(values, CALIBRATIONS);
}

bool weave_calibrate(struct prober *prober, CUstream stream, struct weave_costs *costs)
{
    const struct cuda_driver *cu = cuda_driver();
    struct probe_stamp *stamps = prober_take(prober, 2, CALIBRATIONS * sizeof *stamps);
    CUgraphNode end = NULL;
    CUgraphExec executable = NULL;
    struct weave weave = {.guest = prober->guest, .ends = &end};
    if (!check(cu->cuGraphCreate(&weave.graph, 0)))
        return false;
    prober->sink = (struct probe_sink){add_probe, &weave};
    for (int i = 0; i < 2 * CALIBRATIONS; i++) {
        prober_begin_stamp(prober, 0);
        if (i >= CALIBRATIONS)
            prober_run_empty(prober);
        prober_end_stamp(prober, &stamps[i]);
    }
    prober->sink = (struct probe_sink){0};
    if (error_none() && check(cu->cuGraphInstantiateWithFlags(&executable, weave.graph, 0))) {
        for (int turn = 0; turn < 2; turn++) /* the first also loads it */
            check(cu->cuGraphLaunch(executable, stream));
        prober_wait(prober);
        cu->cuGraphExecDestroy(executable);
    }
    cu->cuGraphDestroy(weave.graph);
    costs->overhead_ns = median_ns(stamps);
    costs->empty_ns = median_ns(stamps + CALIBRATIONS) - costs->overhead_ns;
    return error_none();
}
