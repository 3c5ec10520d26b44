#include "graph_hooks.h"

#include "graph_copies.h"
#include "graph_facts.h"

/* CUgraphNodeParams, which older headers lack. */
struct node_parameters {
    int type, reserved[3];
    union {
        uint64_t words[30];
        struct {
            uint64_t handle;
            unsigned kind, body_count;
            const CUgraph *bodies;
        } conditional;
    };
};

static void note_node(const struct driver_call *call, const struct node_parameters *node)
{
    if (node->type == NODE_TYPE_CONDITIONAL)
        graph_facts_note_bodies(*WORD(0, CUgraphNode *), node->conditional.bodies,
                                node->conditional.body_count);
}

void graph_after_add_node(const struct driver_call *call)
{
    note_node(call, WORD(4, void *));
}

void graph_after_add_node_with_edges(const struct driver_call *call)
{
    note_node(call, WORD(5, void *));
}

void graph_lose_copy(const struct driver_call *call)
{
    graph_copies_lose(WORD(0, CUgraphExec));
}

void graph_after_update_graph(const struct driver_call *call)
{
    graph_copies_replace(WORD(0, CUgraphExec), WORD(1, CUgraph));
}

typedef CUresult node_setter(CUgraphNode node, void *parameters);

static void repeat_update(const struct driver_call *call, void *setter, void *parameters)
{
    CUgraphNode node = graph_copies_node(WORD(0, CUgraphExec), WORD(1, CUgraphNode));
    if (!node || !setter || ((node_setter *)setter)(node, parameters) != CUDA_SUCCESS)
        graph_lose_copy(call);
}

void graph_after_update_kernel(const struct driver_call *call)
{
    repeat_update(call, (void *)cuda_driver()->cuGraphKernelNodeSetParams, WORD(2, void *));
}

void graph_after_update_copy(const struct driver_call *call)
{
    repeat_update(call, (void *)cuda_driver()->cuGraphMemcpyNodeSetParams, WORD(2, void *));
}

void graph_after_update_memset(const struct driver_call *call)
{
    repeat_update(call, (void *)cuda_driver()->cuGraphMemsetNodeSetParams, WORD(2, void *));
}

void graph_after_update_node(const struct driver_call *call)
{
    repeat_update(call, (void *)cuda_driver()->cuGraphNodeSetParams, WORD(2, void *));
}

void graph_after_update_child(const struct driver_call *call)
{
    struct node_parameters child = {CU_GRAPH_NODE_TYPE_GRAPH, .words = {WORD(2, uintptr_t)}};
    repeat_update(call, (void *)cuda_driver()->cuGraphNodeSetParams, &child);
}
