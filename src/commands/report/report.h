/* The steps of `l2chase report`: measure into a folder, draw it, and put it in place. */
#pragma once

#include "app/command.h"
#include "headlines.h"
#include "output/plot/gnuplot.h"
#include "output/plot/plot.h"

#include <limits.h>

struct report {
    const struct experiment *const
        *experiments; /* the first is the sweep; without it there is no report */
    size_t experiment_count;
    struct settings settings; /* its device, SM and seed */
    struct plot_options plot_options;
    struct result *result;
};

/* The page with its sections named and empty: the hierarchy, then one for each experiment. */
void report_start_page(const struct report *report, struct page *page);

/* Measures into `folder`, and draws the page if gnuplot is installed. A report that is there
 * already is replaced only when the new one is whole. */
bool report_record(const struct report *report, const char *folder);
/* Writes summary.json, the plots and index.html from the other files of the folder. */
bool report_redraw(const struct report *report, const char *folder);

/* Starts the page, and fills it from report.txt and the CSV files. Free it even if this fails. */
bool report_read(const struct report *report, const char *folder, struct page *page);
/* Writes the plots and index.html. The headlines are those of the page. */
bool report_draw(const struct report *report, const char *folder, struct page *page,
                 const struct headlines *headlines);

/* Fills the section of one experiment. False, with the error, only if the report cannot go on. */
bool report_measure(const struct report *report, size_t index, struct page *page);

struct report_path {
    char text[PATH_MAX + 1]; /* so that a path that was cut is too long to open */
};

struct report_path report_path(const char *folder, const char *name, const char *extension);

#define REPORT_TEXT(folder) (report_path(folder, "report", ".txt").text)
#define REPORT_SUMMARY(folder) (report_path(folder, "summary", ".json").text)
#define REPORT_PAGE(folder) (report_path(folder, "index", ".html").text)
