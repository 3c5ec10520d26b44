/* Draws the plots and the page of a report from its files. */
#include "report.h"

#include "output/atomic_file.h"
#include "results/csv_read.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

struct report_path report_path(const char *folder, const char *name, const char *extension)
{
    struct report_path path;
    size_t length = strlen(folder);
    snprintf(path.text, sizeof path.text, "%s%s%s%s", folder,
             length && folder[length - 1] == '/' ? "" : "/", name, extension);
    return path;
}

void report_start_page(const struct report *report, struct page *page)
{
    *page = (struct page){.title = "Memory latency", .count = report->plan_count + 1};
    page->section[0] = (struct page_section){.name = "hierarchy", .title = "The hierarchy"};
    for (size_t i = 0; i < report->plan_count; i++)
        page->section[i + 1] =
            (struct page_section){.name = report->plans[i].name, .title = report->plans[i].title};
}

static bool read_rows(const char *folder, const char *run_id, struct page_section *section)
{
    struct report_path path = report_path(folder, section->name, ".csv");
    struct table *rows = &section->result.rows;
    if (!csv_read_file(path.text, rows))
        return false;
    return table_count(rows, 0, COL(run_id), run_id) == rows->row_count ||
           failure(STATUS_FAILED,
                   "%.1024s holds rows of another run than the report's text; put the "
                   "report's own file back, or draw this one with `l2chase plot`",
                   path.text);
}

static bool read_picture(const char *path, struct page_section *section)
{
    FILE *stream = fopen(path, "re");
    size_t room = 0;
    bool read = stream && getdelim(&section->svg, &room, '\0', stream) > 0;
    if (!read)
        error_record(STATUS_FAILED, "cannot read back '%.1024s': %s; write somewhere else", path,
                     strerror(errno));
    if (stream)
        fclose(stream);
    return read;
}

/* Rows with nothing to show, or not in this unit, cost only their own picture. */
static bool draw_section(const struct report *report, struct plot_spec plot, const char *folder,
                         struct page_section *section)
{
    struct report_path path = report_path(folder, section->name, ".svg");
    const struct plot_source source = {&section->result.rows, section->name};
    if (plot_draw(plot, &source, 1, report->plot_options, path.text))
        return read_picture(path.text, section);
    if (error_status() != STATUS_UNTRUSTED && error_status() != STATUS_USAGE)
        return false;
    result_warn(&section->result, "No plot: %s.", error_text());
    result_warn(report->result, "no plot of %s: %s", section->name, error_text());
    error_clear();
    return true;
}

static bool write_page(FILE *stream, const void *page)
{
    page_write_html(stream, page);
    return true;
}

bool report_draw(const struct report *report, const char *folder)
{
    struct page page;
    report_start_page(report, &page);
    bool ok = page_read_text(REPORT_TEXT(folder), &page);
    for (size_t i = 0; ok && i < page.count; i++)
        ok = !page.section[i].has_rows || read_rows(folder, page.run_id, &page.section[i]);
    for (size_t i = 1; ok && i < page.count; i++)
        ok = !page.section[i].has_rows ||
             draw_section(report, report->plans[i - 1].command->plot, folder, &page.section[i]);
    ok = ok && error_none() && atomic_file_write(REPORT_PAGE(folder), write_page, &page);
    page_free(&page);
    return ok;
}
