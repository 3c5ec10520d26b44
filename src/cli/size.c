/* Sizes as people type them. */
#include "cli.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char malformed[] = "is not a size; write one like 4096, 64K or 1.5G";

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " ");
}

/* Only digits and a point: strtod alone would also take signs, exponents, hexadecimal and "inf". */
static bool scan_decimal(const char **text, double *number)
{
    static const char digits[] = "0123456789";
    size_t length = strspn(*text, digits);
    if ((*text)[length] == '.' && isdigit((unsigned char)(*text)[length + 1]))
        length += 1 + strspn(*text + length + 1, digits);
    *number = strtod(phrase_of("%.*s", (int)length, *text).text, NULL);
    *text += length;
    return length > 0 && length < sizeof(struct phrase);
}

static int scan_unit_shift(const char **text)
{
    static const char prefixes[] = "kmgtpe";
    const char *at = skip_spaces(*text);
    const char *prefix = *at ? strchr(prefixes, tolower((unsigned char)*at)) : NULL;
    if (prefix)
        at += tolower((unsigned char)at[1]) == 'i' ? 2 : 1;
    at += tolower((unsigned char)*at) == 'b';
    *text = skip_spaces(at);
    return prefix ? 10 * (int)(prefix - prefixes + 1) : 0;
}

/* Reads one size, which must end the text or be followed by one of `ends`. */
static const char *scan_size(const char **text, const char *ends, uint64_t *bytes)
{
    *text = skip_spaces(*text);
    bool negative = **text == '-';
    *text += negative;
    double number;
    if (!scan_decimal(text, &number))
        return malformed;
    int shift = scan_unit_shift(text);
    if (!strchr(ends, **text))
        return malformed;
    if (negative)
        return "is negative; give a positive size";
    if (shift == 0 && number != floor(number))
        return "has a fraction of a byte; add a unit, as in 1.5M";
    double exact = round(ldexp(number, shift));
    if (exact > (double)CLI_MAX_WHOLE)
        return "is too large; give a size below 8P";
    *bytes = (uint64_t)exact;
    return NULL;
}

const char *cli_read_size(const char *text, uint64_t *bytes)
{
    return scan_size(&text, "", bytes);
}

static const char *scan_range(const char **text, struct size_range *range)
{
    const char *problem = scan_size(text, ",:", &range->from);
    if (problem)
        return problem;
    range->to = range->from;
    if (**text == ':') {
        ++*text;
        problem = scan_size(text, ",", &range->to);
    }
    if (problem)
        return problem;
    if (range->from == 0 || range->to == 0)
        return "has a size of zero; give positive sizes";
    return range->from > range->to ? "has a reversed range; put the smaller size first" : NULL;
}

const char *cli_read_sizes(const char *text, struct size_range ranges[CLI_MAX_RANGES],
                           size_t *count)
{
    *count = 0;
    size_t found = 0;
    do {
        if (found == CLI_MAX_RANGES)
            return "has more than 1024 entries; use a range, as in 4K:256M";
        const char *problem = scan_range(&text, &ranges[found++]);
        if (problem == malformed)
            return "is not a size, range or list; write one like 4M, 4K:256M or 16K,1.5G";
        if (problem)
            return problem;
    } while (*text++ == ',');
    *count = found;
    return NULL;
}
