#include "results/curves.h"

#include "results/csv_read.h"
#include "scratch.h"

static struct table rows;
static struct curves curves;

static void read_curves(const char *text)
{
    curves_free(&curves);
    table_free(&rows);
    scratch_write("in.csv", text);
    assert_true(csv_read_file("in.csv", &rows) && curves_from_rows(&rows, &curves));
}

static void keeps_runs_settings_and_modes_apart(void **state)
{
    (void)state;
    read_curves("ws_bytes,mode,latency_cycles,run_id,hit_ratio,hops,kind\n"
                "512,ca,30,r1,,1,sweep\n"
                "512,ca,31,r2,,2,sweep\n"
                "512,cg,32,r1,,3,sweep\n"
                "512,ca,33,r1,0.5,4,sweep\n"
                "128,ca,34,r1,,5,map\n"
                "256,ca,35,r1,,6,sweep\n");
    assert_int_equal(curves.count, 4);
    assert_int_equal(curves.setup_count, 3);
    const size_t setups[] = {0, 1, 0, 2};
    for (size_t i = 0; i < COUNT_OF(setups); i++) {
        assert_int_equal(curves.curve[i].setup, setups[i]);
        assert_int_equal(curves.curve[i].setup_row, i);
    }
    const struct curve *first = &curves.curve[0].curve;
    assert_int_equal(first->count, 2);
    assert_true(first->points[0].ws_bytes == 256 && first->points[0].row == 5);
}

static void keeps_windows_apart_though_short_chains_cut_them(void **state)
{
    (void)state;
    read_curves("ws_bytes,latency_ns,window_bytes\n"
                "1,10,1\n2,10,2\n4,10,2\n8,10,2\n16,10,2\n"
                "1,20,1\n2,20,2\n4,20,4\n8,20,8\n16,20,8\n"
                "1,30,\n16,30,\n");
    assert_int_equal(curves.setup_count, 3);
    const char *const windows[] = {"2 B", "8 B", ""};
    for (size_t i = 0; i < COUNT_OF(windows); i++) {
        const struct read_curve *read = &curves.curve[i];
        assert_string_equal(curves_setting(&rows, read->setup_row, "window_bytes").text,
                            windows[i]);
        for (size_t at = 0; at < read->curve.count; at++)
            assert_true(read->curve.points[at].latency_ns == 10 * (double)(i + 1));
    }
    read_curves("ws_bytes,latency_ns,window_bytes\n8,1,2\n1,1,1\n4,1,2\n2,1,2\n");
    assert_int_equal(curves.count, 1);
}

static void finds_each_of_many_interleaved_runs_again(void **state)
{
    (void)state;
    enum { RUNS = 500, SIZES = 3 };
    read_curves("ws_bytes,latency_ns,kind\n1,1,map\n");
    assert_int_equal(curves.count, 0);
    for (int i = 0; i < RUNS * SIZES && table_add_row(&rows); i++) {
        table_put_bytes(&rows, "ws_bytes", 1 + i);
        table_put_real(&rows, "latency_ns", 1, 0);
        table_put_real(&rows, "seed", i % RUNS, 0);
    }
    curves_free(&curves);
    assert_true(curves_from_rows(&rows, &curves));
    assert_int_equal(curves.count, RUNS);
    for (size_t i = 0; i < RUNS; i++)
        assert_int_equal(curves.curve[i].curve.count, SIZES);
}

static void leaves_out_disturbed_and_incomplete_rows(void **state)
{
    (void)state;
    read_curves("ws_bytes,latency_cycles,latency_ns,status\n"
                "1,30,15,ok\n2,31,15,noisy\n3,32,16,drifted\n4,900,450,disturbed\n5,,,disturbed\n"
                "6,,17,ok\n");
    assert_int_equal(curves.curve[0].curve.count, 3);
    assert_int_equal(curves.curve[0].noisy_rows, 2);
    assert_int_equal(curves.curve[0].disturbed_rows, 2);
    assert_int_equal(curves.curve[0].incomplete_rows, 1);
}

static void shows_capacity_only_for_a_random_chain_with_a_node_per_line(void **state)
{
    (void)state;
    read_curves("ws_bytes,latency_ns,stride_bytes,line_bytes,pattern,evict_bytes\n"
                "1,1,,,,\n1,1,128,128,random,0\n1,1,64,,random,0\n"
                "1,1,8,128,random,0\n1,1,256,128,random,0\n1,1,128,128,sequential,0\n"
                "1,1,128,128,random,4096\n");
    assert_int_equal(curves.count, 7);
    for (size_t i = 0; i < curves.count; i++)
        assert_int_equal(curves.curve[i].curve.shows_capacity, i < 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(keeps_runs_settings_and_modes_apart),
        SCRATCH_TEST(keeps_windows_apart_though_short_chains_cut_them),
        SCRATCH_TEST(finds_each_of_many_interleaved_runs_again),
        SCRATCH_TEST(leaves_out_disturbed_and_incomplete_rows),
        SCRATCH_TEST(shows_capacity_only_for_a_random_chain_with_a_node_per_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
