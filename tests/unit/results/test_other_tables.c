/* Tables as other chasers, R and pandas write them. */
#include "results/csv_read.h"

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "results/curves.h"
#include "scratch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct table rows;

static bool try_text(const char *text, const char *columns)
{
    error_clear();
    table_free(&rows);
    FILE *stream = fmemopen((void *)text, strlen(text), "r");
    assert_non_null(stream);
    bool is_read = csv_read_stream(stream, "in", columns, &rows);
    fclose(stream);
    return is_read;
}

static void assert_row(const char *text, size_t row, double ws_bytes, double latency_ns)
{
    if (row >= rows.row_count || table_number(&rows, row, "ws_bytes") != ws_bytes ||
        table_number(&rows, row, "latency_ns") != latency_ns)
        fail_msg("row %zu is not %.0f, %g (%s) in:\n%s", row, ws_bytes, latency_ns, error_text(),
                 text);
}

static void reads_each_layout_as_the_same_rows(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"ws_bytes latency_ns\n   4096   1.125\n2097152  80.500\n"},
        {"# by me\n# ws_bytes\tlatency_ns\n4096\t1.125\n2097152\t80.500\n"},
        {"A run\n# Size (KiB)  Latency (ns)\n# of 3\n-----  ---\n4 1.125\n\n2048 \t 80.5\nDone in "
         "3 s\n"},
        {"size latency_ns\n4 KiB 1.125 ns\n2 MiB 80.5 ns\n"},
        {"ws_bytes,latency_ns\n-,-\n4k,1.125\n2 MB,80.5\n"},
        {"ws_kib,latency_ns,ci95_pct\n(KiB),ns,%\n4,1.125,1%\n2048,80.5,0.5 %\n"},
        {"size_kb,size_bytes,ns\n4,4096,1.125\n2048,2097152,80.5\n"},
        {"size_kb,ns_per_access\n4,1.125\n2048,80.5\n"},
        {"size_kb,Latency (ns/load)\n4,1.125\n2048,80.5\n"},
        {"Size, KiB;Latency, ns\n4;1,125\n2048;80,5\n"},
        {"size_kb,ns,group,rounds\n4,1.125,small,-\n2048,80.5,large,1.5\n"},
        {"WorkingSetMiB;Latency NS\n0,00390625;1,125\n2;80,5\n"},
        {"| size | latency_ns |\n|---|--:|\n| 4K | 1.125 |\n| 2M | 80.5 |\n"},
        {"ws_bytes against latency_ns\n3 runs of "
         "2026\nws_bytes,latency_ns\n4096,1.125\n2097152,80.5\n"},
        {"ws_bytes,latency_ns\n4096,1.125\nlatency_ns ws_kib\n80.5 2048\n"},
        {"\"device\" \"ws_bytes\" \"latency_ns\"\n\"7\" \"A GPU\" 4096 1.125\n\"3\" NA 2097152 "
         "80.5\n"},
        {"\"ws_bytes\",\"latency_ns\"\n\"1\",4096,1.125\n\"2\",2097152,80.5\n"},
        {"ws_bytes\tlatency_ns\n1\t4096\t1.125\n2\t2097152\t80.5\n"},
        {"Region,Latency (ns)\n4,1.125\n\n2048,80.5\n", "ws_kib=Region"},
        {"Region,Latency (ns)\n4,1.125\n2048,80.5\n", "ws_kib,latency_ns"},
        {"\"stride=128\n0.00390625 1.125\n2.00000 80.500\n\n", "ws_mib=1,latency_ns=2"},
        {"On cpu 0:\n size:  1x32 1xPTR\n   4k: 9.000 1.125\n2048k: 90.00 80.50\n",
         "ws=size,latency_ns=1xptr"},
        {"block size : one / two\n4096 : 1.125 ns / 2 ns\n2097152 : 80.5 ns / 3 ns\n",
         "ws_bytes=1,latency_ns=3"},
        {"1410;1,125;4\n1410;80,5;2048\n", "-,latency_ns,ws_kib"},
        {"4 1,125\n2048 80,5\n", "ws_kib,latency_ns"},
        {"ws_bytes,latency_cycles,best\n4096,9,1.125\n2097152,9,80.5\n", "latency_ns=best"},
        {"ws_bytes,kind,schema,latency_ns\n4096,sweep,1,1.125\nTitle\n2097152,sweep,1,80.5\n",
         "ws_kib=1,latency_ns=3"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        try_text(cases[i][0], cases[i][1]);
        assert_row(cases[i][0], 0, 4096, 1.125);
        assert_row(cases[i][0], 1, 2 * MIB, 80.5);
        assert_int_equal(rows.row_count, 2);
        assert_true(isnan(table_number(&rows, 0, "latency_cycles")));
    }
}

static void guesses_nothing(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"4 1.5\n8 1.5\n", NULL, "--columns ws_kib=1,latency_ns=2"},
        {"size,latency\n4K,1.5\n", NULL, "--columns"},
        {"Region,Latency (ns)\n4,1.5\n", NULL, "line 2: the size 4 has no unit"},
        {"size_kb,region_kb,latency_ns\n4,8,1.5\n", NULL,
         "both size_kb and region_kb may be the size"},
        {"ws_bytes,lat_ns,ns\n4,8,1.5\n", NULL, "both lat_ns and ns may be the latency"},
        {"A run\nsize_kb,time\n4,1\n8,1\nDone\n", NULL, "line 2: found no header"},
        {"size_kb time\n4 1\n8 1\n", NULL, "only \"size_kb time\""},
        {"size_kb,ns_per_byte\n4,1\n", NULL, "only \"size_kb,ns_per_byte\""},
        {"size_kb,ns\n4,1\n8,1\n16,5\n32,5.5\n60,12.5\n", NULL, "line 6: the row holds the totals"},
        {"ws_bytes,latency_ns\n4096,3 cycles\n", NULL, "\"3 cycles\", not a number"},
        {"ws_bytes,latency_ns\nKiB,-\n4,3\n", NULL, "line 2: ws_bytes is \"KiB\""},
        {"ws_bytes,latency_ns\n4096,0.0\n8192,3\n", NULL, "latencies must be absolute"},
        {"ws_bytes latency_ns\n4096 1.x\n8192 2\n", NULL, "line 2: the row does not fit"},
        {"mode ws_bytes latency_ns\nca 4096 1.x\nca 8192 2\n", NULL,
         "line 2: the row does not fit"},
        {"mode ws_bytes latency_ns\nca 4096 1\nca 8192\n", NULL, "line 3: the row is truncated"},
        {"ws_bytes latency_ns\n4096 1.5\n8192\n", NULL, "line 3: the row is truncated"},
        {"ws_kib latency_ns\n1 2 7\n2 2 7\n", NULL, "line 2: the row does not fit"},
        {"\"ws_bytes\",\"latency_ns\"\n\"4096\",\"16\",\"25\"\n", NULL,
         "3 fields under a header of 2"},
        {"ws_bytes,latency_ns\n1,64,2\n7,128,2\n", NULL, "line 3: 3 fields under a header of 2"},
        {"ws_bytes\tlatency_ns\n4096\t999\n8192\t1.234\n", NULL, "ambiguous"},
        {"4 1.x\n8 2\n", "ws_kib,latency_ns", "line 1: this is no row with a size in column 1"},
        {"ca,4,1.x\nca,8,2\n", "-,ws_kib,latency_ns", "line 1: this is no row"},
        {"4 1\n8 2.x\n", "ws_kib,latency_ns", "line 2: latency_ns is \"2.x\""},
        {"4 KiB 1.5 7\n", "ws=1,latency_ns=2", "line 1: this is no row"},
        {"a,b\n4,1\n", "ws_kib=a,latency_ns=c", "latency_ns under the one title \"c\""},
        {"a,b,b\n4,1,2\n", "ws_kib=a,latency_ns=b", "found no row"},
        {"4 1\n", "ws_kib=1", "--columns has no latency_cycles or latency_ns"},
        {"ws_bytes,latency_ns\n4,1\n", "ws_kib,latency_ns", "\"ws_bytes\" another meaning or unit"},
        {"n,cycles\n4,1\n", "ws_kib,latency_ns", "\"cycles\" another meaning or unit"},
        {"4 1\n", "ws_kib=0", "no number from 1"},
        {"4 1\n", "ws_kib=1,ws_mib=2", "repeats"},
        {"4 1\n", "ws_kib=1,latency_ns=1", "repeats"},
        {"4 1\n", "-,-", "names no column"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (try_text(cases[i][0], cases[i][1]) || !strstr(error_text(), cases[i][2]))
            fail_msg("\"%s\" lacks \"%s\", for:\n%s", error_text(), cases[i][2], cases[i][0]);
}

static void keeps_one_table_per_stride_apart(void **state)
{
    (void)state;
    assert_true(try_text("\"stride=64\n1 2\n2 2\nA warning\n4 3\n\n\"stride=128\n1 5\n2 5\n",
                         "ws_mib,latency_ns"));
    assert_int_equal(table_count(&rows, 0, "run_id", "table-1"), 3);
    assert_int_equal(table_count(&rows, 3, "run_id", "table-2"), 2);
}

static void a_label_of_single_points_parts_no_curves(void **state)
{
    (void)state;
    static const char *const labels[] = {"file", "run_id", "seed"};
    static const struct {
        const char *rows;
        size_t curves;
    } cases[] = {
        {"1,4,1\n2,8,1\n3,16,5\n", 1},
        {"1,4,1\n2,8,1\n1,4,2\n2,8,2\n", 1}, /* with repeats */
        {"1,4,1\n2,4,2\n1,8,1\n2,8,2\n", 2}, /* two curves, by turns */
        {"1,4,1\n2,4,2\n", 2},
    };
    for (const char *const *label = labels; label < labels + COUNT_OF(labels); label++)
        for (size_t i = 0; i < COUNT_OF(cases); i++) {
            assert_true(try_text(phrase_of("%s,size_kb,ns\n%s", *label, cases[i].rows).text, NULL));
            struct curves curves;
            assert_true(curves_from_rows(&rows, &curves));
            assert_int_equal(curves.count, cases[i].curves);
            curves_free(&curves);
        }
    assert_true(try_text("kind,run_id,ws_bytes,latency_ns\nsweep,a,4,1\nsweep,b,8,1\n", NULL));
    assert_string_equal(table_text(&rows, 1, "run_id"), "b");
}

static void reads_every_word_for_an_empty_cell(void **state)
{
    (void)state;
    static const char *const words[] = {"NA", "None", "<NA>", "-", "nan", "NULL"};
    for (const char *const *word = words; word < words + COUNT_OF(words); word++) {
        assert_true(try_text(phrase_of("ws_bytes,latency_ns,evict_bytes,attach,status,uuid\n"
                                       "64,2,%s,%s,%s,%s\n",
                                       *word, *word, *word, *word)
                                 .text,
                             NULL));
        assert_true(isnan(table_number(&rows, 0, "evict_bytes")));
        assert_string_equal(table_text(&rows, 0, "attach"), "");
        assert_string_equal(table_text(&rows, 0, "uuid"), "");
    }
    assert_true(try_text("kind,strategy,step_us\npersist,none,1\npersist,None,1\n", NULL));
    assert_int_equal(table_count(&rows, 0, "strategy", "none"), 2);
}

static unsigned short seed[3] = {5, 6, 7};

static size_t pick(size_t count)
{
    return (size_t)nrand48(seed) % count;
}

static void reads_random_curves_in_random_layouts(void **state)
{
    (void)state;
    static const char *const separators[] = {",", ";", "\t", " | ", " ", "      "};
    static const struct {
        const char *title, *name, *suffix;
        double bytes;
    } sizes[] = {{"ws_bytes", "ws_bytes", "", 1},
                 {"Size (KB)", "ws_kib", "", KIB},
                 {"ws_mib", "ws_mib", "", MIB},
                 {"size", "ws", "k", KIB},
                 {"ws_bytes", "ws_bytes", "MiB", MIB}};
    for (int round = 0; round < 2000; round++) {
        const char *between = separators[pick(COUNT_OF(separators))];
        const char *ending = pick(2) ? "\n" : "\r\n";
        size_t unit = pick(COUNT_OF(sizes)), header = pick(3), count = 2 + pick(20);
        char text[4096] = "";
        if (pick(2))
            TEXT_APPEND(text, "Latency of core 0%s%s", ending, ending);
        if (header > 0)
            TEXT_APPEND(text, "%s%s%s%s", header == 1 ? sizes[unit].title : "N", between,
                        header == 1 ? "Latency (ns)" : "Time", ending);
        double bytes[32], ns[32];
        for (size_t i = 0; i < count; i++) {
            bytes[i] = (double)(KIB * (1 + pick(1000)) << i);
            ns[i] = (double)(1 + pick(40000)) / 100;
            TEXT_APPEND(text, "%.15g%s%s%.2f%s", bytes[i] / sizes[unit].bytes, sizes[unit].suffix,
                        between, ns[i], ending);
        }
        struct phrase columns = phrase_of(
            header == 2 && pick(2) ? "latency_ns=time,%s=n" : "%s,latency_ns", sizes[unit].name);
        assert_int_equal(try_text(text, NULL), header == 1);
        if (header != 1)
            try_text(text, columns.text);
        for (size_t i = 0; i < count; i++)
            assert_row(text, i, bytes[i], ns[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_each_layout_as_the_same_rows),
        cmocka_unit_test(guesses_nothing),
        cmocka_unit_test(keeps_one_table_per_stride_apart),
        cmocka_unit_test(a_label_of_single_points_parts_no_curves),
        cmocka_unit_test(reads_every_word_for_an_empty_cell),
        cmocka_unit_test(reads_random_curves_in_random_layouts),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    table_free(&rows);
    return failed;
}
