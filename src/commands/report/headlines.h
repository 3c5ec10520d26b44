/* What a report concludes from its rows: figures, answers and sentences. The first screen of the
 * page and summary.json show nothing else, so this is where untrustworthy numbers are held back. */
#pragma once

#include "base/text.h"
#include "page.h"

#include <math.h>

struct headline_level {
    char memory[24], name[24];
    char key[64]; /* how the keys of its figures start */
    const struct page_section *section;
    bool is_mixed, is_memory;
    double reported_bytes;
};

/* Its texts point into the page. */
struct answer {
    const char *topic, *id, *question;
    const char *verdict;  /* NULL from TRUST_INCONCLUSIVE on */
    char standing[64];    /* against CUDA's documentation; "" if the report does not say */
    const char *evidence; /* as lines; may be NULL */
    enum trust trust;
};

struct headlines {
    const struct page *page;
    const struct table *device_rows; /* the first row names the device */
    struct figures figures;
    struct headline_level *levels; /* each memory's, from fast to slow */
    struct answer *answers;
    size_t level_count, answer_count;
    bool is_doubtful[PAGE_MAX_SECTIONS]; /* disturbed rows cost that section a figure */
    struct result words; /* the findings as paragraphs, and warnings that bear on them */
};

/* The page must have a sweep, and outlive the headlines. Free them even if this fails. */
bool headlines_find(const struct page *page, struct headlines *headlines);
void headlines_free(struct headlines *headlines);

/* Adds a row to the table for each level of this section; NULL takes every section. */
void headlines_put_levels(const struct headlines *headlines, const struct page_section *section,
                          struct table *table);
const struct answer *headlines_answer(const struct headlines *headlines, const char *topic,
                                      const char *id); /* NULL if it was not asked */

void headlines_write_json(FILE *stream, const struct headlines *headlines);
extern const char headlines_json_start[]; /* tells our summary.json from somebody else's */
