#include "app/command.h"
#include "app/select_device.h"
#include "base/alloc.h"
#include "base/units.h"
#include "persist.h"

#include <stdlib.h>

static const struct cli_option option_reuse = {
    "reuse",
    0,
    CLI_CHOICES,
    "PATTERNS",
    "how each step uses the hot data: reads it in order, looks up random places, reads and "
    "rewrites it in order, or adds to random places",
    "cyclic,random",
    .choice = advice_reuse_name};

static const struct cli_option option_writes = {
    "writes", 0,         CLI_REAL, "PERCENT", "the share of the other traffic that is written",
    "33",     .max = 100};
static const struct cli_option option_lookups = {
    "lookups",
    0,
    CLI_INTEGER,
    "N",
    "random look-ups or adds in a step; if not given, one for every 64 bytes of hot data, or for "
    "four times a larger look-up's size",
    .min = 1,
    .max = 1 << 30};
static const struct cli_option option_lookup_size = {
    "lookup-size",
    0,
    CLI_SIZE,
    "SIZE",
    "the bytes of each, a multiple of 4; if not given, 16 for a look-up and 4 for an add",
    .min = 4,
    .max = 1 << 20};

/* Each size takes a few seconds, so a range is coarser than a sweep's. */
static const struct cli_option option_few_steps = {
    "steps", 0, CLI_INTEGER, "N", "sizes per doubling of a range", "2", .min = 1, .max = 1024};

/* What the options ask for. A zero takes the default. */
struct request {
    struct size_list sizes;
    int steps;
    int reuses[CLI_MAX_CHOICES];
    size_t reuse_count;
    uint64_t lookups, lookup_bytes, other_bytes;
    double write_share;
};

struct plan {
    struct request request; /* with the defaults for this GPU */
    struct advice_result advices[REUSES];
    struct table *advice, *window_advice;
};

/* Every size is tried with the first reuse, then with the next. */
static struct workload workload_at(const struct request *request, size_t index)
{
    uint64_t hot_bytes = request->sizes.bytes[index % request->sizes.count];
    enum reuse reuse = (enum reuse)request->reuses[index / request->sizes.count];
    uint64_t bytes = request->lookup_bytes ? request->lookup_bytes : reuse == REUSE_ATOMIC ? 4 : 16;
    uint64_t lookups = request->lookups ? request->lookups : hot_bytes / max_u64(4 * bytes, 64);
    return (struct workload){
        hot_bytes, reuse, max_u64(lookups, 1), bytes, request->other_bytes, request->write_share};
}

static bool check_lookups(const struct request *request)
{
    for (size_t i = 0; i < request->reuse_count * request->sizes.count; i++) {
        struct workload load = workload_at(request, i);
        if (advice_is_scan(load.reuse))
            continue;
        if (load.lookup_bytes % 4 != 0 || load.lookup_bytes > load.hot_bytes)
            return failure(STATUS_USAGE,
                           "a look-up cannot have %.0f bytes; give --lookup-size a multiple of 4 "
                           "that is at most the hot size",
                           (double)load.lookup_bytes);
        if (load.lookups * load.lookup_bytes > 8 * GIB)
            return failure(STATUS_USAGE,
                           "the look-ups of one step would touch %s; stay within 8 GiB",
                           units_size((double)(load.lookups * load.lookup_bytes)).text);
    }
    return true;
}

static uint64_t given_or_zero(const struct cli_args *args, const struct cli_option *option)
{
    return cli_given(args, option) ? (uint64_t)cli_number(args, option) : 0;
}

static bool read_request(const struct cli_args *args, struct request *request)
{
    request->steps = (int)cli_number(args, &option_few_steps);
    request->reuse_count = cli_choices(args, &option_reuse, request->reuses);
    request->lookups = given_or_zero(args, &option_lookups);
    request->lookup_bytes = given_or_zero(args, &option_lookup_size);
    request->other_bytes = given_or_zero(args, &option_evict) / 16 * 16;
    request->write_share = cli_number(args, &option_writes) / 100;
    bool has_lookups = false;
    for (size_t i = 0; i < request->reuse_count; i++)
        has_lookups |= !advice_is_scan((enum reuse)request->reuses[i]);
    if (!has_lookups && (request->lookups || request->lookup_bytes))
        return failure(STATUS_USAGE,
                       "--%s does not apply to a scan; add random or atomic to --reuse",
                       request->lookups ? option_lookups.name : option_lookup_size.name);
    return settings_read_sizes(args, request->steps, GPU_LINE_BYTES, &request->sizes) &&
           check_lookups(request);
}

static bool fill_in_defaults(struct request *request, const struct measure_context *context)
{
    uint64_t middle_bytes = pow2_floor(context_l2_bytes(context));
    if (request->other_bytes == 0)
        request->other_bytes = residency_evict_bytes(context);
    return request->sizes.count > 0 ||
           (size_list_add_range(&request->sizes,
                                (struct size_range){middle_bytes / 4, 4 * middle_bytes},
                                request->steps, GPU_LINE_BYTES) &&
            check_lookups(request));
}

static void say_method(const struct device_run *run, const struct advisor *advisor,
                       const struct workload *workload, uint64_t largest_bytes)
{
    const struct persistence_limits *limits = &advisor->limits;
    rows_introduce(run);
    result_say(run->result,
               "A step is one kernel on the hot data, then one that passes over %s of other data "
               "and writes %g%% of it. Give --evict and --writes to match your program.",
               units_size((double)workload->other_bytes).text, 100 * workload->write_share);
    if (limits->max_window_bytes && largest_bytes > limits->max_window_bytes)
        result_say(run->result,
                   "A window must be shorter than %s on this GPU, so of a larger hot set only the "
                   "start can be pinned. That loses little, as only %s can be set aside.",
                   units_size((double)limits->max_window_bytes).text,
                   units_size((double)limits->max_set_aside_bytes).text);
}

static bool advise(const struct device_run *run, struct advisor *advisor, struct plan *plan,
                   struct workload workload, struct advice_result *advice)
{
    if (!advisor_advise(advisor, workload, advice) || !persist_add_rows(run, advisor, advice))
        return false;
    persist_add_pick(run, plan->advice, advice, &advice->best);
    if (advisor->limits.max_set_aside_bytes > 0)
        persist_add_pick(run, plan->window_advice, advice, &advice->best_window);
    if (advice->best.effect == EFFECT_UNKNOWN) {
        run->result->status = STATUS_UNTRUSTED;
        result_warn(run->result, "the advice is inconclusive; measure again on an idle GPU");
    }
    if (plan->request.sizes.count == 1)
        persist_tell_answer(run->result, advice);
    return error_none();
}

static void start_findings(struct result *result, const struct advisor *advisor, struct plan *plan)
{
    bool is_range = plan->request.sizes.count > 1;
    plan->advice = result_finding(
        result, "advice",
        is_range
            ? "reuse,ws_bytes,strategy,verdict,step_us,saved_us,step_change_pct,copy_change_pct"
            : NULL);
    if (is_range && advisor->limits.max_set_aside_bytes > 0)
        result_say(result, "The best window for each; give --ws one size to get its code:");
    plan->window_advice =
        result_finding(result, "window_advice",
                       is_range ? "reuse,ws_bytes,set_aside_bytes,window_bytes,hit_ratio,verdict,"
                                  "step_change_pct,copy_change_pct"
                                : NULL);
}

static bool advise_all(const struct device_run *run, struct advisor *advisor, struct plan *plan)
{
    size_t reuse_count = plan->request.reuse_count;
    const struct size_list *sizes = &plan->request.sizes;
    const char *no_persistence = run->context->device->info.no_persistence;
    if (no_persistence)
        result_warn(run->result, "no window is tried, for lack of L2 persistence: %s",
                    no_persistence);
    start_findings(run->result, advisor, plan);
    for (size_t i = 0; i < reuse_count * sizes->count; i++) {
        struct workload workload = workload_at(&plan->request, i);
        result_progress(run->result, units_size((double)workload.hot_bytes).text, i,
                        reuse_count * sizes->count);
        if (!advise(run, advisor, plan, workload, &plan->advices[i / sizes->count]))
            return false;
    }
    say_method(run, advisor, &plan->advices->workload, sizes->bytes[sizes->count - 1]);
    for (size_t i = 0; i < reuse_count && sizes->count == 1; i++) {
        result_heading(run->result, "%s reuse", advice_reuse_name(plan->advices[i].workload.reuse));
        persist_add_highlights(run, advisor, &plan->advices[i]);
        persist_tell_how(run->result, advisor, &plan->advices[i]);
    }
    return error_none();
}

static bool persist_device(const struct device_run *run)
{
    struct residency_trials trials = {0};
    struct advisor advisor = {0};
    struct plan *plan = alloc_array(1, sizeof *plan);
    if (!plan)
        return false;
    struct request *request = &plan->request;
    *request = *(const struct request *)run->settings->own;
    bool ok = fill_in_defaults(request, run->context) &&
              rows_open_trials(run, &trials, request->sizes.bytes[request->sizes.count - 1]) &&
              advisor_open(&advisor, &trials, request->other_bytes) &&
              advise_all(run, &advisor, plan);
    advisor_close(&advisor);
    residency_close(&trials);
    free(plan);
    return ok;
}

static bool run_persist(const struct cli_args *args, struct result *result)
{
    struct request request = {0};
    return read_request(args, &request) &&
           measure_as_asked(command_find(result->kind), args, &request, result);
}

static const struct cli_option *const options[] = {
    &option_ws,          &option_evict,     &option_writes, &option_reuse, &option_lookups,
    &option_lookup_size, &option_few_steps, DEVICE_OPTIONS, NULL};

const struct command command_persist = {
    .name = "persist",
    .summary = "advise whether to pin hot data in L2, and how",
    .details = "Times the steps of a model program: a kernel on --ws of hot data, then one that "
               "passes over --evict of other data. It tries doing nothing, streaming loads and "
               "stores on the other data, and persistence windows in this GPU's own steps, and "
               "judges each by the time of the whole step. It confirms the winner in a fresh run "
               "and gives its CUDA code. Without --evict the other data is several times L2, and "
               "without --ws the hot data ranges from well within L2 to well beyond.",
    .examples = "l2chase persist --ws 48M\n"
                "l2chase persist --ws 16M --evict 64M --reuse random\n"
                "l2chase persist --ws 24M --reuse update,atomic --writes 0\n"
                "l2chase persist --ws 8M:128M --reuse cyclic --plot persist.svg",
    .options = options,
    .shown = "ws_bytes,reuse,strategy,set_aside_bytes,window_bytes,hit_ratio,step_us,"
             "step_change_pct,kernel_us,latency_cycles,recommended",
    .summary_place = SUMMARY_FIRST,
    .plot = {.script = "persist.gp"},
    .run = run_persist,
    .measure = persist_device,
    .needs = GPU_ABILITIES,
};
