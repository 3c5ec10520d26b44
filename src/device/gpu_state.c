/* NVML comes with the driver, and is loaded by the first question. Some toolkits lack nvml.h, so
 * the few signatures and constants are restated from NVIDIA's NVML API Reference. */
#include "gpu_state.h"

#include "base/host.h"

#include <dlfcn.h>
#include <math.h>

struct nvml {
    void *library, *gpu; /* `gpu` is NULL if there is no NVML, or it does not know the GPU */
};

/* Whether NVML has a function of this name and type, and the call succeeds. */
#define NVML_CALL(nvml, name, types, ...)                                                          \
    (dlsym((nvml).library, name) &&                                                                \
     (__extension__(int(*) types) dlsym((nvml).library, name))(__VA_ARGS__) == 0)
#define NVML_ASK(nvml, name, types, ...)                                                           \
    ((nvml).gpu && NVML_CALL(nvml, "nvmlDeviceGet" name, types, (nvml).gpu, __VA_ARGS__))

/* Loading and starting it again only counts a reference. A MIG slice has a UUID of its own, and
 * finds its GPU by the bus. */
static struct nvml nvml_open(const struct device_info *info)
{
    struct nvml nvml = {dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL), NULL};
    void *gpu = NULL;
    if (nvml.library && NVML_CALL(nvml, "nvmlInitWithFlags", (unsigned), 0) &&
        (NVML_CALL(nvml, "nvmlDeviceGetHandleByUUID", (const char *, void **), info->uuid, &gpu) ||
         NVML_CALL(nvml, "nvmlDeviceGetHandleByPciBusId_v2", (const char *, void **), info->bus_id,
                   &gpu)))
        nvml.gpu = gpu;
    return nvml;
}

/* 0 also stands for a value that the driver does not know. */
static double ask(struct nvml nvml, const char *question)
{
    struct phrase name = phrase_of("nvmlDeviceGet%s", question);
    unsigned value = 0;
    return nvml.gpu && NVML_CALL(nvml, name.text, (void *, unsigned *), nvml.gpu, &value) && value
               ? (double)value
               : NAN;
}

unsigned gpu_throttle(const struct device_info *info)
{
    enum { SETTINGS = 0x2 | 0x10 | 0x100, CAP = 0x4, SLOWDOWN = 0x8, HOT = 0x20 | 0x40 };
    enum { BRAKE = 0x80 };
    struct nvml nvml = nvml_open(info);
    unsigned long long bits = 0;
    if (!NVML_ASK(nvml, "CurrentClocksEventReasons", (void *, unsigned long long *), &bits) &&
        !NVML_ASK(nvml, "CurrentClocksThrottleReasons", (void *, unsigned long long *), &bits))
        return 0;
    unsigned causes = (bits & BRAKE ? THROTTLE_BRAKE : 0U) | (bits & HOT ? THROTTLE_HEAT : 0U);
    if (bits & SLOWDOWN && !causes)
        causes = THROTTLE_HARDWARE;
    if (bits & CAP)
        causes |= ask(nvml, "EnforcedPowerLimit") < ask(nvml, "PowerManagementDefaultLimit")
                      ? THROTTLE_LOWERED_CAP
                      : THROTTLE_POWER_CAP;
    return causes | (bits & SETTINGS ? THROTTLE_LOCKED : 0U);
}

struct phrase throttle_names(unsigned causes)
{
    static const char *const names[] = {"power-brake",       "heat",
                                        "hardware-slowdown", "power-cap",
                                        "lowered-power-cap", "locked-clocks"};
    struct phrase list = {""};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (causes & 1U << i)
            phrase_add(&list, " ", "%s", names[i]);
    return causes ? list : phrase_of("unknown");
}

double pcie_gb_s(double generation, double lanes)
{
    return lanes * (generation >= 3 ? ldexp(128.0 / 130, (int)generation - 3) : generation / 4);
}

/* In sysfs, the folder above a PCI device is the port that it is plugged into. No real port has
 * over 16 lanes, but those that QEMU emulates do. */
static void read_path(const struct device_info *info, struct gpu_state *state)
{
    struct phrase port = phrase_of("/sys/bus/pci/devices/%s/..", info->bus_id);
    for (;; TEXT_APPEND(port.text, "/..")) {
        double lanes = (double)host_read_number(phrase_of("%s/max_link_width", port.text).text, "");
        double gt_s = (double)host_read_number(phrase_of("%s/max_link_speed", port.text).text, "");
        if (lanes == 0 || lanes > 16 || gt_s == 0)
            return;
        double generation = gt_s < 5 ? 1 : gt_s < 8 ? 2 : ilogb(gt_s);
        state->slot_lanes = isnan(state->slot_lanes) ? lanes : state->slot_lanes;
        state->path_gb_s = fmin(state->path_gb_s, pcie_gb_s(generation, lanes));
    }
}

struct gpu_state gpu_state_read(const struct device_info *info)
{
    enum { MEMORY_CLOCK = 2, UNCORRECTED = 1, SINCE_DRIVER_LOAD = 0 };
    struct nvml nvml = nvml_open(info);
    struct gpu_state state = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    state.generation = ask(nvml, "CurrPcieLinkGeneration");
    state.lanes = ask(nvml, "CurrPcieLinkWidth");
    state.best_generation = ask(nvml, "MaxPcieLinkGeneration");
    state.best_lanes = ask(nvml, "MaxPcieLinkWidth");
    unsigned mhz, rows[2], is_pending, has_failed;
    unsigned long long errors;
    if (NVML_ASK(nvml, "ClockInfo", (void *, int, unsigned *), MEMORY_CLOCK, &mhz) && mhz)
        state.memory_mhz = mhz;
    if (NVML_ASK(nvml, "TotalEccErrors", (void *, int, int, unsigned long long *), UNCORRECTED,
                 SINCE_DRIVER_LOAD, &errors))
        state.ecc_errors = (double)errors;
    /* Before Ampere, whole pages are retired. */
    if (NVML_ASK(nvml, "RemappedRows", (void *, unsigned *, unsigned *, unsigned *, unsigned *),
                 &rows[0], &rows[1], &is_pending, &has_failed)) {
        state.remap_pending = is_pending != 0;
        state.remap_failed = has_failed != 0;
    } else if (NVML_ASK(nvml, "RetiredPagesPendingStatus", (void *, unsigned *), &is_pending)) {
        state.remap_pending = is_pending != 0;
    }
    read_path(info, &state);
    return state;
}
