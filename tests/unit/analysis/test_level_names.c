/* Names must be right, or admit that the curve does not tell. */
#include "base/units.h"
#include "model_curve.h"
#include "scratch.h"

static struct model_curve model;
static struct levels levels;

#define assert_names(names) assert_string_equal(model_curve_names(&model, &levels), names)

static const struct model_curve split_gpu = {
    .plateau = {{30, 200 * KIB, 1.5}, {270, 22 * MIB, 1.3}, {500, 48 * MIB, 1.2}, {670, 0, 0}}};
static const struct model_curve whole_gpu = {
    .plateau = {{35, 100 * KIB, 1.5}, {250, 70 * MIB, 1.2}, {600, 0, 0}}};
static const struct model_curve cpu = {
    .plateau = {{1.2, 32 * KIB, 1.3}, {4, 512 * KIB, 1.5}, {14, 16 * MIB, 1.5}, {90, 0, 0}},
    .in_ns = true};

static void sweep(const struct model_curve *device, double from_bytes, double to_bytes,
                  double l2_bytes)
{
    model = *device;
    model_curve_sweep(&model, from_bytes, to_bytes, 8);
    model.curve.reported_bytes[1] = l2_bytes;
}

static void sweep_cpu(const struct model_curve *device, double from_bytes, double to_bytes)
{
    sweep(device, from_bytes, to_bytes, 512 * KIB);
    model.curve.is_cpu = true;
    model.curve.memory = "host";
    model.curve.reported_bytes[0] = 32 * KIB;
    model.curve.reported_bytes[2] = 32 * MIB;
}

static void names_every_range_of_a_partitioned_gpu(void **state)
{
    (void)state;
    static const struct {
        double from_bytes, to_bytes;
        const char *reported, *unreported;
    } cases[] = {
        {KIB, 256 * MIB, "L1 L2 L2-mixed DRAM", "L1 L2 L2-mixed DRAM"},
        {4 * MIB, 256 * MIB, "L2 L2-mixed DRAM", "L2 L2-mixed DRAM"},
        {32 * MIB, GIB, "L2-mixed DRAM", "plateau DRAM"},
        {64 * MIB, 256 * MIB, "DRAM", "plateau"},
        {KIB, 64 * KIB, "L1", "L1"},
        {400 * KIB, 900 * KIB, "L2", "L2"},
        {KIB, 16 * MIB, "L1 L2", "L1 L2"},
        {KIB, 46 * MIB, "L1 L2 L2-mixed", "L1 L2 beyond-L2"},
        {KIB, 84 * MIB, "L1 L2 L2-mixed beyond-L2", "L1 L2 L2-mixed beyond-L2"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        sweep(&split_gpu, cases[i].from_bytes, cases[i].to_bytes, 50 * MIB);
        assert_names(cases[i].reported);
        model.curve.reported_bytes[1] = NAN;
        assert_names(cases[i].unreported);
    }
}

static void calls_nothing_mixed_on_a_gpu_with_one_partition(void **state)
{
    (void)state;
    sweep(&whole_gpu, KIB, 140 * MIB, 72 * MIB);
    assert_names("L1 L2 beyond-L2");
    sweep(&whole_gpu, 40 * MIB, 320 * MIB, 72 * MIB);
    assert_names("L2 DRAM");
    assert_true(levels.level[0].reported_bytes == 72 * MIB);
    assert_true(isnan(levels.level[1].reported_bytes));
}

static void gives_no_capacity_for_a_cache_that_the_range_never_leaves(void **state)
{
    (void)state;
    sweep(&split_gpu, KIB, 16 * MIB, NAN);
    assert_names("L1 L2");
    assert_true(levels.level[0].fits_bytes > 180 * KIB && isnan(levels.level[1].fits_bytes));
}

static void finds_no_l1_where_loads_bypass_it(void **state)
{
    (void)state;
    struct model_curve bypassed = split_gpu;
    bypassed.plateau[0].latency = 275;
    sweep(&bypassed, KIB, 256 * MIB, NAN);
    assert_names("L2 L2-mixed DRAM");
    sweep(&bypassed, KIB, 64 * KIB, NAN);
    assert_names("L2");
    bypassed.plateau[0].latency = 120; /* fast enough for an L1, but the mode rules that out */
    sweep(&bypassed, KIB, 64 * KIB, 50 * MIB);
    model.curve.bypasses_l1 = true;
    assert_names("L2");
}

static void counts_a_third_cache_but_not_a_step_in_dram(void **state)
{
    (void)state;
    struct model_curve gpu = {
        .plateau = {{110, 32 * KIB, 1.3}, {220, 4 * MIB, 1.3}, {400, 128 * MIB, 1.3}, {700, 0, 0}}};
    sweep(&gpu, KIB, 2 * GIB, NAN);
    assert_names("L1 L2 L3 DRAM");
    gpu.plateau[3].latency = 500;
    sweep(&gpu, KIB, 2 * GIB, NAN);
    assert_names("L1 L2 DRAM DRAM-slow");
}

static void names_the_caches_of_a_cpu(void **state)
{
    (void)state;
    sweep_cpu(&cpu, KIB, 128 * MIB);
    assert_names("L1 L2 L3 DRAM");
    assert_true(levels.level[2].reported_bytes == 32 * MIB &&
                isnan(levels.level[2].latency_cycles));
    sweep_cpu(&cpu, 4 * MIB, 128 * MIB);
    assert_names("L3 DRAM");
    sweep_cpu(&cpu, 64 * KIB, 48 * MIB);
    assert_names("L2 L3 beyond-L3");
    sweep(&cpu, KIB, 128 * MIB, NAN);
    assert_names("L1 L2 L3 DRAM");
    sweep(&cpu, KIB, 16 * MIB, NAN);
    assert_names("L1 L2 beyond-L2");
    sweep(&cpu, 4 * MIB, GIB, NAN);
    assert_names("plateau DRAM");
}

static void does_not_take_dram_for_a_shared_cache_that_others_have_filled(void **state)
{
    (void)state;
    struct model_curve crowded = cpu;
    crowded.plateau[2].end_bytes = 900 * KIB;
    sweep_cpu(&crowded, KIB, 24 * MIB);
    assert_names("L1 L2 beyond-L2");
}

static void passes_over_a_translation_step_inside_a_cache(void **state)
{
    (void)state;
    const struct model_curve small_pages = {
        .plateau = {{1, 32 * KIB, 1.2}, {3, 128 * KIB, 1.1}, {5.5, 512 * KIB, 1.2}, {20, 0, 0}},
        .in_ns = true};
    sweep_cpu(&small_pages, KIB, 8 * MIB);
    assert_names("L1 L2 L3");
    assert_in_range(levels.level[1].halfway_bytes, 512 * KIB, 620 * KIB);
}

static void names_other_memories_after_themselves(void **state)
{
    (void)state;
    const struct model_curve small = {.plateau = {{34, 2 * KIB, 1.2}, {99, 0, 0}}};
    sweep(&small, 256, 64 * KIB, 50 * MIB);
    model.curve.memory = "constant";
    assert_names("constant constant-2");
    assert_true(levels.level[0].fits_bytes == 2 * KIB);
    sweep(&small, 4 * KIB, 64 * KIB, 50 * MIB);
    model.curve.memory = "shared";
    assert_names("shared");

    const struct model_curve remote = {.plateau = {{30, 200 * KIB, 1.5}, {2400, 0, 0}}};
    sweep(&remote, KIB, 256 * MIB, 50 * MIB);
    model.curve.memory = "host";
    assert_names("L1 host");
    sweep(&whole_gpu, KIB, 256 * MIB, 72 * MIB);
    model.curve.memory = "peer:1";
    assert_names("L1 L2 peer:1");
    model.curve.memory = "texture";
    assert_names("L1 L2 DRAM");
}

static void names_no_cache_after_a_stream_or_behind_a_prefetcher(void **state)
{
    (void)state;
    sweep(&whole_gpu, MIB, 256 * MIB, 72 * MIB);
    model.curve.is_evicted = true;
    assert_names("after-evict after-evict-2");
    sweep_cpu(&cpu, KIB, 256 * KIB);
    model.curve.is_blended = true;
    assert_names("L1 sequential");
}

static void judges_a_sparse_chain_by_the_lines_that_it_holds(void **state)
{
    (void)state;
    const struct model_curve sparse = {.plateau = {{30, 6400 * KIB, 1.5}, {270, 0, 0}}};
    sweep(&sparse, 64 * KIB, 512 * MIB, 50 * MIB);
    model.curve.lines_per_node = 32;
    model.curve.shows_capacity = false;
    assert_names("L1 L2");
    assert_true(isnan(levels.level[0].fits_bytes) && isnan(levels.level[0].halfway_bytes));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_every_range_of_a_partitioned_gpu),
        cmocka_unit_test(calls_nothing_mixed_on_a_gpu_with_one_partition),
        cmocka_unit_test(gives_no_capacity_for_a_cache_that_the_range_never_leaves),
        cmocka_unit_test(finds_no_l1_where_loads_bypass_it),
        cmocka_unit_test(counts_a_third_cache_but_not_a_step_in_dram),
        cmocka_unit_test(names_the_caches_of_a_cpu),
        cmocka_unit_test(does_not_take_dram_for_a_shared_cache_that_others_have_filled),
        cmocka_unit_test(passes_over_a_translation_step_inside_a_cache),
        cmocka_unit_test(names_other_memories_after_themselves),
        cmocka_unit_test(names_no_cache_after_a_stream_or_behind_a_prefetcher),
        cmocka_unit_test(judges_a_sparse_chain_by_the_lines_that_it_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
