/* The public functions on devices and sweeps. */
#include "experiments/sweep.h"

#include "base/alloc.h"
#include "call.h"

#include <stdlib.h>

static bool describe(int index, struct l2chase_device *device)
{
    device->backend = backend_of_kind(index == L2CHASE_CPU ? DEVICE_CPU : DEVICE_GPU);
    device->index = index == L2CHASE_CPU ? 0 : index;
    int count = device->backend->count();
    if (device->index < 0 || device->index >= count)
        return failure(STATUS_DEVICE, "there is no GPU %d, as %d %s visible; choose another", index,
                       count, count == 1 ? "is" : "are");
    return device->backend->describe(device->index, &device->info);
}

int l2chase_open(int index, struct l2chase_device **device)
{
    const fenv_t found = call_begin();
    if (!device)
        error_record(STATUS_USAGE, "l2chase_open got NULL; give it a place for the device");
    else if ((*device = alloc_array(1, sizeof **device)) && !describe(index, *device)) {
        free(*device);
        *device = NULL;
    }
    return call_end(&found);
}

void l2chase_close(struct l2chase_device *device)
{
    free(device);
}

const char *l2chase_device_name(const struct l2chase_device *device)
{
    return device ? device->info.name : "";
}

static bool read_mode(const char *name, unsigned abilities, struct sweep_config *config)
{
    enum mode mode = mode_find(name);
    config->modes[config->mode_count++] = mode;
    /* Undoing evict-last would also release the lines that the caller has pinned. */
    bool is_offered = mode < MODE_CHOICES_END && mode != MODE_evict_last &&
                      (mode == MODE_plain || sweep_config_has_modes(config, abilities));
    return is_offered ||
           failure(STATUS_USAGE, "the library has no mode '%.40s' for this device; choose %s", name,
                   abilities & CAN_CHOOSE_LOADS ? "one such as ca or cg" : "plain");
}

static bool read_options(const struct l2chase_device *device,
                         const struct l2chase_sweep_options *options, struct sweep_config *config)
{
    struct size_range range = {options->from_bytes,
                               options->to_bytes ? options->to_bytes : options->from_bytes};
    sweep_config_init(config, device->info.abilities, device->info.line_bytes, NULL);
    if (range.from == 0)
        range.from = min_u64(sweep_config_default_range(config, &device->info).from, range.to);
    if (options->steps > 1024 || !(options->precision_pct >= 0 && options->precision_pct <= 100) ||
        range.from > range.to)
        return failure(STATUS_USAGE,
                       "the sweep's options are out of range; give at most 1024 steps, a precision "
                       "of at most 100, and the smaller size first");
    config->steps = options->steps ? (int)options->steps : config->steps;
    if (options->precision_pct > 0)
        config->spec.precision_pct = options->precision_pct;
    if (range.to &&
        !size_list_add_range(&config->sizes, range, config->steps, config->stride_bytes))
        return error_enclose("the range of sizes: ", "%s", "");
    return !options->mode || read_mode(options->mode, device->info.abilities, config);
}

struct caller {
    int (*on_point)(const struct l2chase_point *point, void *user);
    void *user;
    struct sweep_plan plan;
};

static bool pass_point(void *user, const struct point_spec *spec, const struct point *point,
                       double elapsed_ms)
{
    (void)elapsed_ms;
    const struct caller *caller = user;
    const struct l2chase_point public = {sizeof public,
                                         placed_chain_span_bytes(&caller->plan.placed),
                                         mode_infos[spec->mode].name,
                                         point_status_name(point->status),
                                         point->latency_cycles,
                                         point->latency_ns,
                                         point->ci95_pct};
    return caller->on_point(&public, caller->user) == 0;
}

static void measure(const struct l2chase_device *handle, uint64_t seed, struct caller *caller)
{
    struct device *device = handle->backend->open(handle->index);
    if (!device)
        return;
    device->info.no_persistence = "what persists is the caller's";
    struct measure_context context;
    if (context_open(&context, device, -1, seed) &&
        sweep_plan_complete(&caller->plan, &device->info) &&
        sweep_plan_open(&caller->plan, &context))
        sweep_run(&caller->plan, &(struct sweep_listener){pass_point, NULL, caller});
    if (context.disturbed_count > context.clean_count)
        error_record(STATUS_UNTRUSTED,
                     "most points had to share %s with other work; measure when it is idle",
                     device->info.name);
    sweep_plan_close(&caller->plan);
    device_close(device);
}

int l2chase_sweep(const struct l2chase_device *device, const struct l2chase_sweep_options *options,
                  int (*on_point)(const struct l2chase_point *point, void *user), void *user)
{
    const fenv_t found = call_begin();
    struct l2chase_sweep_options known = {0};
    struct caller *caller = alloc_array(1, sizeof *caller);
    if (!device || !on_point) {
        error_record(STATUS_USAGE, "l2chase_sweep got NULL; give it an open device and a callback");
    } else if (caller &&
               (!options ||
                call_read_struct(&known, sizeof known, options, "l2chase_sweep_options")) &&
               read_options(device, &known, &caller->plan.config)) {
        caller->on_point = on_point;
        caller->user = user;
        measure(device, known.seed ? known.seed : 1, caller);
    }
    free(caller);
    return call_end(&found);
}
