#include "clearer.h"

#include "base/error.h"
#include "base/host.h"
#include "base/stats.h"
#include "watch/weave.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define MOST_OF_EMPTY_NODE 0.5 /* that the slow state adds to each node */
#define FASTER_NODE 0.9
#define LASTING_NS 0.3e9
#define CONTEXT_BYTES (2 * GIB) /* more than one takes */

static pthread_t switcher;
static pid_t switching_process; /* 0 once the thread has been joined */
static atomic_bool has_switched;

bool clearer_is_worth_trying(const struct picture *picture)
{
    double nodes = 0;
    for (size_t i = 0; i < picture->launch_count; i++)
        nodes += picture->launches[i].is_in_graph ? picture->launches[i].per_step : 0;
    return picture->steps != STEPS_NONE && 100 * nodes * MOST_OF_EMPTY_NODE * picture->empty_ns >=
                                               TUNE_LEAST_GAIN_PCT * picture->step.ns;
}

static void *switch_context(void *device)
{
    const struct cuda_driver *cu = cuda_driver();
    CUcontext context = NULL;
    cu->cuThreadExchangeStreamCaptureMode(&(CUstreamCaptureMode){CU_STREAM_CAPTURE_MODE_RELAXED});
    if (cu->cuCtxCreate_v2(&context, 0, (CUdevice)(intptr_t)device) == CUDA_SUCCESS)
        cu->cuCtxDestroy(context);
    has_switched = true;
    return NULL;
}

void clearer_wait(void)
{
    if (switching_process == getpid())
        pthread_join(switcher, NULL);
    switching_process = 0;
}

void clearer_make_room(uint64_t bytes)
{
    size_t free_bytes = 0, total = 0;
    if (switching_process && (cuda_driver()->cuMemGetInfo(&free_bytes, &total) != CUDA_SUCCESS ||
                              free_bytes < bytes + CONTEXT_BYTES))
        clearer_wait();
}

/* A context takes a quarter of a second to come and go, so that has a thread, which takes none of
 * the program's signals. The driver must not be shut down under it. */
static bool begin_switch(struct guest *guest)
{
    static bool waits_at_exit;
    sigset_t all, found;
    bool has_room = cuda_driver()->cuCtxCreate_v2 && guest_check_room(guest, CONTEXT_BYTES);
    error_clear();
    waits_at_exit = waits_at_exit || atexit(clearer_wait) == 0;
    if (!has_room || !waits_at_exit)
        return false;
    clearer_wait();
    has_switched = false;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &found);
    if (pthread_create(&switcher, NULL, switch_context, (void *)(intptr_t)guest->info.index) == 0)
        switching_process = getpid();
    pthread_sigmask(SIG_SETMASK, &found, NULL);
    return switching_process != 0;
}

static double time_empty_node(struct guest *guest, CUstream stream)
{
    struct prober prober;
    struct weave_costs costs = {NAN, NAN};
    if (prober_open(&prober, guest, 0))
        weave_calibrate(&prober, stream, &costs);
    prober_close(&prober);
    return costs.empty_ns;
}

static bool has_fast_nodes(const struct clearer *clearer, struct guest *guest, CUstream stream)
{
    return time_empty_node(guest, stream) < FASTER_NODE * clearer->slow_node_ns;
}

void clearer_take_timing(struct clearer *clearer, struct guest *guest, CUstream stream,
                         double step_ns, struct decision *decision)
{
    struct change *change = &clearer->change;
    if (clearer->doing == CLEARER_TIMES_BEFORE) {
        clearer->before_ns[clearer->rounds++ % CLEARER_ROUNDS] = step_ns;
        if (clearer->rounds <= CLEARER_ROUNDS) /* the first has only found the step's length */
            return;
        clearer->slow_node_ns = time_empty_node(guest, stream);
        clearer->doing = error_none() && begin_switch(guest) ? CLEARER_SWITCHES : CLEARER_IS_DONE;
    } else if (clearer->doing == CLEARER_SWITCHES && has_switched) {
        clearer_wait();
        clearer->switched_ns = host_now_ns();
        clearer->doing =
            has_fast_nodes(clearer, guest, stream) ? CLEARER_TIMES_AFTER : CLEARER_IS_DONE;
    } else if (clearer->doing == CLEARER_TIMES_AFTER &&
               host_now_ns() > clearer->switched_ns + LASTING_NS) {
        double before_ns = clearer->before_ns[change->rounds];
        clearer->after_ns[change->rounds] = step_ns;
        change_add_round(change, before_ns, step_ns, before_ns);
        if (change->rounds < CLEARER_ROUNDS)
            return;
        decision->falls_back = !has_fast_nodes(clearer, guest, stream);
        if (!decision->falls_back && change->pct <= -TUNE_LEAST_GAIN_PCT &&
            change->pct + change->ci95_pct < 0) {
            decision->clearing = *change;
            decision->outcome.baseline_ns = stats_median(clearer->after_ns, CLEARER_ROUNDS);
        }
        clearer->doing = CLEARER_IS_DONE;
    }
}
