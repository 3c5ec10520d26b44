#include "output/atomic_file.h"

#include "app/signals.h"
#include "base/error.h"
#include "scratch.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static bool put_text(FILE *stream, const void *text)
{
    fputs(text, stream);
    return strcmp(text, "fails") != 0;
}

static void only_a_commit_replaces_the_earlier_file(void **state)
{
    (void)state;
    scratch_write("a.csv", "old");
    chmod("a.csv", 0640);
    assert_false(atomic_file_write("a.csv", put_text, "fails"));
    assert_string_equal(scratch_read("a.csv"), "old");
    assert_true(atomic_file_write("a.csv", put_text, "new"));
    assert_string_equal(scratch_read("a.csv"), "new");
    assert_string_equal(scratch_names(), "a.csv ");
    struct stat kind;
    assert_int_equal(stat("a.csv", &kind), 0);
    assert_int_equal(kind.st_mode & ACCESSPERMS, 0640);
}

static void an_abandoned_draft_is_never_overwritten(void **state)
{
    (void)state;
    scratch_write("a.csv.partial", "first");
    struct atomic_file file;
    assert_true(atomic_file_open(&file, "a.csv"));
    fputs("second", file.stream);
    atomic_file_abandon(&file);
    assert_string_equal(scratch_read("a.csv.partial"), "first");
    assert_string_equal(scratch_read(file.draft), "second");
    assert_string_equal(scratch_names(), "a.csv-2.partial a.csv.partial ");
}

static void a_draft_is_sound_at_each_checkpoint_and_on_a_full_disk(void **state)
{
    (void)state;
    struct atomic_file file;
    assert_true(atomic_file_open(&file, "a"));
    fputs("[1", file.stream);
    assert_true(atomic_file_checkpoint(&file, "]"));
    assert_string_equal(scratch_read(file.draft), "[1]");
    fputs(",2", file.stream);
    assert_true(atomic_file_checkpoint(&file, "]"));
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){8, before.rlim_max});
    fputs(",3333333333", file.stream);
    bool written = atomic_file_checkpoint(&file, "]");
    setrlimit(RLIMIT_FSIZE, &before);
    atomic_file_abandon(&file);
    assert_false(written);
    assert_string_equal(scratch_read(file.draft), "[1,2]");
    assert_non_null(strstr(error_text(), "free some space"));
}

static void what_a_child_wrote_to_the_descriptor_is_kept(void **state)
{
    (void)state;
    struct atomic_file file;
    assert_true(atomic_file_open(&file, "a.svg"));
    assert_int_equal(write(fileno(file.stream), "<svg/>", 6), 6);
    assert_true(atomic_file_commit(&file));
    assert_string_equal(scratch_read("a.svg"), "<svg/>");
}

static void links_are_followed_and_stay_links(void **state)
{
    (void)state;
    assert_int_equal(mkdir("d", 0700) | symlink("d/next", "link") | symlink("new", "d/next"), 0);
    assert_true(atomic_file_same("link", "./d/../d/new"));
    assert_false(atomic_file_same("link", "new"));
    assert_true(atomic_file_write("link", put_text, "one"));
    assert_true(atomic_file_write("link", put_text, "two"));
    assert_string_equal(scratch_read("d/new"), "two");
    assert_int_equal(link("d/new", "hard"), 0);
    assert_true(atomic_file_same("link", "hard"));
}

static void the_check_names_the_cause_and_leaves_nothing(void **state)
{
    (void)state;
    assert_int_equal(symlink("loop", "loop") | mkfifo("fifo", 0600), 0);
    const char *cases[][2] = {{"no/a.csv", "create its folder"},
                              {"no/", "create its folder"},
                              {".", "name a file in it"},
                              {"loop", "symbolic links"},
                              {"fifo/a.csv", "Not a directory"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        error_clear();
        assert_false(atomic_file_check(cases[i][0]));
        assert_int_equal(error_status(), STATUS_FAILED);
        assert_non_null(strstr(error_text(), cases[i][1]));
    }
    assert_true(atomic_file_check("a.csv") && atomic_file_check("fifo") && atomic_file_check("-"));
    assert_string_equal(scratch_names(), "fifo loop ");
}

static void the_longest_name_works_and_a_longer_one_is_refused_early(void **state)
{
    (void)state;
    char name[NAME_MAX + 2] = "";
    memset(name, 'n', NAME_MAX + 1);
    assert_false(atomic_file_check(name));
    assert_true(atomic_file_write(name + 1, put_text, "long"));
    assert_string_equal(scratch_read(name + 1), "long");
}

static void a_file_beside_another_takes_a_free_name(void **state)
{
    (void)state;
    scratch_write("p.csv", "old");
    struct atomic_file file;
    assert_true(atomic_file_open_beside(&file, "p.svg", ".csv"));
    fputs("new", file.stream);
    assert_true(atomic_file_commit(&file));
    assert_string_equal(file.target, "p-2.csv");
    assert_string_equal(scratch_read("p-2.csv"), "new");
    assert_string_equal(scratch_read("p.csv"), "old");
}

int main(void)
{
    signals_catch();
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(only_a_commit_replaces_the_earlier_file),
        SCRATCH_TEST(an_abandoned_draft_is_never_overwritten),
        SCRATCH_TEST(a_draft_is_sound_at_each_checkpoint_and_on_a_full_disk),
        SCRATCH_TEST(what_a_child_wrote_to_the_descriptor_is_kept),
        SCRATCH_TEST(links_are_followed_and_stay_links),
        SCRATCH_TEST(the_check_names_the_cause_and_leaves_nothing),
        SCRATCH_TEST(the_longest_name_works_and_a_longer_one_is_refused_early),
        SCRATCH_TEST(a_file_beside_another_takes_a_free_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
