#include "analysis/hit_classifier.h"

#include "chain.h"
#include "near.h"

enum { LOADS = 4000 };

struct chip {
    double near_hit, far_hit, near_miss, far_miss;
    double width; /* each peak reaches this far either way */
};

static float l1[LOADS], near[LOADS], kept[LOADS], evicted[LOADS];
static struct hit_classifier classifier;
static uint64_t draws;

static float around(double cycles, double width)
{
    return (float)(cycles + width * ((double)chain_random(1, draws++, 201) / 100 - 1));
}

/* Odd lines lie behind the far partition. One miss in 25 falls in a long tail. */
static float load(struct chip chip, size_t line, bool hits)
{
    if (hits)
        return around(line % 2 ? chip.far_hit : chip.near_hit, chip.width);
    return line % 25 ? around(line % 2 ? chip.far_miss : chip.near_miss, chip.width) : 2000;
}

static void calibrate(struct chip chip)
{
    draws = 0;
    for (size_t line = 0; line < LOADS; line++) {
        l1[line] = 32;
        near[line] = load(chip, 0, true);
        kept[line] = load(chip, line, true);
        evicted[line] = load(chip, line, false);
    }
    assert_true(
        hit_classifier_fit(&(struct controls){l1, near, kept, evicted, LOADS}, &classifier));
}

static double share_found(struct chip chip, double kept_share)
{
    static float cycles[LOADS];
    for (size_t line = 0; line < LOADS; line++)
        cycles[line] = load(chip, line, (double)line < kept_share * LOADS);
    return hit_classifier_kept_share(&classifier, cycles, LOADS);
}

static const char *name_at(double cycles)
{
    return hit_classifier_peak_name(&classifier, hit_classifier_peak(&classifier, cycles));
}

static void names_the_peaks_of_a_partitioned_cache(void **state)
{
    (void)state;
    calibrate((struct chip){280, 460, 540, 760, 30});
    assert_true(classifier.separates && classifier.is_partitioned);
    assert_near(classifier.false_hits + classifier.false_misses, 0, 0);
    assert_string_equal(name_at(32), "L1 hit");
    for (int off = -30; off <= 30; off += 30) {
        assert_string_equal(name_at(280 + off), "near hit");
        assert_string_equal(name_at(460 + off), "far hit");
        assert_string_equal(name_at(540 + off), "near miss");
        assert_string_equal(name_at(760 + off), "far miss");
    }
    assert_string_equal(name_at(2000), "tail");
}

static void an_undivided_cache_has_no_near_and_far(void **state)
{
    (void)state;
    calibrate((struct chip){200, 200, 450, 450, 20});
    assert_true(classifier.separates && !classifier.is_partitioned);
    assert_string_equal(name_at(220), "L2 hit");
    assert_string_equal(name_at(430), "miss");
    assert_string_equal(name_at(2000), "tail");
}

static void the_threshold_follows_the_chip(void **state)
{
    (void)state;
    calibrate((struct chip){280, 465, 526, 740, 30}); /* hits to 495, misses from 496 */
    assert_true(hit_classifier_is_kept(&classifier, 495));
    assert_false(hit_classifier_is_kept(&classifier, 496));
    calibrate((struct chip){300, 520, 620, 840, 30});
    assert_true(hit_classifier_is_kept(&classifier, 560));
    assert_false(hit_classifier_is_kept(&classifier, 580));
}

static void the_kept_share_is_corrected_for_a_small_overlap(void **state)
{
    (void)state;
    const struct chip chip = {280, 470, 520, 740, 30};
    calibrate(chip);
    assert_true(classifier.separates);
    assert_near(classifier.false_hits + classifier.false_misses, 1.0 / 12, 0.015);
    for (int quarters = 0; quarters <= 4; quarters++) {
        double share = share_found(chip, quarters / 4.0);
        assert_near(share, quarters / 4.0, 0.015);
        assert_true(share >= 0 && share <= 1);
    }
    assert_true(isnan(hit_classifier_kept_share(&classifier, kept, 0)));
}

static void controls_that_overlap_give_no_share_and_no_names(void **state)
{
    (void)state;
    const struct chip chips[] = {
        {280, 500, 520, 740, 30}, {300, 300, 300, 300, 0}, {500, 500, 300, 300, 30}};
    for (size_t i = 0; i < 3; i++) {
        calibrate(chips[i]);
        assert_false(classifier.separates || classifier.is_partitioned);
        assert_true(isnan(share_found(chips[i], 1)));
        assert_string_equal(name_at(300), "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_the_peaks_of_a_partitioned_cache),
        cmocka_unit_test(an_undivided_cache_has_no_near_and_far),
        cmocka_unit_test(the_threshold_follows_the_chip),
        cmocka_unit_test(the_kept_share_is_corrected_for_a_small_overlap),
        cmocka_unit_test(controls_that_overlap_give_no_share_and_no_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
