#include "results/csv_read.h"

#include "base/error.h"
#include "base/text.h"
#include "scratch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HEAD "ws_bytes,latency_ns\n"

static struct table rows;

static bool read_bytes(const char *bytes, size_t size)
{
    error_clear();
    table_free(&rows);
    FILE *stream = fmemopen((void *)bytes, size, "r");
    assert_non_null(stream);
    bool is_read = csv_read_stream(stream, "in.csv", NULL, &rows);
    fclose(stream);
    return is_read;
}

static void read_text(const char *text)
{
    if (!read_bytes(text, strlen(text)))
        fail_msg("%s\nin:\n%s", error_text(), text);
}

static void assert_fault(const char *words)
{
    if (error_status() != STATUS_FAILED || !strstr(error_text(), words))
        fail_msg("\"%s\" lacks \"%s\"", error_text(), words);
    assert_int_equal(rows.row_count, 0);
}

static void reads_the_same_rows_however_they_were_saved(void **state)
{
    (void)state;
    static const char *const files[] = {
        "ws_bytes,mode,latency_ns\n1024,ca,16.25\n1050000,cg,1234.5\n",
        "ws_bytes,mode,latency_ns\n1024,ca,16.25\n1050000,cg,1234.50",
        "\xef\xbb\xbfws_bytes,mode,latency_ns\r\n1024,ca,16.25\r\n1050000,cg,1234.5\r\n",
        "ws_bytes,mode,latency_ns\r1024,ca,16.25\r1050000,cg,1234.5\r",
        "sep=;\nws_bytes;mode;latency_ns\n1024;ca;16,25\n1,05E+06;cg;1234,5\n;;\n",
        "ws_bytes;mode;latency_ns\n1.024;ca;16,250\n1.050.000;cg;1.234,5\n",
        "ws_bytes;mode;latency_ns\n1\xc2\xa0"
        "024;ca;16,25\n1'050'000;cg;1\xe2\x80\xaf"
        "234,5\n",
        "ws_bytes,mode,latency_ns\n\"1,024\",ca,16.250\n\"1,050,000\",cg,\"1,234.5\"\n",
        "ws_bytes,mode,latency_ns\n1024,ca,\"16,25\"\n1050000,cg,\"1234,5\"\n",
        "ws_bytes\tmode\tlatency_ns\t\n1024.0\tca\t1.625e1\t\n1.05E+06\tcg\t+1234.5\t\n",
        " WS Bytes , MODE ,\"Latency (ns)\"\n 1024 , CA , \"16.25\" \n\n  \n1050000,Cg,1234.5\n",
        "WsBytes|Mode|LatencyNs\n1024|ca|16.25\n1050000|cg|1234.5\n",
        ",latency_ns,note,mode,ws_bytes\n0,16.25,\"a,\n\"\"b\",ca,1024\n1,1234.5,5\" "
        "disk,cg,1050000\n",
        "ws_bytes,mode,latency_ns,note\n1024,ca,16.25,odd\n1050000,cg,1234.5\n",
        "\"Runs\n# of 2026, 12, 1\n\nws_bytes,mode,latency_ns\n1024,ca,16.25\n# "
        "a,\"b\n1050000,cg,1234.5\n",
        "# ws_bytes,mode,latency_ns\n1024,ca,16.25\n1050000,cg,1234.5\n",
        "# ws_bytes,mode,latency_ns\n1024,ca,16.25\n# "
        "latency_ns,mode,ws_bytes\n1234.5,cg,1050000\n",
        "kind,sweep\nby,me\nws_bytes,mode,latency_ns\n1024,ca,16.25\n#7,ca,1\n# "
        "ws_bytes,latency_ns\n1050000,cg,1234.5\n",
        "```\nws_bytes,mode,latency_ns\n1024,ca,16.25\n1050000,cg,1234.5\n```",
        "ws_bytes,mode,latency_ns\n1024,ca,16.25\nSecond "
        "run\n\xef\xbb\xbfmode;latency_ns;ws_bytes\ncg;1234,5;1050000\n",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        read_text(files[i]);
        assert_int_equal(rows.row_count, 2);
        assert_true(table_number(&rows, 0, "ws_bytes") == 1024);
        assert_true(table_number(&rows, 1, "ws_bytes") == 1050000);
        assert_true(table_number(&rows, 0, "latency_ns") == 16.25);
        assert_true(table_number(&rows, 1, "latency_ns") == 1234.5);
        assert_string_equal(table_text(&rows, 0, "mode"), "ca");
        assert_string_equal(table_text(&rows, 1, "mode"), "cg");
        assert_string_equal(table_text(&rows, 1, "kind"), "sweep");
    }
}

static void names_the_line_and_the_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "in.csv, line 1: the file is empty"},
        {"title\n" HEAD, "line 2: a header with no rows"},
        {"a,b\n1,2\n", "found no header"},
        {"ws_bytes,mode\n1,ca\n", "line 1: the header has no latency_cycles or latency_ns"},
        {"n,latency_ns\n1,2\n", "line 1: the header has no ws_bytes"},
        {"ws_bytes,latency_ns,Latency NS\n1,2,3\n", "two columns are named latency_ns"},
        {"1,2\n" HEAD "3,4\n", "line 1: a row stands above the header on line 2"},
        {"{\n  \"schema\": 1,\n", "line 1: this is JSON"},
        {"\n[{\"ws_bytes\":1,\"latency_ns\":2}]", "line 2: this is JSON"},
        {"\xff\xfew", "UTF-16"},
        {HEAD "1,2\n3", "line 3: the row is truncated"},
        {HEAD "1,2\n3\n4,5\n", "line 3: the row is truncated"},
        {HEAD "1,283.50\n2,283.25\n3,28", "line 4: the last row looks truncated"},
        {HEAD "1,283\n2,", "line 3: the last row looks truncated"},
        {"ws_bytes,latency_ns,device\n1,2,Synthetic\n2,2,Synth", "line 3: the last row looks"},
        {HEAD "1,\"2\n3,4\n", "line 2: a quote is never closed"},
        {HEAD "64,2" HEAD "3,4\n", "line 2: 3 fields under a header of 2"},
        {HEAD "1024,16,25\n", "line 2: 3 fields under a header of 2"},
        {"ws_bytes,latency_ns,note\r\n1,2,\"a\r\nb\"\r\n1,x,\r\n", "line 4: latency_ns is \"x\""},
        {HEAD "4Q,2\n", "line 2: ws_bytes is \"4Q\", not a number"},
        {HEAD "1,inf\n", "not a number"},
        {HEAD "1,0x10\n", "not a number"},
        {HEAD "1,1e\n", "not a number"},
        {HEAD "1,1.2.3\n", "not a number"},
        {HEAD "1,1e30\n", "too large"},
        {HEAD "1,-2\n", "line 2: latency_ns is -2, which is negative"},
        {HEAD "1.5,2\n", "line 2: ws_bytes is 1.5, which is not a whole number"},
        {HEAD "1.125,2\n", "line 2: ws_bytes is 1.125, which is not a whole number"},
        {HEAD "0,2\n", "line 2: ws_bytes is empty or not above 0"},
        {HEAD "1,NaN\n", "line 2: the latency is empty"},
        {"ws_bytes;latency_ns\n64;999\n128;1,234\n", "line 3: latency_ns is ambiguous"},
        {"ws_bytes;latency_ns\n64;1,5\n96;1.5\n128;1.234\n", "1.234 or 1234"},
        {"ws_bytes,latency_ns,status\n1,2,disturbd\n", "line 2: status is \"disturbd\""},
        {"ws_bytes,latency_ns,schema\n1,2,2\n", "line 2: schema 2 is newer"},
        {"kind,knee,schema\nload,0,1\nload,1,1\n,1,2\n",
         "line 4: the row has a schema but no kind"},
        {"kind,ws_bytes,latency_ns,schema\nsweep,2,1,1\nsweep,4,3,1\n,3,2,1\n",
         "line 4: the row has a schema"},
        {"kind,knee,status\nload,0,disturbed.\n", "line 2: status is \"disturbed.\""},
        {HEAD "1,2\n#DIV/0!,3\n", "line 3: ws_bytes is \"#DIV/0!\""},
        {HEAD "1,-2 ns\n", "negative"},
        {HEAD "1,ns\n", "not a number"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(read_bytes(cases[i][0], strlen(cases[i][0])));
        assert_fault(cases[i][1]);
    }
    assert_false(read_bytes("PK\3\4\24\0\0", 7));
    assert_fault("line 1: binary data");
}

static void types_columns_by_their_names(void **state)
{
    (void)state;
    read_text("kind,x_bytes,kept_share,neighbour_cost_pct,sm,driver,run_id,extra,latency_ns\n"
              "persist,64,0.125,-1.5,3,13.0,0012,7,NA\n");
    assert_int_equal(rows.columns[table_find(&rows, "x_bytes")].type, COLUMN_BYTES);
    assert_int_equal(rows.columns[table_find(&rows, "kept_share")].decimals, 3);
    assert_true(table_number(&rows, 0, "kept_share") == 0.125);
    assert_true(table_number(&rows, 0, "neighbour_cost_pct") == -1.5);
    assert_true(table_number(&rows, 0, "sm") == 3);
    assert_true(isnan(table_number(&rows, 0, "latency_ns")));
    assert_string_equal(table_text(&rows, 0, "driver"), "13.0");
    assert_string_equal(table_text(&rows, 0, "run_id"), "0012");
    assert_string_equal(table_text(&rows, 0, "extra"), "7");
}

static void reads_signs_with_units(void **state)
{
    (void)state;
    read_text("kind;step_change_pct\ntune;-35,5%\ntune;+35,5 %\ntune;\u221235,5\ntune;-3,55E1%\n");
    for (size_t row = 0; row < 4; row++)
        assert_true(table_number(&rows, row, "step_change_pct") == (row == 1 ? 35.5 : -35.5));
}

static void derived_numbers_are_numbers_however_they_were_saved(void **state)
{
    (void)state;
    read_text("kind;sm;pid;reference\ntune;0;1260,0;32,5\ntune;0;1 260;32,50\ntune;0;1.260;32,5\n");
    for (size_t row = 0; row < 3; row++) {
        assert_true(table_number(&rows, row, "pid") == 1260);
        assert_true(table_number(&rows, row, "reference") == 32.5);
    }
    assert_int_equal(rows.columns[table_find(&rows, "pid")].decimals, 0);
}

static void restores_a_size_that_a_spreadsheet_rounded(void **state)
{
    (void)state;
    read_text("ws_bytes,latency_ns,nodes,stride_bytes\n1.05E+06,2,8192,128\n2.00E+06,2,8192,128\n");
    assert_true(table_number(&rows, 0, "ws_bytes") == 1048576);
    assert_true(table_number(&rows, 1, "ws_bytes") == 2000000);
}

static void reads_numbers_exactly_as_strtod_does(void **state)
{
    (void)state;
    unsigned short seed[3] = {1, 2, 3};
    for (int i = 0; i < 2000; i++) {
        char text[128];
        double value = exp(30 * erand48(seed));
        snprintf(text, sizeof text, i % 2 ? HEAD "1,%.*f\n" : HEAD "1,%.*e\n", i % 19, value);
        read_text(text);
        assert_true(table_number(&rows, 0, "latency_ns") == strtod(strrchr(text, ',') + 1, NULL));
    }
}

/* Random rows, most of whose fields are those of the row above, with `between` after each. */
static void read_rows_that_repeat(unsigned short trial, const char *between)
{
    static const char *const choices[][4] = {{"1050000", "1,05E+06", "4096", "4K"},
                                             {"ca", "CG", " ca ", "\"c;g\""},
                                             {"8192", "8200", "", "16"},
                                             {"1.234", "16,25", "1,234", "1.234,5"},
                                             {"128", " 128", "\"128\"", "64"},
                                             {"a", "\"a;b\"", "", "b\""},
                                             {"node1", "node1;", "None", "node10"}};
    unsigned short seed[3] = {trial, 2, 3};
    long chosen[COUNT_OF(choices)] = {0};
    char text[4096] = "ws_bytes;mode;nodes;latency_ns;stride_bytes;note;host\n1;ca;1;1,5;1;a;b\n";
    for (int row = 0; row < 20; row++) {
        for (size_t i = 0; i < COUNT_OF(choices); i++) {
            chosen[i] = erand48(seed) < 0.2 ? nrand48(seed) % 4 : chosen[i];
            TEXT_APPEND(text, "%s%s", i ? ";" : "", choices[i][chosen[i]]);
        }
        TEXT_APPEND(text, "%s", between);
    }
    read_text(text);
    assert_int_equal(rows.row_count, 21);
}

/* A comment makes the reader forget the row above. */
static void a_row_reads_the_same_whatever_stands_above_it(void **state)
{
    (void)state;
    for (unsigned short trial = 0; trial < 500; trial++) {
        read_rows_that_repeat(trial, "\n#\n");
        struct table apart = rows;
        rows = (struct table){0};
        read_rows_that_repeat(trial, "\n");
        for (int column = 0; column < (int)apart.column_count; column++)
            for (size_t row = 0; row < apart.row_count; row++) {
                double number = table_number_at(&rows, row, column);
                double expected = table_number_at(&apart, row, column);
                assert_true(number == expected || (isnan(number) && isnan(expected)));
                assert_string_equal(table_text_at(&rows, row, column),
                                    table_text_at(&apart, row, column));
            }
        table_free(&apart);
    }
    static const char shifted[] = "ws_bytes,latency_ns,hops,host\n10,2,3,a\n1,1,2,3,a\n";
    assert_false(read_bytes(shifted, strlen(shifted)));
    assert_fault("line 3: 5 fields under a header of 4");
}

/* Reads `head`, then `count` times `piece`. */
static bool read_repeated(const char *head, const char *piece, size_t count)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    fputs(head, stream);
    for (size_t i = 0; i < count; i++)
        fprintf(stream, piece, i + 1);
    fclose(stream);
    bool is_read = read_bytes(text, size);
    free(text);
    return is_read;
}

static void loses_no_row_at_the_ends_of_its_buffer(void **state)
{
    (void)state;
    assert_true(read_repeated("ws_bytes,latency_ns,note\r\n", "%zu,2.5,\"a\r\nb\"\r\n", 100000));
    assert_int_equal(rows.row_count, 100000);
    for (size_t row = 0; row < rows.row_count; row++)
        assert_true(table_number(&rows, row, "ws_bytes") == (double)row + 1);
}

/* More of them than wait for the end of the table. */
static void settles_many_ambiguous_numbers(void **state)
{
    (void)state;
    assert_true(read_repeated("ws_bytes\tlatency_ns\n", "%zu\t1.125\n", 1100000));
    for (size_t row = 0; row < rows.row_count; row++)
        assert_true(table_number_at(&rows, row, 1) == 1.125);
}

static void refuses_what_exceeds_its_limits(void **state)
{
    (void)state;
    assert_true(read_repeated("ws_bytes,latency_ns,note\n1,2,", "x", CSV_MAX_LINE_BYTES - 4));
    assert_false(read_repeated("ws_bytes,latency_ns,note\n1,2,", "x", CSV_MAX_LINE_BYTES - 3));
    assert_fault("line 2: the line exceeds the limit of 64 KiB");
    assert_false(read_repeated("ws_bytes", ",c%zu", CSV_MAX_COLUMNS));
    assert_fault("limit of 256 columns");
    assert_false(read_repeated("", "text\n", 2 * CSV_MAX_TITLE_LINES));
    assert_fault("found no header");
    assert_false(read_repeated(HEAD, "#%60000zu\n", 300));
    assert_fault("line 281: the titles, comments and headers");

    error_clear();
    scratch_write("huge.csv", HEAD);
    assert_int_equal(truncate("huge.csv", CSV_MAX_FILE_BYTES + 1L), 0);
    assert_false(csv_read_file("huge.csv", &rows));
    assert_fault("limit of 1 GiB");
}

struct endless {
    const char *next, *piece;
    size_t bytes;
};

static ssize_t read_endless(void *cookie, char *bytes, size_t size)
{
    struct endless *input = cookie;
    for (size_t i = 0; i < size; i++) {
        input->next = *input->next ? input->next : input->piece;
        bytes[i] = *input->next++;
    }
    input->bytes += size;
    return (ssize_t)size;
}

static void refuses_an_endless_input_early(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"", "# comment\n", "found no header"},
        {"", "\n", "found no header"},
        {"", "x", "64 KiB"},
        {HEAD "1,2\n", "# comment\n", "titles, comments and headers"},
        {"", HEAD "1,2\n", "titles, comments and headers"},
        {HEAD "1,2\n", "\n", "5000000 lines"},
        {HEAD "1,\"", "\n", "never closed"},
        {HEAD, "1,2\n", "5000000 lines"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct endless input = {cases[i][0], cases[i][1], 0};
        FILE *stream = fopencookie(&input, "r", (cookie_io_functions_t){.read = read_endless});
        assert_non_null(stream);
        error_clear();
        table_free(&rows);
        assert_false(csv_read_stream(stream, "in.csv", NULL, &rows));
        fclose(stream);
        assert_fault(cases[i][2]);
        assert_in_range(input.bytes, 1, 32 << 20);
    }
}

static void appends_files_and_keeps_earlier_rows_on_failure(void **state)
{
    (void)state;
    read_text(HEAD "1,2\n");
    scratch_write("good.csv", "latency_cycles,ws_bytes,status\n,3,disturbed\n");
    scratch_write("bad.csv", HEAD "4,5\n6\n");
    assert_true(csv_read_file("good.csv", &rows));
    assert_false(csv_read_file("bad.csv", &rows));
    assert_int_equal(rows.row_count, 2);
    assert_true(table_number(&rows, 1, "ws_bytes") == 3);
    assert_true(isnan(table_number(&rows, 1, "latency_ns")));
    assert_string_equal(table_text(&rows, 0, "status"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(reads_the_same_rows_however_they_were_saved),
        SCRATCH_TEST(names_the_line_and_the_cause),
        SCRATCH_TEST(types_columns_by_their_names),
        SCRATCH_TEST(reads_signs_with_units),
        SCRATCH_TEST(derived_numbers_are_numbers_however_they_were_saved),
        SCRATCH_TEST(restores_a_size_that_a_spreadsheet_rounded),
        SCRATCH_TEST(reads_numbers_exactly_as_strtod_does),
        SCRATCH_TEST(a_row_reads_the_same_whatever_stands_above_it),
        SCRATCH_TEST(loses_no_row_at_the_ends_of_its_buffer),
        SCRATCH_TEST(settles_many_ambiguous_numbers),
        SCRATCH_TEST(refuses_what_exceeds_its_limits),
        SCRATCH_TEST(refuses_an_endless_input_early),
        SCRATCH_TEST(appends_files_and_keeps_earlier_rows_on_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
