/* The page as one HTML file that loads nothing and runs nothing, and the pieces that it is made of.
 * All text passes through html_text, so that it stays text. */
#pragma once

#include "headlines.h"

void html_write_page(FILE *stream, const struct headlines *headlines);
/* The first screen: the device, the hierarchy and the findings. */
void html_write_top(FILE *stream, const struct headlines *headlines);
extern const char html_style[];

void html_text(FILE *stream, const char *text);
void html_element(FILE *stream, const char *tag, const char *style, const char *text);
/* `shown` is as for layout_fitted. */
void html_table(FILE *stream, const struct table *table, const char *shown);
void html_picture(FILE *stream, const struct page_section *section);
