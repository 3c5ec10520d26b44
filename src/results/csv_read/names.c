#include "names.h"

#include "base/error.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* Names between spaces. One that starts with an underscore is a unit, and ends any name. */
static const struct {
    enum content content;
    const char *names;
} known[] = {
    {CONTENT_WORD, " mode status kind memory pattern method start_state evict_mode hit_prop"
                   " miss_prop attach reuse strategy role traffic "},
    {CONTENT_TEXT, " device uuid host driver run_id version time "},
    {CONTENT_REAL, " latency_cycles latency_ns ci95_pct hit_ratio share _share _us _mhz _gb_s "},
    {CONTENT_COUNT, " nodes seed hops samples sm sm_count block_threads schema count partition"
                    " recommended knee index "},
    {CONTENT_BYTES, " _bytes "},
    {CONTENT_SIGNED, " value _cycles _ns _pct "},
};

static bool is_listed(const char *names, const char *name)
{
    char word[COLUMN_NAME_BYTES + 2];
    snprintf(word, sizeof word, " %s ", name);
    return strstr(names, word) != NULL;
}

void column_name(const char *title, char name[COLUMN_NAME_BYTES])
{
    size_t length = 0;
    unsigned char before = ' ';
    for (; *title && length + 2 < COLUMN_NAME_BYTES; title++) {
        unsigned char c = (unsigned char)*title;
        bool starts_word =
            !isalnum(before) || (isupper(c) && !isupper(before) && title[1] &&
                                 (islower(before) || islower((unsigned char)title[1])));
        if (isalnum(c) && starts_word && length > 0)
            name[length++] = '_';
        if (isalnum(c))
            name[length++] = (char)tolower(c);
        before = c;
    }
    name[length] = '\0';
}

enum content column_content(const char *name)
{
    for (const char *tail = name; tail; tail = *tail ? strchr(tail + 1, '_') : NULL)
        for (size_t i = 0; i < COUNT_OF(known); i++)
            if (is_listed(known[i].names, tail))
                return known[i].content;
    return CONTENT_OTHER;
}

bool column_marks_header(const char *name)
{
    return is_listed(" ws_bytes latency_cycles latency_ns run_id kind ", name);
}
