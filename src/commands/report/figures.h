/* The steps of headlines_find that need more than an experiment's own figures. */
#pragma once

#include "headlines.h"

void figures_of_levels(struct headlines *headlines, const struct page_section *section);
void answers_of_explain(struct headlines *headlines, const struct page_section *section);
/* Runs last, and takes every number from the figures. */
void sentences_add(struct headlines *headlines);

/* Notes that disturbed rows leave `what` out of the headlines. */
void figures_withhold(struct headlines *headlines, const struct page_section *section,
                      const char *what);
