/* A stand-in for NVML, and for the ports of PCI in sysfs. The linker sends the program's dlopen,
 * dlsym and host_read_number here. */
#include "base/macros.h"
#include "stand_in.h"

#include <stdio.h>
#include <string.h>

enum { INVALID_ARGUMENT = 2, NOT_SUPPORTED = 3, NOT_FOUND = 6, DRIVER_NOT_LOADED = 9 };

static int start(unsigned flags)
{
    return flags ? INVALID_ARGUMENT : machine->nvml == NVML_CANNOT_START ? DRIVER_NOT_LOADED : 0;
}

static int find_uuid(const char *uuid, struct fake_gpu **gpu)
{
    *gpu = &machine->gpus[uuid[strlen("GPU-f0f1f2f3-0")] - '0'];
    return (*gpu)->max_set_aside_bytes == 0 ? NOT_FOUND : 0; /* as for a MIG slice */
}

static struct fake_gpu *gpu_on_bus(const char *id)
{
    return &machine->gpus[id[strlen("0000:a")] - '0'];
}

static int find_bus(const char *id, struct fake_gpu **gpu)
{
    *gpu = gpu_on_bus(id);
    return 0;
}

#define ANSWER(where, value)                                                                       \
    (machine->nvml == NVML_REFUSES ? NOT_SUPPORTED : (*(where) = (value), 0))
#define QUESTION(name, type, value)                                                                \
    static int name(struct fake_gpu *gpu, type *answer) /* NOLINT(bugprone-macro-parentheses) */   \
    {                                                                                              \
        return ANSWER(answer, value);                                                              \
    }

QUESTION(reasons, unsigned long long,
         gpu->reasons |
             (gpu->passing_polls ? (gpu->passing_polls--, (unsigned)REASON_SLOWDOWN) : 0U))
QUESTION(cap, unsigned, gpu->has_lowered_cap ? 300000 : 700000)
QUESTION(default_cap, unsigned, gpu ? 700000 : 0)
QUESTION(generation, unsigned, machine_ns() < gpu->link_awake_until_ns ? gpu->generation : 1)
QUESTION(lanes, unsigned, gpu->lanes)
QUESTION(best_generation, unsigned, gpu ? FAKE_GENERATION : 0)
QUESTION(best_lanes, unsigned, gpu ? FAKE_LANES : 0)
QUESTION(pages_pending, unsigned, gpu->has_pending_remap)

static int clock_of(struct fake_gpu *gpu, int type, unsigned *mhz)
{
    return type != 2 ? INVALID_ARGUMENT
                     : ANSWER(mhz, (unsigned)(gpu->memory_clock_mhz * gpu->memory_clock_share));
}

/* Every card has had corrected errors, and uncorrected ones before its last reset. */
static int ecc_errors(struct fake_gpu *gpu, int type, int counter, unsigned long long *count)
{
    return !gpu->has_ecc ? NOT_SUPPORTED
                         : ANSWER(count, type == 1 && counter == 0 ? gpu->ecc_errors : 99);
}

static int remaps(struct fake_gpu *gpu, unsigned *corrected, unsigned *uncorrected,
                  unsigned *is_pending, unsigned *has_failed)
{
    *corrected = *uncorrected = 3;
    *has_failed = gpu->has_failed_remap;
    return gpu->profile.capability < 80 ? NOT_SUPPORTED
                                        : ANSWER(is_pending, gpu->has_pending_remap);
}

void *__real_dlopen(const char *name, int flags);
void *__real_dlsym(void *library, const char *name);
uint64_t __real_host_read_number(const char *path, const char *key);

void *__wrap_dlopen(const char *name, int flags)
{
    if (strcmp(name, "libnvidia-ml.so.1") != 0)
        return __real_dlopen(name, flags);
    machine->nvml_loads++;
    return machine->nvml == NVML_ABSENT ? NULL : machine;
}

void *__wrap_dlsym(void *library, const char *name)
{
    const struct {
        const char *name;
        void *function;
    } functions[] = {
        {"nvmlInitWithFlags", start},
        {"nvmlDeviceGetHandleByUUID", find_uuid},
        {"nvmlDeviceGetHandleByPciBusId_v2", find_bus},
        {"nvmlDeviceGetCurrentClocksEventReasons", machine->nvml == NVML_OLD ? NULL : reasons},
        {"nvmlDeviceGetCurrentClocksThrottleReasons", reasons},
        {"nvmlDeviceGetEnforcedPowerLimit", cap},
        {"nvmlDeviceGetPowerManagementDefaultLimit", default_cap},
        {"nvmlDeviceGetCurrPcieLinkGeneration", generation},
        {"nvmlDeviceGetCurrPcieLinkWidth", lanes},
        {"nvmlDeviceGetMaxPcieLinkGeneration", best_generation},
        {"nvmlDeviceGetMaxPcieLinkWidth", best_lanes},
        {"nvmlDeviceGetClockInfo", clock_of},
        {"nvmlDeviceGetTotalEccErrors", ecc_errors},
        {"nvmlDeviceGetRemappedRows", remaps},
        {"nvmlDeviceGetRetiredPagesPendingStatus", pages_pending},
    };
    if (library != machine)
        return __real_dlsym(library, name);
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (strcmp(name, functions[i].name) == 0)
            return functions[i].function;
    machine_misuse("a function of NVML that does more than read, or that it lacks");
    return NULL;
}

/* The card's port is on a switch, whose own link leads to the host. */
uint64_t __wrap_host_read_number(const char *path, const char *key)
{
    static const char devices[] = "/sys/bus/pci/devices/";
    if (strncmp(path, devices, strlen(devices)) != 0)
        return __real_host_read_number(path, key);
    const struct fake_gpu *gpu = gpu_on_bus(path + strlen(devices));
    if (gpu->slot_lanes == 0 || strstr(path, "/../../../"))
        return 0;
    if (strstr(path, "max_link_speed"))
        return 1U << FAKE_GENERATION;
    return strstr(path, "/../../") ? gpu->uplink_lanes : gpu->slot_lanes;
}
