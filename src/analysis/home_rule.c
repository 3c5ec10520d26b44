#include "home_rule.h"

/* If the home is the parity of some address bits, then two lines that differ in just one bit have
 * different homes either always or never. So each bit is decided by a vote among such pairs, which
 * a few wrong homes do not change. */
static size_t vote_on_bits(const struct home_pages *pages)
{
    size_t mask = 0;
    for (size_t bit = 1; bit < pages->page_lines; bit *= 2) {
        long lead = 0;
        for (size_t line = 0; line < pages->page_lines; line++) {
            int home = pages->homes[line], other = pages->homes[line ^ bit];
            if (home != HOME_UNKNOWN && other != HOME_UNKNOWN)
                lead += home != other ? 1 : -1;
        }
        mask |= lead > 0 ? bit : 0;
    }
    return mask;
}

int home_rule_predict(const struct home_pages *pages, const struct home_rule *rule, size_t line)
{
    size_t first = line - line % rule->block_lines;
    int lead = 0;
    for (size_t anchor = first; anchor < first + HOME_ANCHOR_LINES; anchor++)
        if (pages->homes[anchor] != HOME_UNKNOWN)
            lead += pages->homes[anchor] != __builtin_parityll(anchor & rule->mask) ? 1 : -1;
    return (lead > 0) != __builtin_parityll(line & rule->mask);
}

static struct home_rule check(const struct home_pages *pages, struct home_rule rule,
                              size_t from_line, size_t to_line)
{
    rule.checked_lines = rule.predicted_lines = 0;
    for (size_t line = from_line; line < to_line; line++) {
        if (line % rule.block_lines < HOME_ANCHOR_LINES)
            continue;
        rule.checked_lines++;
        rule.predicted_lines += home_rule_predict(pages, &rule, line) == pages->homes[line];
    }
    /* An empty mask is no rule: it only says that the whole block has one home, as grain_lines
     * does. */
    rule.fits = rule.mask != 0 &&
                (double)rule.predicted_lines >= HOME_RULE_SHARE * (double)rule.checked_lines;
    return rule;
}

static bool share_homes(const struct home_pages *pages, size_t block_lines)
{
    size_t known = 0, agreeing = 0;
    for (size_t first = 0; first < pages->pages * pages->page_lines; first += block_lines) {
        size_t count[2] = {0, 0};
        for (size_t line = first; line < first + block_lines; line++)
            if (pages->homes[line] != HOME_UNKNOWN)
                count[pages->homes[line]]++;
        known += count[0] + count[1];
        agreeing += count[count[1] > count[0]];
    }
    return (double)agreeing >= HOME_RULE_SHARE * (double)known;
}

/* Pages may be smaller than they were taken to be, so ever smaller blocks are tried. */
struct home_rule home_rule_find(const struct home_pages *pages)
{
    struct home_rule whole = {1, .mask = vote_on_bits(pages), .block_lines = pages->page_lines};
    while (whole.grain_lines < pages->page_lines && share_homes(pages, 2 * whole.grain_lines))
        whole.grain_lines *= 2;
    size_t all_lines = pages->pages * pages->page_lines;
    for (struct home_rule rule = whole; rule.block_lines >= pages->fewest_block_lines;
         rule.block_lines /= 2) {
        rule.mask &= rule.block_lines - 1;
        struct home_rule checked = check(pages, rule, pages->page_lines, all_lines);
        if (checked.fits && check(pages, rule, 0, pages->page_lines).fits)
            return checked;
    }
    whole = check(pages, whole, pages->page_lines, all_lines);
    whole.fits = false;
    return whole;
}
