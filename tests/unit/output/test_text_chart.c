#include "output/plot/plot.h"

#include "scratch.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

struct drawn {
    char text[2048];
    size_t lines, widest;
};

/* Eight sizes to a doubling. L1 ends at 256 KiB and L2 at 32 MiB; only `ca` uses L1. */
static void add_curve(struct table *rows, const char *mode, double from, double to, double scale)
{
    for (int step = 0; from * exp2(step / 8.0) <= to; step++) {
        double bytes = from * exp2(step / 8.0);
        bool in_l1 = bytes <= 0x1p18 && strcmp(mode, "ca") == 0;
        table_add_row(rows);
        table_put_bytes(rows, "ws_bytes", bytes);
        table_put_text(rows, "mode", mode);
        table_put_real(rows, "latency_cycles",
                       scale * (in_l1             ? 30
                                : bytes <= 0x1p25 ? 300
                                                  : 600),
                       2);
        table_put_text(rows, "kind", "sweep");
    }
}

static struct drawn sketch_of(struct table *rows)
{
    struct curves curves;
    struct result result;
    struct drawn drawn = {0};
    result_init(&result, "sweep");
    assert_true(curves_from_rows(rows, &curves));
    assert_true(text_chart_add(&result, &curves, 0));
    if (result.parts)
        snprintf(drawn.text, sizeof drawn.text, "%s\n", result.parts->text);
    for (const char *line = drawn.text; *line; line += strcspn(line, "\n") + 1, drawn.lines++)
        if (strcspn(line, "\n") > drawn.widest)
            drawn.widest = strcspn(line, "\n");
    result_free(&result);
    curves_free(&curves);
    table_free(rows);
    return drawn;
}

static void both_modes_and_their_levels_are_visible(void **state)
{
    (void)state;
    struct table rows = {0};
    add_curve(&rows, "ca", 0x1p10, 0x1p28, 1);
    add_curve(&rows, "cg", 0x1p10, 0x1p28, 1);
    assert_string_equal(
        sketch_of(&rows).text,
        "cycles   o ca   x cg   * both\n"
        "   600 |                                                          ************\n"
        "       |\n       |\n"
        "   300 |xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx***************************\n"
        "       |\n       |\n"
        "    30 |oooooooooooooooooooooooooooooooo\n"
        "        +1 KiB---------+16 KiB---------+256 KiB-------+4 MiB----------256 MiB+\n");
}

static void any_curve_fits_the_screen(void **state)
{
    (void)state;
    static const struct {
        double from, to, scale;
    } cases[] = {{16, 0x1p40, 1},
                 {0x1p20, 1.2 * 0x1p20, 1},
                 {1000, 5000, 1e-4},
                 {0x1p10, 0x1p28, 1e9},
                 {1023, 1e9, 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct table rows = {0};
        add_curve(&rows, "ca", cases[i].from, cases[i].to, cases[i].scale);
        struct drawn drawn = sketch_of(&rows);
        assert_int_equal(drawn.lines, 9);
        assert_in_range(drawn.widest, 70, 78);
    }
}

static void the_legend_of_many_modes_wraps(void **state)
{
    (void)state;
    static const char *const modes[] = {"ca",          "cg",         "plain", "cs",
                                        "lu",          "cv",         "nc",    "no-allocate",
                                        "evict-first", "evict-last", "atomic"};
    struct table rows = {0};
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        add_curve(&rows, modes[i], 0x1p10, 0x1p28, 1);
    struct drawn drawn = sketch_of(&rows);
    assert_int_equal(drawn.widest, 78);
    assert_non_null(strstr(drawn.text, "v atomic"));
    assert_non_null(strstr(drawn.text, "* several"));
}

static void one_size_is_not_drawn(void **state)
{
    (void)state;
    struct table rows = {0};
    add_curve(&rows, "ca", 4096, 4096, 1);
    assert_int_equal(sketch_of(&rows).lines, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_modes_and_their_levels_are_visible),
        cmocka_unit_test(any_curve_fits_the_screen),
        cmocka_unit_test(the_legend_of_many_modes_wraps),
        cmocka_unit_test(one_size_is_not_drawn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
