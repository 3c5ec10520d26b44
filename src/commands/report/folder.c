/* Fills the folder of a report without harming what it already holds. */
#include "report.h"

#include "output/atomic_file.h"
#include "results/json_write.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const extensions[] = {".csv", ".json", ".svg"};

struct report_folder {
    const struct report *report;
    const char *folder;
    bool made_folder, replaces;
    struct report_path draft; /* the folder itself, unless that holds an earlier report */
    struct page earlier, page;
    size_t saved; /* sections with rows */
};

static bool exists(const char *path)
{
    struct stat kind;
    return lstat(path, &kind) == 0;
}

static bool check_free(const char *path)
{
    return !exists(path) ||
           failure(STATUS_USAGE,
                   "'%.1024s' is no part of a report and would be replaced; move it, "
                   "or choose another folder",
                   path);
}

/* Some reports were written without a summary, so report.txt does not vouch for one. */
static bool has_own_summary(const char *folder)
{
    FILE *stream = fopen(REPORT_SUMMARY(folder), "re");
    const char *expected = headlines_json_start;
    while (stream && *expected && fgetc(stream) == *expected)
        expected++;
    if (stream)
        fclose(stream);
    return !*expected;
}

static bool check_names(const struct report_folder *recording)
{
    for (size_t i = 1; i < recording->earlier.count; i++) {
        const struct page_section *section = &recording->earlier.section[i];
        for (size_t e = 0; !section->has_rows && e < COUNT_OF(extensions); e++)
            if (!check_free(report_path(recording->folder, section->name, extensions[e]).text))
                return false;
    }
    return (recording->replaces || check_free(REPORT_PAGE(recording->folder))) &&
           (has_own_summary(recording->folder) || check_free(REPORT_SUMMARY(recording->folder)));
}

static bool cannot_make(const char *folder)
{
    return failure(STATUS_FAILED, "cannot make the folder '%.1024s': %s; %s", folder,
                   strerror(errno),
                   errno == ENOENT ? "create the one above it first" : "write somewhere else");
}

static bool make_draft(struct report_folder *recording)
{
    for (int number = 1;; number++) {
        recording->draft =
            report_path(recording->folder,
                        phrase_of(number == 1 ? "unfinished" : "unfinished-%d", number).text, "");
        if (mkdir(recording->draft.text, ACCESSPERMS) == 0)
            return true;
        if (errno != EEXIST)
            return cannot_make(recording->draft.text);
    }
}

static bool open_folder(struct report_folder *recording)
{
    const char *folder = recording->folder;
    recording->made_folder = mkdir(folder, ACCESSPERMS) == 0;
    if (!recording->made_folder && errno != EEXIST)
        return cannot_make(folder);
    if (!atomic_file_check(REPORT_TEXT(folder)))
        return false;
    recording->replaces = exists(REPORT_TEXT(folder));
    if (recording->replaces && !page_read_text(REPORT_TEXT(folder), &recording->earlier)) {
        error_clear();
        return check_free(REPORT_TEXT(folder));
    }
    snprintf(recording->draft.text, sizeof recording->draft.text, "%s", folder);
    return check_names(recording) && (!recording->replaces || make_draft(recording));
}

static bool write_findings(FILE *stream, const void *context)
{
    const struct result *result = context;
    write_json_start(stream, result);
    for (size_t row = 0; row < result->rows.row_count; row++)
        write_json_row(stream, &result->rows, row, result->rows.column_count);
    write_json_end(stream, result, NULL);
    return true;
}

static bool write_text(FILE *stream, const void *page)
{
    page_write_text(stream, page);
    return true;
}

/* The text comes last, so it never names a file that is not there. */
static bool save(struct report_folder *recording, const struct page_section *section)
{
    const char *draft = recording->draft.text;
    const struct result *result = &section->result;
    if (section->has_rows && !(atomic_file_write(report_path(draft, section->name, ".csv").text,
                                                 write_csv, &result->rows) &&
                               atomic_file_write(report_path(draft, section->name, ".json").text,
                                                 write_findings, result)))
        return false;
    if (recording->saved == 0 && section->has_rows)
        snprintf(recording->page.title, sizeof recording->page.title, "Memory latency of %s",
                 table_text(&result->rows, 0, COL(device)));
    if (!atomic_file_write(REPORT_TEXT(draft), write_text, &recording->page))
        return false;
    recording->saved += section->has_rows;
    return true;
}

static bool measure_all(struct report_folder *recording)
{
    const struct report *report = recording->report;
    struct page *page = &recording->page;
    memcpy(page->run_id, report->result->run_id, sizeof page->run_id);
    for (size_t i = 0; i < report->experiment_count; i++)
        if (!report_measure(report, i, page) || !save(recording, &page->section[i + 1]))
            return false;
    return true;
}

/* Moves one file from the draft; where the draft has none, the earlier report's is removed. */
static bool replace(const struct report_folder *recording, const char *name, const char *extension)
{
    struct report_path from = report_path(recording->draft.text, name, extension);
    struct report_path to = report_path(recording->folder, name, extension);
    if (exists(from.text) ? rename(from.text, to.text) == 0
                          : unlink(to.text) == 0 || errno == ENOENT)
        return true;
    return failure(STATUS_FAILED, "cannot replace '%.1024s': %s; write somewhere else", to.text,
                   strerror(errno));
}

static bool replace_earlier(const struct report_folder *recording)
{
    for (size_t i = 1; i < recording->page.count; i++) {
        bool ours = recording->page.section[i].has_rows || recording->earlier.section[i].has_rows;
        for (size_t e = 0; ours && e < COUNT_OF(extensions); e++)
            if (!replace(recording, recording->page.section[i].name, extensions[e]))
                return false;
    }
    return replace(recording, "report", ".txt") && replace(recording, "summary", ".json") &&
           replace(recording, "index", ".html");
}

static bool write_summary_json(FILE *stream, const void *headlines)
{
    headlines_write_json(stream, headlines);
    return true;
}

/* For the terminal, and for the top of report.txt. */
static void tell_headlines(const struct headlines *headlines, struct result *result)
{
    struct table *levels = result_finding(
        result, "levels",
        "memory,level,latency_cycles,latency_ns,fits_bytes,halfway_bytes,reported_bytes");
    if (levels)
        headlines_put_levels(headlines, NULL, levels);
    for (const struct result_part *part = headlines->words.parts; part; part = part->next)
        if (part->type == PART_PARAGRAPH)
            result_say(result, "%s", part->text);
        else if (part->label.kind == KIND_WITHHELD)
            result_warn(result, "%s", part->text);
}

/* The headlines come from the files, as they do with --from, so that the two agree to the digit. */
static bool finish(struct report_folder *recording, bool draws)
{
    const struct report *report = recording->report;
    const char *draft = recording->draft.text;
    struct page page;
    struct headlines headlines = {0};
    bool ok = report_read(report, draft, &page) && headlines_find(&page, &headlines);
    if (ok) {
        tell_headlines(&headlines, &recording->page.section[0].result);
        tell_headlines(&headlines, report->result);
    }
    ok = ok && atomic_file_write(REPORT_TEXT(draft), write_text, &recording->page) &&
         atomic_file_write(REPORT_SUMMARY(draft), write_summary_json, &headlines) &&
         (!draws || report_draw(report, draft, &page, &headlines));
    headlines_free(&headlines);
    page_free(&page);
    return ok;
}

bool report_redraw(const struct report *report, const char *folder)
{
    struct page page;
    struct headlines headlines = {0};
    bool ok = report_read(report, folder, &page) && headlines_find(&page, &headlines);
    if (ok && exists(REPORT_SUMMARY(folder)) && !has_own_summary(folder))
        result_warn(report->result,
                    "'%s' is no part of a report, and is left alone; move it to get the summary",
                    REPORT_SUMMARY(folder));
    else
        ok = ok && atomic_file_write(REPORT_SUMMARY(folder), write_summary_json, &headlines);
    ok = ok && report_draw(report, folder, &page, &headlines);
    if (ok) {
        tell_headlines(&headlines, report->result);
        result_verbatim(report->result, "Wrote the report to %s", REPORT_PAGE(folder));
    }
    headlines_free(&headlines);
    page_free(&page);
    return ok;
}

static void show_outcome(const struct report_folder *recording, bool drawn)
{
    struct result *result = recording->report->result;
    if (drawn)
        result_verbatim(result, "Wrote the report to %s", REPORT_PAGE(recording->folder));
    else
        result_warn(result,
                    "gnuplot is not installed, so only the data was written; where it is, "
                    "draw the page with: l2chase report --from '%s'",
                    recording->folder);
}

bool report_record(const struct report *report, const char *folder)
{
    struct report_folder recording = {.report = report, .folder = folder};
    report_start_page(report, &recording.earlier);
    report_start_page(report, &recording.page);
    bool draws = gnuplot_is_installed();
    bool ok = open_folder(&recording) && measure_all(&recording) && finish(&recording, draws) &&
              (!recording.replaces || replace_earlier(&recording));
    if (ok)
        show_outcome(&recording, draws);
    else if (recording.saved > 0)
        error_enclose("", "; kept %zu finished section%s, to draw with: l2chase report --from '%s'",
                      recording.saved, recording.saved == 1 ? "" : "s", recording.draft.text);
    if (recording.made_folder || strcmp(recording.draft.text, folder) != 0)
        rmdir(recording.made_folder ? folder : recording.draft.text); /* only if it is empty */
    page_free(&recording.earlier);
    page_free(&recording.page);
    return ok;
}
