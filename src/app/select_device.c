#include "select_device.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct job {
    const struct command *command;
    const struct settings *settings;
    struct result *result;
};

static bool device_is(const struct settings *settings, const char *word)
{
    return strcasecmp(settings->device, word) == 0;
}

int count_devices(const struct backend *backend)
{
    int count = backend->count();
    if (count == 0 && error_status() == STATUS_DEVICE)
        error_enclose("", ", or measure the host with --device cpu");
    return count;
}

/* nvidia-smi calls a MIG slice's UUID MIG-, and a whole GPU's GPU-. */
static const char *uuid_digits(const char *text)
{
    return !strncasecmp(text, "GPU-", 4) || !strncasecmp(text, "MIG-", 4) ? text + 4 : text;
}

static bool find_uuid(const struct backend *backend, const char *text, int count, int *index)
{
    const char *digits = uuid_digits(text);
    int matches = 0;
    for (int i = 0; i < count; i++) {
        struct device_info info;
        if (!backend->describe(i, &info))
            return false;
        if (strncasecmp(uuid_digits(info.uuid), digits, strlen(digits)) == 0 && matches++ == 0)
            *index = i;
    }
    return matches == 1 ||
           failure(STATUS_DEVICE, "%s GPU has a UUID that starts with %s; see l2chase devices",
                   matches ? "more than one" : "no visible", text);
}

static bool choose_devices(const struct command *command, const struct settings *settings,
                           int *first, int *last)
{
    const char *text =
        device_is(settings, "auto") || device_is(settings, "cpu") ? "0" : settings->device;
    const char *digits = uuid_digits(text);
    bool is_number = *text && strspn(text, "0123456789") == strlen(text) && strlen(text) < 8;
    bool is_uuid = strspn(digits, "0123456789abcdefABCDEF-") == strlen(digits) &&
                   strlen(digits) >= (digits == text ? 8 : 1);
    if (!is_number && !is_uuid && !device_is(settings, "all"))
        return failure(STATUS_USAGE,
                       "unknown --device '%s'; give a GPU's number or UUID, all, cpu "
                       "or auto",
                       text);
    int count = command->needs ? settings->backend->count() : count_devices(settings->backend);
    *first = is_number ? (int)strtol(text, NULL, 10) : 0;
    if (count == 0 || (is_uuid && !find_uuid(settings->backend, text, count, first)))
        return false;
    *last = device_is(settings, "all") ? count - 1 : *first;
    return *first < count || failure(STATUS_DEVICE,
                                     "there is no GPU %d, as %d %s visible; see "
                                     "l2chase devices",
                                     *first, count, count == 1 ? "is" : "are");
}

static bool measure_device(const struct job *job, int index)
{
    const struct settings *settings = job->settings;
    struct result *result = job->result;
    struct device *device = settings->backend->open(index);
    struct measure_context context;
    bool ok = device && context_open(&context, device, settings->sm, settings->seed);
    if (ok && !context.clock_settled)
        result_warn(result,
                    "the clock of %s did not settle in 1 s; trust cycles before "
                    "nanoseconds",
                    device->info.name);
    if (ok && device->info.is_under_mps)
        result_warn(result, "under MPS, other clients are noticed only while they bring new data "
                            "into L2; make sure that there are none");
    ok = ok && job->command->measure(&(struct device_run){settings, result, &context});
    if (ok && context.guard.blind_count > 0)
        result_warn(result,
                    "%s would not run two kernels at once, so outside traffic such as "
                    "copies went unwatched; make sure that there was none",
                    device->info.name);
    /* Counts measurements, not rows: a clean histogram has hundreds of rows, and a disturbed one
     * has one. */
    if (ok && context.disturbed_count > context.clean_count)
        result->status = STATUS_UNTRUSTED;
    if (device)
        result->disturbances |= context.guard.causes;
    device_close(device);
    return ok && error_none();
}

/* The command gets a device that is described but not open. */
static bool describe_failure(const struct job *job, int index)
{
    int status = error_status();
    struct phrase cause = phrase_of("%s", error_text());
    struct device device = {0};
    error_clear();
    bool is_described = job->settings->backend->describe(index, &device.info);
    error_clear();
    error_record(status, "%s", cause.text);
    struct measure_context context = {&device, -1, job->settings->seed, .clock_mhz = NAN};
    return is_described && job->command->describe_failure(
                               &(struct device_run){job->settings, job->result, &context});
}

static bool measure_chosen(const struct job *job)
{
    struct result *result = job->result;
    int first = 0;
    int last = 0;
    if (!choose_devices(job->command, job->settings, &first, &last))
        return false;
    int failed = 0;
    int status = STATUS_OK;
    for (int index = first; index <= last; index++) {
        if (measure_device(job, index))
            continue;
        status = error_status();
        bool is_own_fault =
            (status == STATUS_FAILED || status == STATUS_DEVICE) && !result->row_refused;
        if (is_own_fault && job->command->describe_failure && describe_failure(job, index))
            continue;
        if (first == last || !is_own_fault)
            return false;
        result_warn(result, "GPU %d: %s", index, error_text());
        error_clear();
        failed++;
    }
    return failed == 0 || failure(status, "%d of %d GPUs failed; see the warnings above", failed,
                                  last - first + 1);
}

static const char *disturbance_cause(unsigned disturbances)
{
    if (disturbances == DISTURBED_WITHOUT_TRAFFIC)
        return "lack their traffic, which did not run beside the chase; run without a debugger or "
               "profiler that serialises kernels";
    if (disturbances & DISTURBED_BY_OUTSIDE_TRAFFIC)
        return "had to share L2 with outside traffic, most likely copies by another process, an "
               "MPS client, or the driver clearing freed memory; measure when the GPU is idle";
    return "had to share the device with another process; measure when it is idle";
}

static void judge_rows(struct result *result)
{
    const char *const causes[] = {
        [POINT_NOISY] = "did not reach the precision; ci95_pct says how far they got",
        [POINT_DRIFTED] = "ran while the clock moved; let the GPU cool, or lock its clock",
        [POINT_DISTURBED] = disturbance_cause(result->disturbances),
    };
    size_t total = result->rows.row_count;
    for (enum point_status status = POINT_NOISY; status <= POINT_DISTURBED; status++) {
        size_t count = table_count(&result->rows, 0, COL(status), point_status_name(status));
        if (count > 0)
            result_add(result, PART_WARNING,
                       status == POINT_NOISY ? KIND_NOISY_ROWS : KIND_DOUBTFUL_ROWS, NULL,
                       "%s: %zu of %zu rows %s", point_status_name(status), count, total,
                       causes[status]);
        if (status == POINT_DISTURBED && 2 * count > total)
            result->status = STATUS_UNTRUSTED;
    }
}

static bool check_device(const struct command *command, const struct settings *settings)
{
    return (settings->backend->abilities & command->needs) == command->needs ||
           failure(STATUS_DEVICE,
                   "%s needs a GPU, and the device is the CPU; only the sweep runs there",
                   command->name);
}

bool measure_devices(const struct command *command, const struct settings *settings,
                     struct result *result)
{
    if (!check_device(command, settings))
        return false;
    if (settings->sm >= 0 && !(settings->backend->abilities & CAN_RUN_KERNELS))
        return failure(STATUS_USAGE, "--sm needs a GPU, and the device is the CPU; leave it out");
    if (settings->backend->kind == DEVICE_CPU && device_is(settings, "auto"))
        result_warn(result, "this machine has no NVIDIA GPU, so its CPU is measured");
    /* The driver's default of eight queues to the GPU adds a tenth of a second to its start.
     * Kernels of different streams still overlap with one. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
    bool ok = measure_chosen(&(struct job){command, settings, result});
    judge_rows(result);
    return ok;
}

bool measure_as_asked(const struct command *command, const struct cli_args *args, const void *own,
                      struct result *result)
{
    struct settings settings = {.own = own};
    settings_read_device(args, &settings);
    bool ok = check_device(command, &settings) && settings_read_sweeps(args, &settings) &&
              measure_devices(command, &settings, result);
    free(settings.sweeps);
    return ok;
}
