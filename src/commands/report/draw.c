/* Reads the text and the rows of a report back, and draws its plots and its page. */
#include "report.h"

#include "app/worker.h"
#include "html.h"
#include "output/atomic_file.h"
#include "results/csv_read.h"

#include <errno.h>
#include <stdlib.h>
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
    *page = (struct page){.title = "Memory latency", .count = report->experiment_count + 1};
    page->section[0] = (struct page_section){.name = "hierarchy", .title = "The hierarchy"};
    for (size_t i = 0; i < report->experiment_count; i++)
        page->section[i + 1] = (struct page_section){.name = report->experiments[i]->name,
                                                     .title = report->experiments[i]->title,
                                                     .experiment = report->experiments[i]};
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

bool report_read(const struct report *report, const char *folder, struct page *page)
{
    report_start_page(report, page);
    for (size_t i = 0; i < report->experiment_count; i++)
        page->section[i + 1].is_absent = report->experiments[i]->is_optional;
    bool ok = page_read_text(REPORT_TEXT(folder), page);
    for (size_t i = 0; ok && i < page->count; i++)
        ok = !page->section[i].has_rows || read_rows(folder, page->run_id, &page->section[i]);
    for (size_t i = 0; ok && page->lacks_labels && i < page->count; i++)
        page_label_old_text(&page->section[i]);
    return ok && (page->section[1].result.rows.row_count > 0 ||
                  failure(STATUS_FAILED,
                          "%.1024s names no sweep, which every report has; copy the report "
                          "again, or measure a new one",
                          REPORT_TEXT(folder)));
}

static bool read_picture(const char *path, char **svg)
{
    FILE *stream = fopen(path, "re");
    size_t room = 0;
    bool read = stream && getdelim(svg, &room, '\0', stream) > 0;
    if (!read)
        error_record(STATUS_FAILED, "cannot read back '%.1024s': %s; write somewhere else", path,
                     strerror(errno));
    if (stream)
        fclose(stream);
    return read;
}

/* The plots of one section. Most take gnuplot a good part of a second, so each has a thread. */
struct section_drawing {
    const struct report *report;
    const char *folder;
    struct plot_spec plot;
    struct page_section *section;

    struct result warnings; /* for the report's own result, which only its thread may touch */
    struct worker worker;
};

static bool draw(const struct section_drawing *drawing, struct plot_options options,
                 const char *path, char **svg)
{
    const struct plot_source source = {&drawing->section->result.rows, drawing->section->name};
    return plot_draw(drawing->plot, &source, 1, options, path) && read_picture(path, svg);
}

/* The page holds a second drawing for phones, which needs no file of its own. A very large plot
 * goes without, to keep the page small enough to mail. */
static bool draw_narrow(const struct section_drawing *drawing)
{
    if (strlen(drawing->section->svg) > 400 * KIB)
        return true;
    struct report_path path = report_path(drawing->folder, "narrow-XXXXXX", ".svg");
    int file = mkstemps(path.text, strlen(".svg"));
    if (file < 0)
        return failure(STATUS_FAILED, "cannot write in '%.1024s': %s; write somewhere else",
                       drawing->folder, strerror(errno));
    close(file);
    struct plot_options options = drawing->report->plot_options;
    options.size = (struct plot_size){3.6, 0, PLOT_PIXELS_PER_IN};
    bool drawn = draw(drawing, options, path.text, &drawing->section->narrow_svg);
    unlink(path.text);
    return drawn;
}

/* One height cannot suit every section: a plot that it is too low for keeps only the width. */
static bool draw_as_asked(struct section_drawing *drawing)
{
    struct page_section *section = drawing->section;
    struct report_path path = report_path(drawing->folder, section->name, ".svg");
    struct plot_options options = drawing->report->plot_options;
    if (draw(drawing, options, path.text, &section->svg))
        return options.size.width_in > 0 || draw_narrow(drawing);
    if (options.size.height_in == 0 || error_status() > STATUS_SIGNAL)
        return false;
    error_clear();
    options.size.height_in = 0;
    if (!draw(drawing, options, path.text, &section->svg))
        return false;
    result_warn(&drawing->warnings,
                "the plot of %s needs more height than --plot-size gives, "
                "and has only its width",
                section->name);
    return true;
}

/* If a section's rows have nothing to show, or not in this unit, the others are still drawn. */
static bool draw_section(void *context)
{
    struct section_drawing *drawing = context;
    if (draw_as_asked(drawing))
        return true;
    if (error_status() != STATUS_UNTRUSTED && error_status() != STATUS_USAGE)
        return false;
    result_warn(&drawing->section->result, "No plot: %s.", error_text());
    result_warn(&drawing->warnings, "no plot of %s: %s", drawing->section->name, error_text());
    error_clear();
    return true;
}

static void await_drawing(struct section_drawing *drawing)
{
    worker_finish(&drawing->worker);
    for (const struct result_part *part = drawing->warnings.parts; part; part = part->next)
        result_warn(drawing->report->result, "%s", part->text);
    result_free(&drawing->warnings);
}

static bool write_page(FILE *stream, const void *headlines)
{
    html_write_page(stream, headlines);
    return true;
}

bool report_draw(const struct report *report, const char *folder, struct page *page,
                 const struct headlines *headlines)
{
    struct section_drawing drawings[PAGE_MAX_SECTIONS];
    size_t count = 0;
    for (size_t i = 1; i < page->count && error_none(); i++) {
        const struct command *command = report->experiments[i - 1]->command;
        if (!page->section[i].has_rows || !command->plot.script)
            continue;
        struct section_drawing *drawing = &drawings[count++];
        *drawing =
            (struct section_drawing){report, folder, command->plot, .section = &page->section[i]};
        worker_start(&drawing->worker, draw_section, drawing);
    }
    for (size_t i = 0; i < count; i++)
        await_drawing(&drawings[i]);
    return error_none() && atomic_file_write(REPORT_PAGE(folder), write_page, headlines);
}
