/* The steps of a report, around commands that are stand-ins. gnuplot is kept out of reach, and the
 * page is made from the text directly; the end-to-end tests draw. */
#include "commands/report/report.h"

#include "app/signals.h"
#include "commands/report/html.h"
#include "device/memory_kinds.h"
#include "model_device.h"
#include "scratch.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int sweep_status, map_status;
static char summary[4096];

static bool run_sweep(const struct device_run *run)
{
    struct result *result = run->result;
    const char *name = memory_infos[run->settings->sweeps->memory.kind].name;
    if (sweep_status || strcmp(name, "cluster") == 0)
        return failure(STATUS_DEVICE, "no %s memory", name);
    for (int power = 10; power < 20; power++) {
        table_add_row(&result->rows);
        table_put_bytes(&result->rows, "ws_bytes", 1 << power);
        table_put_real(&result->rows, "latency_cycles", strcmp(name, "shared") ? 300 : 23, 1);
        table_put_text(&result->rows, "memory", name);
        table_put_real(&result->rows, "seed", (double)run->context->seed, 0);
        table_put_text(&result->rows, "device", "Synthetic <GPU>");
        if (!result_end_row(result))
            return false;
    }
    result_verbatim(result, "a curve in characters");
    return true;
}

static bool run_map(const struct device_run *run)
{
    struct result *result = run->result;
    if (map_status == STATUS_SIGNAL + SIGINT)
        raise(SIGINT);
    else if (map_status)
        return failure(map_status, "no map here");
    table_add_row(&result->rows);
    table_put_real(&result->rows, "sm", 0, 0);
    table_put_real(&result->rows, "latency_cycles", 300, 1);
    result_heading(result, "a \"b\"");
    result_say(result, "one, two\t<script>&");
    result_verbatim(result, "x < y\n\n  z");
    result_warn(result, "take care");
    result_add(result, PART_WARNING, KIND_DOUBTFUL_ROWS, NULL, "adrift");
    struct table *found = result_finding(result, "found", "name,size_bytes");
    table_add_row(found);
    table_put_text(found, "name", "<td>, 'q'");
    table_put_bytes(found, "size_bytes", 4096);
    table_put_text(found, "hidden", "only in JSON");
    return result_end_row(result);
}

static struct device *open_model(int index)
{
    (void)index;
    return &model_device_open(model_spec(64 * KIB))->device;
}

static const struct command sweep = {.name = "sweep", .measure = run_sweep};
static const struct command map = {.name = "map", .measure = run_map};
static const enum memory_kind memories[] = {MEMORY_SHARED, MEMORY_CLUSTER, MEMORY_HOST};
static const struct experiment *const plans[] = {
    &(const struct experiment){"sweep", "Sweep", .command = &sweep, .has_curves = true},
    &(const struct experiment){"memories", "Memories", .command = &sweep, .memories = memories,
                               .memory_count = COUNT_OF(memories), .has_curves = true,
                               .view = VIEW_LEVELS},
    &(const struct experiment){"map", "Map", .command = &map}};
static const struct report layout = {plans, .experiment_count = COUNT_OF(plans)};

static bool record(const char *folder, int sweep_fails, int map_fails)
{
    sweep_status = sweep_fails;
    map_status = map_fails;
    error_clear();
    struct result result;
    result_init(&result, "report");
    struct backend model = cpu_backend;
    model.kind = DEVICE_GPU;
    model.abilities = GPU_ABILITIES;
    model.open = open_model;
    const struct report report = {
        plans, COUNT_OF(plans), {&model, "0", -1, .seed = 77}, {.unit = UNIT_AUTO}, &result};
    bool ok = report_record(&report, folder);
    FILE *stream = fmemopen(summary, sizeof summary, "w");
    for (const struct result_part *part = result.parts; part; part = part->next)
        fprintf(stream, "%s\n", part->text);
    fclose(stream);
    result_free(&result);
    return ok;
}

static const char *page_of(const char *folder)
{
    static char html[32768];
    struct page page;
    struct headlines headlines;
    assert_true(report_read(&layout, folder, &page));
    assert_true(headlines_find(&page, &headlines));
    FILE *stream = fmemopen(html, sizeof html, "w");
    html_write_page(stream, &headlines);
    fclose(stream);
    headlines_free(&headlines);
    page_free(&page);
    return html;
}

#define assert_holds(text, part) assert_non_null(strstr(text, part))

static void every_section_is_written_and_the_options_are_passed_on(void **state)
{
    (void)state;
    assert_true(record(".", 0, 0));
    assert_string_equal(scratch_names(), "map.csv map.json memories.csv memories.json report.txt "
                                         "summary.json sweep.csv sweep.json ");
    assert_holds(scratch_read("summary.json"), "\"shared_latency_cycles\": {\"value\": 23.00,");
    assert_holds(scratch_read("report.txt"), "A load takes 23 cycles from shared memory");
    assert_holds(scratch_read("sweep.csv"), "1024,300.0,device,77,");
    assert_holds(scratch_read("summary.json"), "\"Map: adrift\"");
    assert_holds(scratch_read("map.json"), "only in JSON");
    assert_holds(summary, "l2chase report --from '.'");
}

static void a_memory_that_is_missing_does_not_cost_the_others(void **state)
{
    (void)state;
    assert_true(record("r", 0, 0));
    assert_holds(scratch_read("r/memories.csv"), ",shared,");
    assert_holds(scratch_read("r/memories.csv"), ",host,");
    assert_holds(page_of("r"), "<p>Skipped cluster: no cluster memory.</p>");
    assert_holds(page_of("r"), "<td>shared</td>");
    assert_holds(page_of("r"), "<td class=\"number\">23.0</td>");
}

static void the_summary_becomes_html_and_stays_text(void **state)
{
    (void)state;
    assert_true(record("r", 0, 0));
    const char *html = page_of("r");
    assert_holds(html, "<h1>Memory latency of Synthetic &#60;GPU&#62;</h1>");
    assert_holds(html, "<h3>a &#34;b&#34;</h3>\n<p>one, two?&#60;script&#62;&#38;</p>\n"
                       "<pre>x &#60; y\n\n  z</pre>\n<p class=\"warning\">take care</p>\n");
    assert_holds(html, "<td>&#60;td&#62;, &#39;q&#39;</td>\n<td class=\"number\">4 KiB</td>");
    assert_null(strstr(html, "only in JSON"));
    assert_null(strstr(html, "in characters"));
}

static void a_new_report_leaves_nothing_of_the_earlier_one(void **state)
{
    (void)state;
    assert_true(record(".", 0, 0));
    scratch_write("map.svg", "old");
    scratch_write("index.html", "old");
    scratch_write("notes.md", "mine");
    assert_true(record(".", 0, STATUS_DEVICE));
    assert_string_equal(
        scratch_names(),
        "memories.csv memories.json notes.md report.txt summary.json sweep.csv sweep.json ");
    assert_holds(page_of("."), "Skipped map: no map here.");
    assert_holds(scratch_read("summary.json"), "\"map\": \"skipped\"");
}

static void a_failed_run_leaves_the_earlier_report(void **state)
{
    (void)state;
    assert_true(record("r", 0, 0));
    char *earlier = strdup(scratch_read("r/sweep.csv"));
    assert_false(record("r", 0, STATUS_FAILED));
    assert_holds(error_text(), "kept 2 finished sections");
    assert_holds(error_text(), "--from 'r/unfinished'");
    assert_false(record("r", 0, STATUS_FAILED));
    assert_holds(error_text(), "--from 'r/unfinished-2'");
    assert_false(record("r", STATUS_DEVICE, 0));
    assert_int_equal(access("r/unfinished-3", F_OK), -1);
    error_clear();
    assert_string_equal(scratch_read("r/sweep.csv"), earlier);
    assert_holds(page_of("r"), "take care");
    assert_holds(page_of("r/unfinished"), "Map: the run ended before this section.");
    free(earlier);
}

static void without_a_device_nothing_is_left(void **state)
{
    (void)state;
    assert_false(record("r", STATUS_DEVICE, 0));
    assert_int_equal(error_status(), STATUS_DEVICE);
    assert_string_equal(error_text(), "no device memory");
    assert_string_equal(scratch_names(), "");
}

static void files_of_the_user_are_not_replaced(void **state)
{
    (void)state;
    static const char *const names[] = {"map.csv", "sweep.svg", "index.html", "report.txt",
                                        "summary.json"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        scratch_write(names[i], "mine");
        assert_false(record(".", 0, 0));
        assert_int_equal(error_status(), STATUS_USAGE);
        assert_holds(error_text(), names[i]);
        assert_string_equal(scratch_read(names[i]), "mine");
        assert_int_equal(unlink(names[i]), 0);
    }
    assert_string_equal(scratch_names(), "");
}

static void a_damaged_text_is_refused_with_its_line(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", ":0: the file is cut short"},
        {"l2chase report 1\nsection\tmap\n", ":2: the file is cut short"},
        {"l2chase report 1\nsection\t../secret\tmeasured\nend\n", ":2: this is no line"},
        {"l2chase report 1\nsection\tmap\nrow\t1\nend\n", ":3: this is no line"},
        {"l2chase report 1\nsection\tmap\ntable\ta\nrow\t1\t2\nend\n", ":4: this is no line"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct page page;
        report_start_page(&layout, &page);
        scratch_write("report.txt", cases[i][0]);
        error_clear();
        assert_false(page_read_text("report.txt", &page));
        assert_holds(error_text(), cases[i][1]);
        page_free(&page);
    }
}

static void a_text_from_an_editor_reads_the_same(void **state)
{
    (void)state;
    scratch_write("sweep.csv", "ws_bytes,latency_cycles\n1024,32\n");
    scratch_write("report.txt", "\xef\xbb\xbfl2chase report 1\r\nsection\tsweep\tmeasured\r\n"
                                "verbatim\ta\r\nverbatim\r\nverbatim\tb\r\nend");
    assert_holds(page_of("."), "<pre>a\n\nb</pre>");
}

/* A signal cannot be taken back, so this one runs last. */
static void an_interrupt_keeps_the_finished_sections(void **state)
{
    (void)state;
    signals_catch();
    assert_false(record(".", 0, STATUS_SIGNAL + SIGINT));
    assert_int_equal(error_status(), STATUS_SIGNAL + SIGINT);
    assert_holds(error_text(), "interrupted by SIGINT; kept 2 finished sections");
    assert_string_equal(scratch_names(),
                        "memories.csv memories.json report.txt sweep.csv sweep.json ");
}

int main(void)
{
    setenv("PATH", "/nonexistent", 1);
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(every_section_is_written_and_the_options_are_passed_on),
        SCRATCH_TEST(a_memory_that_is_missing_does_not_cost_the_others),
        SCRATCH_TEST(the_summary_becomes_html_and_stays_text),
        SCRATCH_TEST(a_new_report_leaves_nothing_of_the_earlier_one),
        SCRATCH_TEST(a_failed_run_leaves_the_earlier_report),
        SCRATCH_TEST(without_a_device_nothing_is_left),
        SCRATCH_TEST(files_of_the_user_are_not_replaced),
        SCRATCH_TEST(a_damaged_text_is_refused_with_its_line),
        SCRATCH_TEST(a_text_from_an_editor_reads_the_same),
        SCRATCH_TEST(an_interrupt_keeps_the_finished_sections),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
