/* Looks for the address bits that decide which of two partitions is a line's home. Pure.
 *
 * Only the bits within a page are the same in a virtual address as in the physical one. So a rule
 * says which lines of a block share a home, and the block's first lines say which home that is. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { HOME_UNKNOWN = -1 };
/* The first lines of each block, which tell which parity is which home. They do not count as
 * predicted. */
enum { HOME_ANCHOR_LINES = 5 };
/* The share of the lines that must follow a rule, or have the home of their grain, for either to
 * hold. */
#define HOME_RULE_SHARE 0.99

/* The rule is found on the first page, and checked on the others. */
struct home_pages {
    const int *homes; /* 0, 1 or HOME_UNKNOWN for each line, page after page */
    size_t pages;
    size_t page_lines, fewest_block_lines; /* powers of two */
};

struct home_rule {
    size_t grain_lines; /* aligned blocks of this many share a home */
    bool fits;          /* if not, the rest describes the best try for a whole page */
    size_t mask;        /* lines share a home if (line number & mask) has the same parity */
    size_t block_lines; /* within aligned blocks of this many */
    size_t checked_lines, predicted_lines; /* in the other pages; an unknown home is a miss */
};

struct home_rule home_rule_find(const struct home_pages *pages);
int home_rule_predict(const struct home_pages *pages, const struct home_rule *rule, size_t line);
