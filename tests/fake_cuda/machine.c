/* The machine's set-up and clock, and the fate of each call. */
#include "base/error.h"
#include "stand_in.h"

#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { CALL_CYCLES = 2000 };

struct machine *machine;

void machine_reset(void)
{
    if (!machine)
        machine =
            mmap(NULL, sizeof *machine, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    memset(machine, 0, sizeof *machine);
    machine->has_gpu = true;
    machine->driver_version = CUDART_VERSION > 12030 ? CUDART_VERSION : 12030;
    machine->gpu_count = 1;
    for (int i = 0; i < FAKE_GPUS; i++)
        machine->gpus[i] =
            (struct fake_gpu){.profile = {"Fake", 90, 2048, FAKE_L2_BYTES, FAKE_MEMORY_BYTES, 2,
                                          SATURATION_CYCLES, .tick_ns = 1},
                              .sms = {0, 1, 2, 3},
                              .max_set_aside_bytes = FAKE_MAX_SET_ASIDE_BYTES,
                              .memory_clock_mhz = FAKE_MEMORY_MHZ,
                              .has_ecc = true,
                              .rated_mhz = FAKE_MHZ,
                              .loaded_clock_share = 1,
                              .memory_clock_share = 1,
                              .dram_share = 1,
                              .link_share = 1,
                              .generation = FAKE_GENERATION,
                              .lanes = FAKE_LANES,
                              .slot_lanes = FAKE_LANES,
                              .uplink_lanes = FAKE_LANES,
                              .set_aside_bytes = FAKE_FOUND_SET_ASIDE_BYTES};
}

void machine_use(struct profile profile, uint64_t shrink)
{
    profile.l2_bytes /= shrink;
    profile.memory_bytes /= shrink;
    profile.dram_gb_s /= (double)shrink;
    machine->gpus->profile = profile;
    machine->gpus->max_set_aside_bytes = (int)(profile.l2_bytes / 2);
}

void machine_end_process(void)
{
    const char *left = held_drop_all();
    if (left)
        machine_misuse(left);
}

static void note_call_site(const char *name)
{
    void *frames[64];
    uintptr_t hash = 0;
    for (int depth = backtrace(frames, COUNT_OF(frames)); depth > 0; depth--)
        hash = 1000003 * hash + (uintptr_t)frames[depth - 1];
    hash += (uintptr_t)name; /* a tail call leaves no frame */
    size_t at = 0;
    while (at < machine->call_site_count && machine->call_sites[at].stack_hash != hash)
        at++;
    if (at == COUNT_OF(machine->call_sites)) {
        machine_misuse("more call sites than the stand-in can note");
        return;
    }
    if (at == machine->call_site_count)
        machine->call_sites[machine->call_site_count++] =
            (struct call_site){name, hash, .first = machine->call_count};
    machine->call_sites[at].last = machine->call_count;
}

cudaError_t machine_call(const char *name)
{
    size_t number = ++machine->call_count;
    machine->cycles += CALL_CYCLES;
    if (machine->notes_call_sites)
        note_call_site(name);
    if (number == machine->fateful_call && machine->signal)
        raise(machine->signal);
    else if (number == machine->fateful_call ||
             (number > machine->fateful_call && machine->failure_is_sticky))
        return cudaErrorUnknown;
    return machine->start_error;
}

cudaError_t machine_misuse(const char *what)
{
    if (!machine->misuse[0])
        snprintf(machine->misuse, sizeof machine->misuse, "%s", what);
    return cudaErrorInvalidValue;
}

static uint64_t true_ns(void)
{
    return machine->cycles * 1000 / FAKE_MHZ;
}

uint64_t machine_ns(void)
{
    return true_ns() - true_ns() % machine->gpus[machine->current].profile.tick_ns;
}

void machine_spend_ns(uint64_t ns)
{
    machine->cycles += ns * FAKE_MHZ / 1000;
}

uint64_t machine_link_ns(const struct held *memory, size_t bytes, double gb_s)
{
    struct fake_gpu *gpu = machine_gpu();
    gb_s *= memory->kind == HELD_PINNED ? gpu->link_share : FAKE_PEER_FACTOR;
    gpu->link_awake_until_ns = machine_ns() + (uint64_t)1e9;
    return FAKE_TRANSFER_NS + (uint64_t)((double)bytes / gb_s);
}

int machine_code_capability(void)
{
    const struct fake_gpu *gpu = machine_gpu();
    return gpu->code_capability ? gpu->code_capability : gpu->profile.capability;
}

/* The linker sends the program's calls here. A busy host would otherwise look like a busy GPU. */
double __real_host_now_ns(void);

double __wrap_host_now_ns(void)
{
    return machine->has_gpu ? (double)true_ns() : __real_host_now_ns();
}

bool __wrap_cuda_is_on_the_bus(void)
{
    return machine->has_gpu;
}
