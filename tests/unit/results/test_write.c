#include "output/terminal.h"
#include "results/json_write.h"

#include "base/text.h"
#include "scratch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct text_style plain = {.width = 24};
static struct result result;
static char written[4096];
static FILE *stream;

static int start(void **state)
{
    (void)state;
    result_init(&result, "sweep");
    stream = fmemopen(written, sizeof written, "w");
    return !stream;
}

static int finish(void **state)
{
    (void)state;
    result_free(&result);
    return fclose(stream);
}

/* What was written since the last call. */
static const char *taken(void)
{
    fputc('\0', stream);
    fflush(stream);
    assert_int_equal(fseek(stream, 0, SEEK_SET), 0);
    return written;
}

static void add_level(struct table *table, const char *level, double bytes, double latency_ns)
{
    table_add_row(table);
    table_put_text(table, "level", level);
    table_put_bytes(table, "fits_bytes", bytes);
    table_put_real(table, "latency_cycles", NAN, 1);
    table_put_real(table, "latency_ns", latency_ns, 2);
}

static const char *as_csv(const char *text)
{
    add_level(&result.rows, text, 0, 0);
    write_csv_row(stream, &result.rows, result.rows.row_count - 1, 1);
    taken();
    written[strlen(written) - 1] = '\0';
    return written;
}

static void csv_has_plain_numbers_and_empty_cells(void **state)
{
    (void)state;
    add_level(&result.rows, "L1", 0x1p40, -0.001);
    add_level(&result.rows, NULL, NAN, -12.5);
    write_csv(stream, &result.rows);
    assert_string_equal(taken(), "level,fits_bytes,latency_cycles,latency_ns\n"
                                 "L1,1099511627776,,0.00\n,,,-12.50\n");
}

static void csv_text_needs_no_quotes_and_is_no_formula(void **state)
{
    (void)state;
    const char *cases[][2] = {
        {"GPU, \"big\"\r\n", "GPU big"},
        {"=1+1", "_=1+1"},
        {"\t\"@x", "_@x"},
        {"+1", "_+1"},
        {"-1+1", "_-1+1"},
        {"-inf", "_-inf"},
        {"-", "_-"},
        {"-1.5", "-1.5"},
        {"a;=b", "a =b"},
        {"evict-first", "evict-first"},
        {"Zürich \xff", "Zürich ?"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(as_csv(cases[i][0]), cases[i][1]);
}

static void csv_text_is_safe_for_any_bytes(void **state)
{
    (void)state;
    unsigned short seed[3] = {7, 8, 9};
    for (int round = 0; round < 50000; round++) {
        char text[6] = "";
        for (size_t i = 0; i + 1 < sizeof text; i++)
            text[i] = (char)(nrand48(seed) % (round % 2 ? 256 : 65));
        const char *field = as_csv(text);
        assert_null(strpbrk(field, ",\""));
        assert_int_equal(strspn(field, "=+@ "), 0);
        for (; *field; field += text_printable_bytes(field))
            assert_true(text_printable_bytes(field) > 0);
    }
}

static void json_merges_findings_and_has_null_for_empty(void **state)
{
    (void)state;
    add_level(&result.rows, "", 8, 1);
    add_level(result_finding(&result, "levels", NULL), "L1", 1, 2);
    result_say(&result, "A note.");
    result_finding(&result, "advice", NULL);
    add_level(result_finding(&result, "levels", NULL), "L2", 3, 4);
    result_warn(&result, "A warning.");
    write_json_start(stream, &result);
    write_json_row(stream, &result.rows, 0, 2);
    write_json_end(stream, &result, NULL);
    assert_string_equal(taken(),
                        "{\n  \"schema\": 1,\n  \"command\": \"sweep\",\n  \"rows\": [\n"
                        "    {\"level\": null, \"fits_bytes\": 8}\n  ],\n  \"levels\": [\n"
                        "    {\"level\": \"L1\", \"fits_bytes\": 1, \"latency_cycles\": null, "
                        "\"latency_ns\": 2.00},\n"
                        "    {\"level\": \"L2\", \"fits_bytes\": 3, \"latency_cycles\": null, "
                        "\"latency_ns\": 4.00}\n"
                        "  ],\n  \"advice\": [\n  ],\n  \"notes\": [\n    \"A note.\"\n  ],\n"
                        "  \"warnings\": [\n    \"A warning.\"\n  ],\n  \"complete\": true\n}\n");
}

static void json_text_is_valid_for_any_bytes(void **state)
{
    (void)state;
    /* Then an overlong form, a surrogate, a code beyond Unicode and a cut character. */
    add_level(&result.rows, "\"\\\n\x7fü😀|\xc0\x80|\xed\xa0\x80|\xf4\x90\x80\x80|\xe2\x82", 0, 0);
    write_json_row(stream, &result.rows, 0, 1);
    assert_string_equal(taken(), "\n    {\"level\": \"\\\"\\\\\\u000a\\u007fü😀|\\ufffd\\ufffd|"
                                 "\\ufffd\\ufffd\\ufffd|\\ufffd\\ufffd\\ufffd\\ufffd|"
                                 "\\ufffd\\ufffd\"}");
}

static void tables_align_and_leave_out_empty_and_missing_columns(void **state)
{
    (void)state;
    add_level(&result.rows, "Lü", 212992, 16.2);
    add_level(&result.rows, "DRAM\033[2J", NAN, 330);
    write_text_table(stream, &result.rows, "level,latency_cycles,no_such,latency_ns,fits_bytes",
                     plain);
    assert_string_equal(taken(), "level     latency (ns)     fits\n"
                                 "Lü               16.20  208 KiB\n"
                                 "DRAM?[2J        330.00        -\n");
}

static void a_streamed_table_keeps_columns_that_may_yet_fill(void **state)
{
    (void)state;
    add_level(&result.rows, "L1", 8, 1);
    struct text_layout layout = layout_open(&result.rows, "fits_bytes,latency_cycles,level");
    write_text_header(stream, &result.rows, &layout, plain);
    write_text_row(stream, &result.rows, 0, &layout, plain);
    add_level(&result.rows, "L2-mixed", 1023 << 10, 1);
    write_text_row(stream, &result.rows, 1, &layout, plain);
    assert_string_equal(taken(), "    fits  latency (cycles)  level\n"
                                 "     8 B                 -  L1\n"
                                 "1023 KiB                 -  L2-mixed\n");
}

static void the_summary_wraps_paragraphs_but_not_drawings(void **state)
{
    (void)state;
    result_warn(&result, "Not here.");
    add_level(result_finding(&result, "hidden", NULL), "L0", 1, 2);
    assert_false(write_has_summary(&result));
    result_heading(&result, "Levels");
    add_level(result_finding(&result, "levels", "level"), "L1", 1, 2);
    result_say(&result, "Bypassing L1 does not make a miss any cheaper here.");
    result_verbatim(&result, "  *  .  .  .  .  .  .  .  .  *\n\n  *");
    assert_true(write_has_summary(&result));
    write_summary(stream, &result, plain);
    assert_string_equal(taken(), "Levels\nlevel\nL1\n\nBypassing L1 does not\n"
                                 "make a miss any cheaper\nhere.\n\n"
                                 "  *  .  .  .  .  .  .  .  .  *\n\n  *\n");
}

#define WRITE_TEST(test) cmocka_unit_test_setup_teardown(test, start, finish)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WRITE_TEST(csv_has_plain_numbers_and_empty_cells),
        WRITE_TEST(csv_text_needs_no_quotes_and_is_no_formula),
        WRITE_TEST(csv_text_is_safe_for_any_bytes),
        WRITE_TEST(json_merges_findings_and_has_null_for_empty),
        WRITE_TEST(json_text_is_valid_for_any_bytes),
        WRITE_TEST(tables_align_and_leave_out_empty_and_missing_columns),
        WRITE_TEST(a_streamed_table_keeps_columns_that_may_yet_fill),
        WRITE_TEST(the_summary_wraps_paragraphs_but_not_drawings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
