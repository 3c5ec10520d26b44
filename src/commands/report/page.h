/* The page of a report: its sections, and the text file from which it is drawn. */
#pragma once

#include "commands/experiment.h"
#include "results/result.h"

#include <stdio.h>

enum { PAGE_MAX_SECTIONS = EXPERIMENTS_MAX + 1 };

struct page_section {
    const char *name; /* of its files, and of its anchor */
    const char *title;
    const struct experiment *experiment; /* NULL for the headlines */
    bool is_absent;                      /* the version that measured did not have it */
    bool has_rows;                       /* NAME.csv belongs to this report */
    struct result result;                /* its summary is the text of the section */
    char *svg, *narrow_svg;              /* NULL for no picture */
};

struct page {
    char title[256];
    char run_id[24];   /* of all its rows */
    bool lacks_labels; /* its text is of the first format */
    /* The headlines, then the sweep, then the other measurements. */
    struct page_section section[PAGE_MAX_SECTIONS];
    size_t count;
};

void page_free(struct page *page);

/* The text holds all but the pictures. Reading fills the sections that `page` already names. */
void page_write_text(FILE *stream, const struct page *page);
bool page_read_text(const char *path, struct page *page);
/* Labels the parts of a text of the first format. The section's rows must have been read. */
void page_label_old_text(struct page_section *section);
