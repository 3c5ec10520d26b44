/* The hooks of calls.def that follow changes of graphs. */
#pragma once

#include "driver_call.h"

void graph_after_add_node(const struct driver_call *call);
void graph_after_add_node_with_edges(const struct driver_call *call);
void graph_lose_copy(const struct driver_call *call);
void graph_after_update_graph(const struct driver_call *call);
void graph_after_update_kernel(const struct driver_call *call);
void graph_after_update_copy(const struct driver_call *call);
void graph_after_update_memset(const struct driver_call *call);
void graph_after_update_node(const struct driver_call *call);
void graph_after_update_child(const struct driver_call *call);
