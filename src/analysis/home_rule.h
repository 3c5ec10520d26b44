/* Looks for the address bits that decide which of two partitions is a line's home. Pure.
 *
 * Only the bits within a page are the same in a virtual address as in the physical one. So a rule
 * says which lines of a block share a home, and the block's first lines say which home that is. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { HOME_UNKNOWN = -1 };
enum { HOME_ANCHOR_LINES = 5 }; /* of each block; they are not counted as predicted */
#define HOME_RULE_SHARE 0.99    /* of the lines must follow a rule, or share their grain's home */

/* The rule is found on the first page, and checked on the others. */
struct home_pages {
    const int *homes; /* 0, 1 or HOME_UNKNOWN for each line, page after page */
    size_t pages;
    size_t page_lines, fewest_block_lines; /* powers of two */
};

struct home_rule {
    size_t grain_lines; /* aligned blocks of this many share a home */
    bool fits;          /* if not, the rest is of the best try for a whole page */
    size_t mask;        /* of a line's number: lines with the same parity of it share a home */
    size_t block_lines; /* within aligned blocks of this many */
    size_t checked_lines, predicted_lines; /* in the other pages; an unknown home is a miss */
};

struct home_rule home_rule_find(const struct home_pages *pages);
int home_rule_predict(const struct home_pages *pages, const struct home_rule *rule, size_t line);
