#include "model_device.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/units.h"
#include "scratch.h"

#include <math.h>
#include <stdlib.h>

enum { SET_ASIDE_STEPS = 16, PAGE_BYTES = 64 * 1024, DISTURBED_PACE = 3 };
enum { BY_SLICE, BY_PARTITION, BY_RUN }; /* seeds of unrelated hashes */

struct model_buffer {
    struct buffer buffer;
    uint64_t base;
    struct model_buffer *next;
};

/* What all loads and stores of one step have in common. */
struct launch {
    struct model_device *model;
    enum mode mode;
    const struct window *window;
    uint64_t window_from, window_to;
};

static uint64_t address_of(struct region region)
{
    assert_true(region.offset + region.bytes <= region.buffer->bytes);
    return ((const struct model_buffer *)region.buffer)->base + region.offset;
}

/* From -1 to 1, with a mean of 0. */
static double spread(uint64_t seed, uint64_t index)
{
    return (double)chain_random(seed, index, 2049) / 1024 - 1;
}

static double jitter(struct model_device *model, double share)
{
    return share > 0 ? 1 + share * spread(~model->spec.seed, model->draws++) : 1;
}

static bool is_during(const struct model_disturbance *steps, uint64_t step)
{
    uint64_t since = step - steps->first;
    return step >= steps->first && (steps->period ? since % steps->period : since) < steps->count;
}

static struct launch begin(struct device *device, enum mode mode, const struct lane *lane)
{
    struct model_device *model = (struct model_device *)device;
    bool disturbed = is_during(&model->spec.disturbance, model->steps);
    model->has_outside = is_during(&model->spec.outside, model->steps++);
    model->l2.capacity =
        model->spec.l2_bytes / model->spec.line_bytes / 4 * (model->has_outside ? 3 : 4);
    device->disturbed |= disturbed;
    model->pace = (disturbed ? DISTURBED_PACE : 1) * jitter(model, model->spec.launch_noise);
    if (disturbed)
        model_cache_empty(&model->l2);

    const struct window *window = &lane->window;
    struct launch launch = {model, mode, window, 0, 0};
    assert_in_range(lane->stream, 0, DEVICE_MAX_STREAMS - 1);
    if (window->region.bytes == 0 || window->attach == ATTACH_AROUND)
        return launch;
    assert_true(window->region.bytes <= device->info.max_window_bytes);
    assert_true(window->hit_ratio >= 0 && window->hit_ratio <= 1);
    launch.window_from = ((const struct model_buffer *)window->region.buffer)->base;
    launch.window_from += window->region.offset;
    launch.window_to = launch.window_from + window->region.bytes;
    return launch;
}

/* Each group of runs holds every step once, so that shares are exact even in a small window. */
static enum access_property property_at(const struct launch *launch, uint64_t address)
{
    uint64_t steps = launch->model->spec.ratio_steps;
    uint64_t run = address / launch->model->spec.run_bytes;
    uint64_t step = (run * 37 + chain_random(BY_RUN, run / steps, steps)) % steps;
    return (double)step <= launch->window->hit_ratio * (double)steps ? launch->window->hit
                                                                     : launch->window->miss;
}

static uint16_t sectors_of(const struct model_spec *spec, uint64_t address, uint64_t bytes)
{
    uint64_t first = address % spec->line_bytes;
    uint64_t last = min_u64(first + bytes, spec->line_bytes) - 1;
    return (uint16_t)((2U << last / spec->sector_bytes) - (1U << first / spec->sector_bytes));
}

/* Returns whether it hit. The bytes beyond the address's line are ignored. */
static bool access_l2(const struct launch *launch, uint64_t address, uint64_t bytes)
{
    static const enum rank ranks[] = {[ACCESS_NORMAL] = RANK_NORMAL,
                                      [ACCESS_STREAMING] = RANK_STREAMING,
                                      [ACCESS_PERSISTING] = RANK_PERSISTING};
    const struct model_spec *spec = &launch->model->spec;
    enum rank rank = mode_infos[launch->mode].traits & EVICTED_LAST    ? RANK_PERSISTING
                     : mode_infos[launch->mode].traits & EVICTED_FIRST ? RANK_STREAMING
                                                                       : RANK_NORMAL;
    bool releases = false;
    if (address >= launch->window_from && address < launch->window_to) {
        rank = ranks[property_at(launch, address)];
        releases = rank == RANK_NORMAL && !spec->never_releases;
    }
    if (rank == RANK_STREAMING && spec->ignores_streaming)
        rank = RANK_NORMAL;
    return model_cache_access(&launch->model->l2, address / spec->line_bytes,
                              sectors_of(spec, address, bytes), rank, releases);
}

int model_home(const struct model_spec *spec, uint64_t address)
{
    uint64_t block = address / max_u64(spec->home_block_bytes, spec->line_bytes);
    return (int)chain_random(BY_PARTITION, block, 2) ^
           __builtin_parityll(address & spec->home_mask);
}

static double load_cycles(const struct launch *launch, uint64_t address, int sm)
{
    struct model_device *model = launch->model;
    const struct model_spec *spec = &model->spec;
    uint64_t number = address / spec->line_bytes;
    bool fills_l1 = mode_infos[launch->mode].traits & FILLS_L1;
    if (fills_l1 &&
        model_cache_access(&model->l1, number, sectors_of(spec, address, 1), RANK_NORMAL, false))
        return spec->l1_cycles;
    double cycles = access_l2(launch, address, 1) ? spec->l2_cycles : spec->dram_cycles;
    cycles *= model->has_outside && spec->is_outside_heavy ? 1.5 : 1;
    if (spec->slice_cycles > 0)
        cycles += spec->slice_cycles * spread(BY_SLICE, number);
    if ((launch->mode == MODE_atomic || launch->mode == MODE_cas) && !spec->has_local_atomics) {
        cycles += model_home(spec, address) == sm % 2 ? 0 : spec->far_cycles;
    } else if (spec->far_cycles > 0) {
        struct model_line *line = model_cache_line(&model->l2, number);
        uint8_t own = (uint8_t)(1U << sm % 2);
        line->partitions |= (uint8_t)(1U << model_home(spec, address));
        cycles += line->partitions & own ? 0 : spec->far_cycles;
        line->partitions |= own;
    }
    return cycles + (fills_l1 ? spec->l1_miss_cycles : 0);
}

static double hop_cycles(const struct launch *launch, uint64_t address,
                         const struct chase_step *step)
{
    if (step->mode != MODE_bulk)
        return load_cycles(launch, address, step->sm);
    const struct model_spec *spec = &launch->model->spec;
    assert_in_range(step->copy_bytes, COPY_GRAIN_BYTES, step->chain->stride_bytes);
    double slowest = 0, transfer = 0;
    for (uint64_t offset = 0; offset < step->copy_bytes; offset += spec->line_bytes) {
        slowest = fmax(slowest, load_cycles(launch, address + offset, step->sm));
        transfer += spec->copy_line_cycles;
    }
    return slowest + transfer;
}

/* Never 0, which marks a line that holds no chain. */
static uint32_t chain_mark(const struct chain *chain, uint64_t address)
{
    uint64_t shape = chain_random(chain->seed + chain->pattern, chain->nodes, UINT64_MAX);
    return 1 + (uint32_t)chain_random(shape + chain->stride_bytes, address, UINT32_MAX);
}

static uint64_t chain_address(const struct chain *chain, struct buffer *buffer, uint64_t offset)
{
    assert_true(chain->nodes > 0);
    return address_of((struct region){buffer, offset, chain->slots * chain->stride_bytes});
}

static bool model_place(struct device *device, const struct place_step *step)
{
    struct launch launch = begin(device, MODE_st, &step->lane);
    struct model_device *model = launch.model;
    const struct chain *chain = step->chain;
    assert_in_range(step->copies, 1, PLACE_MAX_COPIES);
    model_cache_empty(&model->l1);
    for (size_t copy = 0; copy < step->copies; copy++) {
        uint64_t base = chain_address(chain, step->buffer, step->offsets[copy]);
        uint32_t mark = chain_mark(chain, base);
        for (uint64_t i = 0; i < chain->nodes; i++) {
            uint64_t address = base + chain->order[i] * chain->stride_bytes;
            model->chain_marks[address / model->spec.line_bytes] = mark;
            access_l2(&launch, address, step->write_bytes ? step->write_bytes : 1);
        }
    }
    return true;
}

struct walk {
    struct launch launch;
    const struct chase_step *step;
    uint64_t base, position;
    uint32_t mark;
    double pace;
};

static double walk_cycles(struct walk *walk, uint64_t hops)
{
    struct model_device *model = walk->launch.model;
    const struct chain *chain = walk->step->chain;
    double cycles = 0;
    for (uint64_t hop = 0; hop < hops; hop++) {
        uint64_t address = walk->base + chain_node(chain, walk->position++) * chain->stride_bytes;
        if (model->chain_marks[address / model->spec.line_bytes] != walk->mark)
            fail_msg("a chain of %zu nodes is chased where it does not lie", (size_t)chain->nodes);
        cycles +=
            hop_cycles(&walk->launch, address, walk->step) * jitter(model, model->spec.load_noise);
    }
    uint64_t reach_bytes = model->spec.translation_bytes;
    if (reach_bytes && chain->slots * chain->stride_bytes > reach_bytes)
        cycles += 20 * (double)hops;
    return cycles * walk->pace;
}

static void pass_fence(const struct walk *walk, struct chase_timing *timing)
{
    static const double cycles[] = {[FENCE_BLOCK] = 20, [FENCE_DEVICE] = 400, [FENCE_SYSTEM] = 900};
    timing->fence_cycles = cycles[walk->step->fence];
    if (walk->step->fence >= FENCE_DEVICE)
        model_cache_empty(&walk->launch.model->l1);
}

/* Makes loads wait as in a queue, so that latency triples at saturation. */
static double start_traffic(struct walk *walk)
{
    const struct traffic *traffic = walk->step->traffic;
    double most_gb_s = walk->launch.model->spec.dram_gb_s;
    double gb_s = !traffic ? 0 : traffic->pace_gb_s > 0 ? traffic->pace_gb_s : most_gb_s;
    double busy = fmin(gb_s / most_gb_s, 1);
    walk->pace *= 1 + 0.1 * busy / (1.05 - busy);
    return busy * most_gb_s;
}

static void time_walk(struct walk *walk, struct chase_timing *timing)
{
    const struct chase_step *step = walk->step;
    timing->warm.cycles = walk_cycles(walk, step->wide_hops) / CHAIN_WIDTH;
    timing->warm.cycles += walk_cycles(walk, step->warm_hops);
    pass_fence(walk, timing);
    for (size_t batch = 0; batch < step->batches; batch++) {
        timing->batch_ticks[batch] = walk_cycles(walk, step->batch_hops);
        timing->timed.cycles += timing->batch_ticks[batch] + walk_cycles(walk, 1);
        pass_fence(walk, timing);
    }
    for (size_t hop = 0; hop < step->trace_hops; hop++) {
        step->trace_cycles[hop] = (float)walk_cycles(walk, 1);
        timing->timed.cycles += step->trace_cycles[hop];
    }
}

static bool model_chase(struct device *device, const struct chase_step *step,
                        struct chase_timing *timing)
{
    struct launch launch = begin(device, step->mode, &step->lane);
    struct model_device *model = launch.model;
    struct model_spec *spec = &model->spec;
    assert_in_range(step->sm, 0, spec->sm_count - 1);
    assert_true(step->warm_hops != 1 && step->batches <= CHASE_MAX_BATCHES &&
                step->trace_hops <= CHASE_MAX_TRACE);
    assert_true(step->wide_hops == 0 || chain_has_ahead_links(step->chain));
    if (step->has_other_width)
        assert_true(step->mode < MODE_LOADS_END && chain_other_width(step->chain) > 0);
    if (!spec->keeps_l1)
        model_cache_empty(&model->l1);
    uint64_t l1_lines = spec->l1_bytes / spec->line_bytes; /* a full carve-out leaves half */
    model->l1.capacity = l1_lines * (uint64_t)(200 - step->carveout_pct) / 200;

    uint64_t base = chain_address(step->chain, step->buffer, step->offset);
    struct walk walk = {launch,     step, base, step->position, chain_mark(step->chain, base),
                        model->pace};
    uint64_t span_bytes = step->chain->nodes * step->chain->stride_bytes;
    walk.pace *= span_bytes >= spec->bump_from_bytes && span_bytes < spec->bump_to_bytes ? 1.1 : 1;
    double traffic_gb_s = start_traffic(&walk);
    time_walk(&walk, timing);
    timing->warm.ns = 1e3 * timing->warm.cycles / spec->clock_mhz;
    timing->timed.ns = 1e3 * timing->timed.cycles / spec->clock_mhz;
    timing->origin = base;
    timing->traffic_bytes = traffic_gb_s * timing->timed.ns;
    if (model->has_outside && !spec->hides_outside_from_canaries)
        timing->canaries = (struct canaries){1, spec->is_outside_heavy ? 0.9 : 0.1};
    model->longest_chase_ns = fmax(model->longest_chase_ns, timing->warm.ns + timing->timed.ns);
    spec->clock_mhz *= 1 + spec->clock_drift;
    return true;
}

static double stream_pass_ns(const struct launch *launch, const struct stream_step *step)
{
    struct model_device *model = launch->model;
    const struct model_spec *spec = &model->spec;
    uint64_t units = (step->region.bytes + spec->line_bytes - 1) / spec->line_bytes;
    uint64_t base = address_of(step->region);
    uint64_t hits = 0;
    for (uint64_t i = 0; i < units; i++) {
        uint64_t address = base + i * spec->line_bytes;
        hits += access_l2(launch, address, spec->line_bytes);
        if (step->mode >= MODE_STORES_BEGIN || (step->order == ORDER_MEMCPY && 2 * i >= units))
            model->chain_marks[address / spec->line_bytes] = 0;
    }
    uint64_t rereads = step->order == ORDER_SAME ? units * (uint64_t)(spec->sm_count - 1) : 0;
    return (double)spec->line_bytes *
           ((double)(hits + rereads) / spec->l2_gb_s + (double)(units - hits) / spec->dram_gb_s);
}

static double work_ns(struct launch launch, const struct work *work, uint64_t seed)
{
    const struct model_spec *spec = &launch.model->spec;
    bool is_scan = work->kind == WORK_PASS || work->kind == WORK_UPDATE;
    uint64_t unit_bytes = is_scan ? spec->line_bytes : spec->sector_bytes;
    uint64_t units = work->region.bytes / unit_bytes;
    uint64_t count = is_scan ? units : work->lookups;
    uint64_t base = address_of(work->region);
    double sixteenths =
        16.0 * (double)(launch.model->l2.set_aside * spec->line_bytes) / (double)spec->l2_bytes;
    double ns = 0;
    for (uint64_t i = 0; i < count; i++) {
        bool writes = (double)i >= (double)count * (1 - work->write_share);
        launch.mode = (writes ? work->streams_stores : work->streams_loads) ? MODE_cs : MODE_plain;
        uint64_t address = base + (is_scan ? i : chain_random(seed, i, units)) * unit_bytes;
        double miss_ns = (work->kind == WORK_UPDATE || work->kind == WORK_ATOMIC ? 2 : 1) /
                         spec->dram_gb_s *
                         (writes ? 1 + spec->write_penalty * fmax(sixteenths - 3, 0) : 1);
        ns += (double)unit_bytes *
              (access_l2(&launch, address, unit_bytes) ? 1 / spec->l2_gb_s : miss_ns);
    }
    return ns * launch.model->pace;
}

static bool model_loop(struct device *device, const struct loop_step *step,
                       struct loop_timing *timing)
{
    struct launch launch = begin(device, MODE_plain, &step->lane);
    assert_in_range(step->rounds, 1, LOOP_MAX_ROUNDS);
    model_cache_empty(&launch.model->l1);
    for (size_t round = 0; round < step->rounds; round++) {
        timing->round_ns[round] = timing->first_ns[round] = work_ns(launch, step->works, round);
        if (step->work_count > 1)
            timing->round_ns[round] += work_ns(launch, &step->works[1], round);
    }
    return true;
}

static bool model_stream(struct device *device, const struct stream_step *step, double *elapsed_ns)
{
    struct launch launch = begin(device, step->mode, &step->lane);
    model_cache_empty(&launch.model->l1);
    for (int pass = 0; pass <= step->repeats; pass++)
        *elapsed_ns += launch.model->pace * stream_pass_ns(&launch, step);
    return true;
}

static bool model_census(struct device *device, struct census *census)
{
    begin(device, MODE_plain, &(struct lane){0});
    for (size_t block = 0; block < census->blocks; block++) {
        census->sm[block] = (int)block % device->info.sm_count;
        census->saw_shared[block] = false;
        census->saw_global[block] = true;
    }
    return true;
}

static bool model_set_aside(struct device *device, uint64_t bytes, uint64_t *granted_bytes)
{
    struct model_device *model = (struct model_device *)device;
    uint64_t step_bytes = model->spec.l2_bytes / SET_ASIDE_STEPS;
    if (bytes > device->info.max_set_aside_bytes)
        return failure(STATUS_DEVICE, "the set-aside is above the model's largest; ask for less");
    *granted_bytes = (bytes + step_bytes - 1) / step_bytes * step_bytes;
    model->l2.set_aside = *granted_bytes / model->spec.line_bytes;
    model_cache_release(&model->l2, model->l2.set_aside);
    return true;
}

static bool model_unpin(struct device *device)
{
    model_cache_release(&((struct model_device *)device)->l2, 0);
    return true;
}

static uint64_t model_room(struct device *device, struct memory memory)
{
    if (memory.kind == MEMORY_DEVICE)
        return device->info.memory_bytes - ((struct model_device *)device)->used_bytes;
    error_record(STATUS_DEVICE, "the model has only device memory; choose that");
    return 0;
}

static struct buffer *model_alloc(struct device *device, struct memory memory, uint64_t bytes)
{
    struct model_device *model = (struct model_device *)device;
    struct model_buffer *buffer = alloc_array(1, sizeof *buffer);
    if (!buffer)
        return NULL;
    *buffer = (struct model_buffer){{memory, bytes}, model->used_bytes, model->buffers};
    model->buffers = buffer;
    model->used_bytes += (bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    return &buffer->buffer;
}

static void model_close(struct device *device)
{
    struct model_device *model = (struct model_device *)device;
    for (struct model_buffer *buffer = model->buffers, *next; buffer; buffer = next) {
        next = buffer->next;
        free(buffer);
    }
    model_cache_close(&model->l1);
    model_cache_close(&model->l2);
    free(model->chain_marks);
    free(model);
}

struct model_spec model_spec(uint64_t l2_bytes)
{
    return (struct model_spec){
        .line_bytes = 128,
        .sector_bytes = 32,
        .l1_bytes = 16 * KIB,
        .l2_bytes = l2_bytes,
        .memory_bytes = 256 * MIB,
        .max_set_aside_bytes = l2_bytes / SET_ASIDE_STEPS * 10,
        .max_window_bytes = 4 * l2_bytes,
        .sm_count = 4,
        .l1_cycles = 30,
        .l2_cycles = 200,
        .dram_cycles = 500,
        .l2_gb_s = 8, /* so slow that a few rounds of a loop are long enough to time */
        .dram_gb_s = 2,
        .clock_mhz = 2000,
        .ratio_steps = 16,
        .run_bytes = 512,
    };
}

static struct device_info describe(const struct model_spec *spec)
{
    return (struct device_info){
        .kind = DEVICE_GPU,
        .abilities = GPU_ABILITIES,
        .name = "Model GPU",
        .capability = 90,
        .code_capability = 90,
        .sm_count = spec->sm_count,
        .peak_mhz = spec->clock_mhz,
        .cache_bytes = {spec->l1_bytes, spec->l2_bytes},
        .line_bytes = spec->line_bytes,
        .memory_bytes = spec->memory_bytes,
        .near_cache_bytes = spec->l1_bytes,
        .max_set_aside_bytes = spec->no_persistence ? 0 : spec->max_set_aside_bytes,
        .max_window_bytes = spec->no_persistence ? 0 : spec->max_window_bytes,
        .no_persistence = spec->no_persistence,
        .block_threads = CHAIN_WIDTH,
    };
}

struct model_device *model_device_open(struct model_spec spec)
{
    static const struct device_ops ops = {model_room,      model_alloc,  model_place, model_chase,
                                          model_close,     model_stream, model_loop,  model_census,
                                          model_set_aside, model_unpin,  NULL};
    uint64_t lines = spec.memory_bytes / spec.line_bytes;
    struct model_device *model = calloc(1, sizeof *model);
    assert_non_null(model);
    *model = (struct model_device){{.ops = &ops, .info = describe(&spec)},
                                   spec,
                                   .chain_marks = calloc(lines, sizeof *model->chain_marks)};
    assert_non_null(model->chain_marks);
    for (int sm = 0; sm < spec.sm_count; sm++)
        model->device.sms[sm] = sm;
    model_cache_open(&model->l1, lines, spec.l1_bytes / spec.line_bytes);
    model_cache_open(&model->l2, lines, spec.l2_bytes / spec.line_bytes);
    if (!spec.no_persistence)
        model_set_aside(&model->device, 3 * spec.l2_bytes / SET_ASIDE_STEPS,
                        &model->device.found_set_aside_bytes);
    return model;
}

struct model_device *model_context_open(struct measure_context *context, struct model_spec spec)
{
    error_clear();
    struct model_device *model = model_device_open(spec);
    assert_true(context_open(context, &model->device, -1, 1));
    return model;
}
