#include "arguments.h"

#include "base/text.h"
#include "experiments/profile/step.h"
#include "kernels.h"

#include <string.h>

enum { MOST_NODES = 4096, GRAPH_USES = 4 * USES_MOST, MOST_GRAPHS = 1021 };
enum { MOST_BODIES = 256 };
enum { ATTRIBUTE_DEVICE_UPDATABLE = 13 }; /* from CUDA 12.4 on */

static struct {
    CUgraphExec executable;
    struct use use;
} graph_uses[GRAPH_USES];
static size_t graph_use_count;
static struct noted_graph {
    CUgraphExec executable;
    struct graph_traits traits;
} graphs[MOST_GRAPHS]; /* by the handle's remainder */
static struct graph_body {
    CUgraphNode node;
    CUgraph graph;
} bodies[MOST_BODIES];
static size_t body_count;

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

static void scan_kernel(const struct allocations *allocations, const struct kernel_call *call,
                        struct uses *uses)
{
    static struct launched work;
    const char *name = NULL;
    work.word_count = 0;
    add_arguments(&work, call);
    for (size_t i = 0; i < work.word_count; i++) {
        if (!allocations_find(allocations, work.words[i]))
            continue;
        name = name ? name : keep_name(kernels_describe(call->kernel)->name);
        uses_add(uses, (struct use){work.words[i], name});
    }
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

void arguments_add_node(CUgraphNode node, struct launched *work)
{
    struct kernel_call call;
    if (read_kernel_node(node, &call))
        add_kernel(work, &call);
}

void arguments_describe(const struct program_launch *launch, struct launched *work)
{
    memset(work, 0, offsetof(struct launched, words));
    work->kind = launch->graph ? WORK_GRAPH : WORK_TRANSFER;
    work->name = launch->graph ? "graph" : "copy or memset";
    if (launch->call.kernel)
        add_kernel(work, &launch->call);
    for (size_t i = 0; launch->graph && i < GRAPH_USES && i < graph_use_count; i++)
        if (graph_uses[i].executable == launch->graph)
            add_words(work, (const char *)&graph_uses[i].use.address, sizeof(uint64_t));
}

void arguments_note_bodies(CUgraphNode node, const CUgraph *graphs_of_node, size_t count)
{
    for (size_t i = 0; i < MOST_BODIES; i++)
        if (bodies[i].node == node) /* a destroyed one had the same handle */
            bodies[i].node = NULL;
    for (size_t i = 0; i < count; i++)
        bodies[body_count++ % MOST_BODIES] = (struct graph_body){node, graphs_of_node[i]};
}

/* The nodes of a graph, with those of the graphs inside it behind them. */
struct node_list {
    CUgraphNode nodes[MOST_NODES];
    size_t count;
};

static void list_nodes(struct node_list *list, CUgraph graph)
{
    size_t more = MOST_NODES - list->count;
    if (more > 0 &&
        cuda_driver()->cuGraphGetNodes(graph, list->nodes + list->count, &more) == CUDA_SUCCESS)
        list->count = min_u64(list->count + more, MOST_NODES);
}

const CUgraphNode *arguments_list_nodes(CUgraph graph, size_t *count)
{
    const struct cuda_driver *cu = cuda_driver();
    static struct node_list list;
    list.count = 0;
    list_nodes(&list, graph);
    for (const CUgraphNode *node = list.nodes; node < list.nodes + list.count; node++) {
        CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
        CUgraph child = NULL;
        cu->cuGraphNodeGetType(*node, &type);
        if (type == CU_GRAPH_NODE_TYPE_GRAPH &&
            cu->cuGraphChildGraphNodeGetGraph(*node, &child) == CUDA_SUCCESS)
            list_nodes(&list, child);
        for (size_t i = 0; (int)type == NODE_TYPE_CONDITIONAL && i < MOST_BODIES; i++)
            if (bodies[i].node == *node)
                list_nodes(&list, bodies[i].graph);
    }
    *count = list.count;
    return list.nodes;
}

/* Kernels may change such a node while the graph runs. */
static bool is_device_updatable(CUgraphNode node)
{
    CUkernelNodeAttrValue value = {0};
    int is_so = 0;
    cuda_driver()->cuGraphKernelNodeGetAttribute(
        node, (CUkernelNodeAttrID)ATTRIBUTE_DEVICE_UPDATABLE, &value);
    memcpy(&is_so, &value, sizeof is_so);
    return is_so != 0;
}

static uint64_t token_of_graph(CUgraphExec executable, uint64_t kernels)
{
    return step_token((void *)((uintptr_t)executable + kernels), (const unsigned[]){1, 1, 1});
}

static struct graph_traits scan_graph(const struct allocations *allocations, CUgraphExec executable,
                                      CUgraph graph, struct uses *uses)
{
    const unsigned host_waits = 1U << CU_GRAPH_NODE_TYPE_HOST |
                                1U << CU_GRAPH_NODE_TYPE_BATCH_MEM_OP |
                                1U << CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT;
    const unsigned plain = 1U << CU_GRAPH_NODE_TYPE_KERNEL | 1U << CU_GRAPH_NODE_TYPE_MEMCPY |
                           1U << CU_GRAPH_NODE_TYPE_MEMSET | 1U << CU_GRAPH_NODE_TYPE_GRAPH |
                           1U << CU_GRAPH_NODE_TYPE_EMPTY | 1U << CU_GRAPH_NODE_TYPE_EVENT_RECORD;
    const struct cuda_driver *cu = cuda_driver();
    size_t count = 0;
    const CUgraphNode *nodes = arguments_list_nodes(graph, &count);
    uint64_t kernels = 0, names = 0;
    unsigned types = 0;
    bool is_updatable = false;
    for (const CUgraphNode *node = nodes; node < nodes + count; node++) {
        CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
        struct kernel_call call;
        cu->cuGraphNodeGetType(*node, &type);
        types |= 1U << min_u64(type, 31);
        if (read_kernel_node(*node, &call)) {
            kernels += step_token(call.kernel, call.grid);
            names +=
                step_mix(kernels_describe(call.kernel)->name_hash + step_token(NULL, call.grid));
            is_updatable |= is_device_updatable(*node);
            scan_kernel(allocations, &call, uses);
        }
    }
    return (struct graph_traits){token_of_graph(executable, kernels), (uint32_t)(names >> 32),
                                 (uint32_t)count, (types & host_waits) != 0,
                                 !(types & ~plain) && !is_updatable && count < MOST_NODES};
}

struct graph_traits arguments_traits_of_graph(CUgraphExec executable)
{
    const struct noted_graph *noted = &graphs[(uintptr_t)executable % MOST_GRAPHS];
    uint64_t token = token_of_graph(executable, 0);
    return noted->executable == executable
               ? noted->traits
               : (struct graph_traits){token, .name_hash = (uint32_t)(token >> 32)};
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
