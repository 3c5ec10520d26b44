#include "experiments/geometry/geometry.h"

#include "base/error.h"
#include "base/units.h"
#include "model_device.h"
#include "near.h"

#include <string.h>

/* Each y is at once a sample's capacity, share and latency. */
struct example {
    dimension_fn *dimension;
    double answer;
    size_t count;
    double x[8], y[8];
};

#define STRIDES                                                                                    \
    6,                                                                                             \
    {                                                                                              \
        32, 48, 96, 192, 384, 768                                                                  \
    }
#define OFFSETS                                                                                    \
    8,                                                                                             \
    {                                                                                              \
        0, 8, 16, 24, 32, 40, 48, 56                                                               \
    }
#define SIZES                                                                                      \
    4,                                                                                             \
    {                                                                                              \
        8, 16, 32, 64                                                                              \
    }
#define SPANS                                                                                      \
    8,                                                                                             \
    {                                                                                              \
        1, 1, 2, 2, 4, 4, 8, 8                                                                     \
    }

static const struct example examples[] = {
    {dimension_line, 128, STRIDES, {100, 100, 99, 120, 140, 250}},
    {dimension_line, 128, STRIDES, {100, 91, 91, 117, 206, 401}},
    {dimension_line, 64, STRIDES, {100, 101, 150, 300, 600, 1200}},
    {dimension_line, NAN, STRIDES, {100, 100, 100, 100, 100, 100}},
    {dimension_line, NAN, STRIDES, {100, 100, 100, 104, 220, 430}},
    {dimension_line, NAN, STRIDES, {100, 100, 80, 150, 300, 600}},
    {dimension_period, 32, OFFSETS, {0, 1, 1, 1, 0, 1, 1, 1}},
    {dimension_period, NAN, OFFSETS, {0, 1, 1, 1, 0, 1, 0, 1}},
    {dimension_period, NAN, OFFSETS, {0, 1, 1, 1, 0.5, 1, 1, 1}},
    {dimension_period, NAN, OFFSETS, {1, 1, 1, 1, 1, 1, 1, 1}},
    {dimension_period, NAN, OFFSETS, {0}},
    {dimension_first_hit, 32, SIZES, {0, 0.05, 0.5, 1}},
    {dimension_first_hit, NAN, SIZES, {1, 1, 1, 1}},
    {dimension_first_hit, NAN, SIZES, {0, 0.2, 1, 1}},
    {dimension_last_hit, 16, SIZES, {1, 0.99, 0.9, 0.5}},
    {dimension_last_hit, 32, SIZES, {1, 0.975, 1, 0.5}},
    {dimension_last_hit, NAN, SIZES, {1, 0.6, 1, 0.5}},
    {dimension_last_hit, NAN, SIZES, {1, 1, 1, 1}},
    {dimension_reach, 2, SPANS, {283, 283, 284, 283, 288, 283, 293, 283}},
    {dimension_reach, NAN, SPANS, {283, 283, 284, 283, 283, 283, 284, 283}},
    {dimension_reach, NAN, SPANS, {293, 283, 293, 283, 293, 283, 293, 283}},
    {dimension_reach, NAN, SPANS, {283, 283, 288, 288, 293, 293, 299, 299}},
};

static void each_rule_finds_its_answer_or_none(void **state)
{
    (void)state;
    for (const struct example *at = examples; at < examples + COUNT_OF(examples); at++) {
        struct geometry_sample samples[8];
        for (size_t i = 0; i < at->count; i++)
            samples[i] = (struct geometry_sample){at->x[i], NAN,      at->y[i],
                                                  at->y[i], at->y[i], .ci95_pct = 0.2};
        double answer = geometry_judge(samples, at->count, at->dimension);
        if (isnan(at->answer) ? !isnan(answer) : answer != at->answer)
            fail_msg("example %td gives %g, not %g", at - examples, answer, at->answer);
        samples[1].disturbed = true;
        assert_true(isnan(geometry_judge(samples, at->count, at->dimension)));
    }
}

static double measure(struct geometry_run *geometry, const char *name)
{
    double bytes = 0;
    for (size_t i = 0; i < GEOMETRY_PROPERTIES; i++)
        if (strcmp(geometry_properties[i].name, name) == 0)
            geometry_measure(geometry, &geometry_properties[i], &bytes);
    assert_string_equal(error_text(), "");
    return bytes;
}

static void check_model(uint64_t line_bytes, uint64_t sector_bytes)
{
    struct model_spec spec = model_spec(128 * KIB);
    spec.line_bytes = line_bytes;
    spec.sector_bytes = sector_bytes;
    spec.memory_bytes = 128 * MIB;
    struct measure_context context;
    struct model_device *model = model_context_open(&context, spec);
    struct residency_trials trials;
    struct geometry_run geometry = {.trials = &trials};
    assert_true(residency_open(&trials, &context, geometry_largest_bytes(&context)));
    assert_near(measure(&geometry, "l1-line"), (double)line_bytes, 0);
    assert_near(measure(&geometry, "l2-line"), (double)line_bytes, 0);
    assert_near(measure(&geometry, "l1-sector"), (double)sector_bytes, 0);
    assert_near(measure(&geometry, "l2-fetch"), (double)sector_bytes, 0);
    assert_near(measure(&geometry, "l1-capacity"), (double)spec.l1_bytes,
                0.02 * (double)spec.l1_bytes);
    model->spec.bump_from_bytes = spec.l1_bytes / 4;
    model->spec.bump_to_bytes = spec.l1_bytes * 9 / 10;
    assert_near(measure(&geometry, "l1-capacity"), (double)spec.l1_bytes,
                0.02 * (double)spec.l1_bytes);
    model->spec.bump_to_bytes = 0;
    model->spec.l2_cycles = 1.15 * spec.l1_cycles; /* a gentle edge */
    assert_near(measure(&geometry, "l1-capacity"), (double)spec.l1_bytes,
                0.02 * (double)spec.l1_bytes);
    model->spec.l2_cycles = spec.l2_cycles;
    assert_near(measure(&geometry, "l2-usable-own"), (double)spec.l2_bytes, 0);
    model->spec.disturbance = (struct model_disturbance){0, 1, 2};
    for (size_t i = 0; i + 1 < GEOMETRY_PROPERTIES; i++)
        assert_true(isnan(measure(&geometry, geometry_properties[i].name)));
    model->spec.disturbance.count = 0;
    uint64_t used_bytes = model->used_bytes;
    assert_true(isnan(measure(&geometry, "translation-reach"))); /* it has no limit yet */
    model->used_bytes = used_bytes; /* gives back the memory that it took */
    model->spec.translation_bytes = 12 * MIB;
    assert_near(measure(&geometry, "translation-reach"), 8.0 * MIB, 0); /* the last span below */
    residency_close(&trials);
    device_close(&model->device);
}

static void a_model_shows_its_own_dimensions(void **state)
{
    (void)state;
    check_model(128, 32);
    check_model(64, 16);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_rule_finds_its_answer_or_none),
        cmocka_unit_test(a_model_shows_its_own_dimensions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
