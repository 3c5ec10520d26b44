#include "cache_states.h"

#include "base/error.h"
#include "base/host.h"
#include "base/stats.h"
#include "base/units.h"
#include "prober.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>

/* A timed line is in L2 afterwards, so only one in SPARSENESS is, and each call takes others. */
enum { STRIPS = 64, SPARSENESS = 16, LEAST_ROUNDS = 7, MOST_ROUNDS = 31, MOST_LATE_GATES = 3 };
/* With half as much, the SM that loads a line would also time it, and no hit would be far. */
#define GENTLE_CONTROL_BYTES MIB
/* The driver clears freed memory in the background. That leaves L2 alone, but slows DRAM. */
#define CLEARING_NS 1000000
#define BRIEF_STAY_NS 4e6 /* twice the turn that a process gets on a shared GPU */
#define ROUNDS_NS 0.5e9
#define LEAST_PATIENCE_NS 50e6
#define MOST_PATIENCE_NS 1e9 /* well within a display's watchdog */
#define MOST_WRONG_SHARE 0.1

static struct strip *queue_timing(struct prober *prober, struct guest_range range, size_t most)
{
    static atomic_uint seed;
    struct strip *strips = prober_take(prober, STRIPS, sizeof *strips);
    prober_run_strips(prober, PROBE_TIME, strips,
                      strips_spread(range.address, range.bytes, ++seed, strips, most));
    return strips;
}

static struct strip_tally tally_of(const struct prober *prober, const struct strip *strips)
{
    struct strip_tally tally = {0};
    strips_tally(&prober->classifier, strips, STRIPS, &tally);
    return tally;
}

bool cache_states_flush(struct guest *guest)
{
    struct prober prober = {0};
    if (guest->ops->wait_for_program(guest) && prober_open(&prober, guest, 0)) {
        prober_flush(&prober);
        prober_wait(&prober);
    }
    prober_close(&prober);
    nanosleep(&(struct timespec){.tv_nsec = CLEARING_NS}, NULL);
    return error_none();
}

/* The missing controls are lines of our own that were discarded, which evicts nothing else. */
static bool calibrate_gently(struct prober *prober)
{
    const struct guest_range controls = {prober->controls.address, GENTLE_CONTROL_BYTES, 1};
    prober_load(prober, &controls, 1);
    const struct strip *kept = queue_timing(prober, controls, STRIPS);
    prober_discard(prober, controls);
    const struct strip *gone = queue_timing(prober, controls, STRIPS);
    prober_discard(prober, controls);
    return prober_wait(prober) && delay_classifier_fit(kept, gone, STRIPS, &prober->classifier);
}

bool cache_states_resident(struct guest *guest, struct guest_range range,
                           struct resident_share *found)
{
    const uint64_t strip_bytes = (uint64_t)SPARSENESS * STRIP_MOST_LINES * STRIP_LINE_BYTES;
    struct prober prober = {0};
    struct strip strips[STRIPS];
    if (guest->ops->wait_for_program(guest) && prober_open_small(&prober, guest)) {
        const struct strip *timed =
            queue_timing(&prober, range, min_u64(1 + range.bytes / strip_bytes, STRIPS));
        found->has_flushed = !calibrate_gently(&prober);
        memcpy(strips, timed, sizeof strips);
        if (error_none() && prober_check_alone(&prober, BRIEF_STAY_NS) && found->has_flushed) {
            prober_close(&prober);
            if (prober_open(&prober, guest, 0))
                prober_calibrate(&prober);
        }
    }
    if (error_none()) {
        found->share = strips_share(&prober.classifier, tally_of(&prober, strips));
        found->ci95 = strips_share_ci95(&prober.classifier, tally_of(&prober, strips));
    }
    prober_close(&prober);
    return error_none();
}

struct timed_function {
    struct prober prober;
    int (*run)(void *user);
    void *user;
    double patience_ns;
};

static bool check_result(int result)
{
    return result == 0 ||
           failure(STATUS_FAILED, "the function returned %d, which ended the timing", result);
}

static bool run_untimed(const struct timed_function *timed)
{
    return error_none() && check_result(timed->run(timed->user));
}

/* The first call may compile. The second shows how long a gate must wait for the host. */
static bool warm_up(struct timed_function *timed)
{
    struct guest *guest = timed->prober.guest;
    for (int call = 0; call < 2; call++) {
        double start_ns = host_now_ns();
        if (!run_untimed(timed))
            return false;
        timed->patience_ns =
            fmin(LEAST_PATIENCE_NS + 4 * (host_now_ns() - start_ns), MOST_PATIENCE_NS);
    }
    return guest->ops->wait_for_program(guest);
}

static void prepare(struct timed_function *timed, enum cache_state state)
{
    if (state == CACHE_DIRTY)
        prober_soil(&timed->prober);
    else if (state == CACHE_COLD)
        prober_flush(&timed->prober);
    else
        run_untimed(timed);
}

static bool check_share(struct prober *prober, struct guest_range range, double least, double most,
                        const char *what)
{
    const struct strip *strips = queue_timing(prober, range, STRIPS);
    if (!prober_wait(prober))
        return false;
    double share = strips_share(&prober->classifier, tally_of(prober, strips));
    return (share >= least && share <= most) ||
           failure(STATUS_UNTRUSTED,
                   "timed loads found %.0f%% of the lines in L2 that %s; try again when nothing "
                   "else uses %s",
                   100 * share, what, prober->guest->info.name);
}

/* Apart from the timed rounds, which the checks would disturb. Which of the written lines stay
 * depends on the pace of each SM, and a line may take room in both partitions. */
static bool check_states(struct timed_function *timed)
{
    struct prober *prober = &timed->prober;
    const struct guest_range controls = prober->controls, flush = prober->flush;
    const double least_written =
        (double)prober->guest->info.cache_bytes[1] / 4 / (double)flush.bytes;
    prober_empty_arena(prober);
    for (enum cache_state state = CACHE_DIRTY; state <= CACHE_COLD; state++) {
        prober_load(prober, &controls, 1);
        prepare(timed, state);
        if (state == CACHE_DIRTY)
            check_share(prober, flush, least_written, 1, "had just been written");
        check_share(prober, controls, 0, MOST_WRONG_SHARE, "had been flushed");
    }
    prober_load(prober, &controls, 1);
    return check_share(prober, controls, 1 - MOST_WRONG_SHARE, 1, "had just been read");
}

/* Without `runs`, what the stamps themselves take in that state. */
static double time_once(struct timed_function *timed, enum cache_state state, bool runs)
{
    struct prober *prober = &timed->prober;
    for (int attempt = 0; attempt < MOST_LATE_GATES && error_none(); attempt++) {
        prober_empty_arena(prober);
        struct probe_stamp *stamp = prober_take(prober, 1, sizeof *stamp);
        if (runs || state != CACHE_WARM)
            prepare(timed, state);
        prober_begin_stamp(prober, timed->patience_ns);
        int result = runs && error_none() ? timed->run(timed->user) : 0;
        prober_end_stamp(prober, stamp);
        if (prober_wait(prober) && check_result(result) &&
            prober->guest->ops->wait_for_program(prober->guest) && !isnan(prober_stamp_ns(stamp)))
            return prober_stamp_ns(stamp);
    }
    error_record(
        STATUS_USAGE,
        "the function waits for the GPU, or launches more than a stream can hold, so its "
        "time would be partly the host's; time a part that only launches, or a graph of it");
    return NAN;
}

static bool time_rounds(struct timed_function *timed, struct state_times *times)
{
    double with[CACHE_STATES][MOST_ROUNDS], without[CACHE_STATES][MOST_ROUNDS];
    const double end_ns = host_now_ns() + ROUNDS_NS;
    size_t count = 0;
    for (; error_none() && count < MOST_ROUNDS && (count < LEAST_ROUNDS || host_now_ns() < end_ns);
         count++)
        for (enum cache_state state = CACHE_DIRTY; state < CACHE_STATES; state++) {
            without[state][count] = time_once(timed, state, false);
            with[state][count] = time_once(timed, state, true);
        }
    const double reach = 0.98 / sqrt((double)count); /* the quantiles that bound a median */
    for (enum cache_state state = CACHE_DIRTY; error_none() && state < CACHE_STATES; state++) {
        times->ns[state] = stats_median(with[state], count) - stats_median(without[state], count);
        times->ci95_ns[state] = (stats_quantile(with[state], count, 0.5 + reach) -
                                 stats_quantile(with[state], count, 0.5 - reach)) /
                                2;
        if (times->ns[state] <= timed->prober.empty_ns / 2)
            error_record(STATUS_USAGE, "the function launched nothing in the stream that was "
                                       "timed; give the stream that it uses");
    }
    return error_none();
}

bool cache_states_time(struct guest *guest, int (*function)(void *user), void *user,
                       struct state_times *times)
{
    struct timed_function timed = {.run = function, .user = user};
    bool ok = prober_open(&timed.prober, guest, 0) && warm_up(&timed) &&
              prober_calibrate(&timed.prober) && check_states(&timed) &&
              time_rounds(&timed, times) && check_states(&timed) &&
              prober_check_alone(&timed.prober, GUEST_SLICES_NS);
    prober_close(&timed.prober);
    return ok && error_none();
}
