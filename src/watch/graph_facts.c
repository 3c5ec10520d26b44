#include "graph_facts.h"

#include "experiments/profile/step.h"
#include "kernels.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_NODES = 4096, MOST_GRAPHS = 1021, NEARBY_SLOTS = 16, MOST_BODIES = 256 };
enum { ATTRIBUTE_DEVICE_UPDATABLE = 13 }; /* from CUDA 12.4 on */

static struct graph_facts graphs[MOST_GRAPHS];
static struct graph_body {
    CUgraphNode node;
    CUgraph graph;
} bodies[MOST_BODIES];
static size_t body_count;

void graph_facts_note_bodies(CUgraphNode node, const CUgraph *graphs_of_node, size_t count)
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

const CUgraphNode *graph_facts_list_nodes(CUgraph graph, size_t *count)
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

/* Its own slot, or else an empty one nearby, or else one to take over. */
static struct graph_facts *slot_of(CUgraphExec executable)
{
    uintptr_t first = (uintptr_t)executable;
    for (uintptr_t at = first; at < first + NEARBY_SLOTS; at++)
        if (graphs[at % MOST_GRAPHS].executable == executable ||
            !graphs[at % MOST_GRAPHS].executable)
            return &graphs[at % MOST_GRAPHS];
    return &graphs[first % MOST_GRAPHS];
}

static uint64_t token_of_graph(CUgraphExec executable, uint64_t kernels)
{
    return step_token((void *)((uintptr_t)executable + kernels), (const unsigned[]){1, 1, 1});
}

static void add_addresses(struct graph_facts *facts, const struct allocations *allocations,
                          const struct launched *work)
{
    for (size_t i = 0;
         facts->addresses && i < work->word_count && facts->address_count < LAUNCHED_MOST_WORDS;
         i++) {
        bool is_new = allocations_find(allocations, work->words[i]);
        for (size_t other = 0; is_new && other < facts->address_count; other++)
            is_new = facts->addresses[other] != work->words[i];
        if (is_new)
            facts->addresses[facts->address_count++] = work->words[i];
    }
}

void graph_facts_note(const struct allocations *allocations, CUgraphExec executable, CUgraph graph)
{
    const unsigned host_waits = 1U << CU_GRAPH_NODE_TYPE_HOST |
                                1U << CU_GRAPH_NODE_TYPE_BATCH_MEM_OP |
                                1U << CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT;
    const unsigned plain = 1U << CU_GRAPH_NODE_TYPE_KERNEL | 1U << CU_GRAPH_NODE_TYPE_MEMCPY |
                           1U << CU_GRAPH_NODE_TYPE_MEMSET | 1U << CU_GRAPH_NODE_TYPE_GRAPH |
                           1U << CU_GRAPH_NODE_TYPE_EMPTY | 1U << CU_GRAPH_NODE_TYPE_EVENT_RECORD;
    static struct launched work;
    struct graph_facts *facts = slot_of(executable);
    size_t count = 0;
    const CUgraphNode *nodes = graph_facts_list_nodes(graph, &count);
    uint64_t kernels = 0, names = 0;
    unsigned types = 0;
    bool is_updatable = false;
    uint64_t *addresses = facts->addresses ? facts->addresses : malloc(sizeof work.words);
    *facts = (struct graph_facts){executable, .nodes = (uint32_t)count, .addresses = addresses};
    for (const CUgraphNode *node = nodes; node < nodes + count; node++) {
        CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
        cuda_driver()->cuGraphNodeGetType(*node, &type);
        types |= 1U << min_u64(type, 31);
        work.word_count = 0;
        void *kernel = arguments_add_node(*node, &work);
        if (!kernel)
            continue;
        kernels += step_token(kernel, work.grid);
        names += step_mix(kernels_describe(kernel)->name_hash + step_token(NULL, work.grid));
        is_updatable |= is_device_updatable(*node);
        add_addresses(facts, allocations, &work);
    }
    facts->token = token_of_graph(executable, kernels);
    facts->name_hash = (uint32_t)(names >> 32);
    facts->waits_for_host = (types & host_waits) != 0;
    facts->is_plain = !(types & ~plain) && !is_updatable && count < MOST_NODES;
}

struct graph_facts graph_facts_of(CUgraphExec executable)
{
    const struct graph_facts *noted = slot_of(executable);
    if (noted->executable == executable)
        return *noted;
    uint64_t token = token_of_graph(executable, 0);
    return (struct graph_facts){executable, token, .name_hash = (uint32_t)(token >> 32)};
}

void graph_facts_forget_all(void)
{
    for (struct graph_facts *facts = graphs; facts < graphs + MOST_GRAPHS; facts++) {
        free(facts->addresses);
        *facts = (struct graph_facts){0};
    }
}
