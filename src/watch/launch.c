#include "launch.h"

#include "experiments/profile/step.h"
#include "graph_facts.h"

CUstream launch_stream(const struct driver_call *call, CUstream given)
{
    return given ? given : call->has_thread_streams ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

void launch_read_kernel(const struct driver_call *call, struct program_launch *launch)
{
    launch->stream = launch_stream(call, WORD(8, CUstream));
    launch->call = (struct kernel_call){WORD(0, void *),
                                        WORD(9, void **),
                                        WORD(10, void **),
                                        {WORD(1, unsigned), WORD(2, unsigned), WORD(3, unsigned)}};
}

void launch_read_configured_kernel(const struct driver_call *call, struct program_launch *launch)
{
    const CUlaunchConfig *config = WORD(0, const CUlaunchConfig *);
    if (!config)
        return;
    for (unsigned i = 0; config->attrs && i < config->numAttrs; i++)
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW)
            launch->own_window = &config->attrs[i].value.accessPolicyWindow;
    launch->stream = launch_stream(call, config->hStream);
    launch->call = (struct kernel_call){WORD(1, void *),
                                        WORD(2, void **),
                                        WORD(3, void **),
                                        {config->gridDimX, config->gridDimY, config->gridDimZ}};
}

void launch_read_graph(const struct driver_call *call, struct program_launch *launch)
{
    launch->stream = launch_stream(call, WORD(1, CUstream));
    launch->graph = WORD(0, CUgraphExec);
}

const void *launch_handle(const struct program_launch *launch)
{
    return launch->graph ? (const void *)launch->graph : launch->call.kernel;
}

void launch_identify(struct program_launch *launch)
{
    if (launch->graph) {
        const struct graph_facts facts = graph_facts_of(launch->graph);
        launch->token = facts.token;
        launch->waits_for_host = facts.waits_for_host;
    } else {
        launch->token = step_token(launch->call.kernel, launch->call.grid);
    }
}
