#include "number.h"

#include "base/error.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LENGTH = 64, MAX_RUNS = 8, EXACT_DIGITS = 15 };

/* Runs of digits, and the mark before each: "1.234,5" has three runs. */
struct spelling {
    size_t run_count;
    size_t length[MAX_RUNS];
    char mark[MAX_RUNS];
    char digits[MAX_LENGTH + 1];
    size_t digit_count;
};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* The length of the mark at `text`. A mark that cannot be a decimal mark is reported as a space. */
static size_t read_mark(const char *text, char *mark)
{
    static const char *const spaces[] = {" ", "'", "\xe2\x80\xaf", "\xe2\x80\x99"};
    *mark = *text;
    if (*text == '.' || *text == ',')
        return 1;
    *mark = ' ';
    for (size_t i = 0; *text && i < COUNT_OF(spaces); i++)
        if (strncmp(text, spaces[i], strlen(spaces[i])) == 0)
            return strlen(spaces[i]);
    return 0;
}

/* Returns what follows the digits and marks. */
static const char *read_runs(const char *text, struct spelling *spelling)
{
    spelling->digit_count = 0;
    for (size_t run = 0;; run++) {
        size_t before = spelling->digit_count;
        for (; is_digit(*text) && spelling->digit_count < MAX_LENGTH; text++)
            spelling->digits[spelling->digit_count++] = *text;
        spelling->length[run] = spelling->digit_count - before;
        spelling->run_count = run + 1;
        size_t mark_length = run + 1 < MAX_RUNS ? read_mark(text, &spelling->mark[run + 1]) : 0;
        if (mark_length == 0)
            return text;
        text += mark_length;
    }
}

/* Whether the first `count` runs are thousands, with one mark between them. */
static bool is_grouped(const struct spelling *spelling, size_t count)
{
    bool valid = spelling->length[0] >= 1 && spelling->length[0] <= 3 && spelling->digits[0] != '0';
    for (size_t run = 1; run < count; run++)
        valid = valid && spelling->length[run] == 3 && spelling->mark[run] == spelling->mark[1];
    return valid;
}

static bool find_decimals(const struct spelling *spelling, struct number *number)
{
    size_t last = spelling->run_count - 1;
    if (last == 0)
        return true;
    char mark = spelling->mark[last];
    if (mark == ' ')
        return is_grouped(spelling, last + 1);
    if (last > 1 && mark == spelling->mark[1]) {
        number->mark = mark == '.' ? MARK_COMMA : MARK_POINT;
        return is_grouped(spelling, last + 1);
    }
    number->mark = mark == '.' ? MARK_POINT : MARK_COMMA;
    number->decimals = (int)spelling->length[last];
    number->is_ambiguous = last == 1 && is_grouped(spelling, 2);
    return last == 1 || is_grouped(spelling, last);
}

static bool read_exponent(const char *text, struct number *number)
{
    if (*text != 'e' && *text != 'E')
        return *text == '\0';
    char *end;
    long exponent = strtol(text + 1, &end, 10);
    if (!is_digit(end[-1]) || text[1] == ' ' || *end || exponent < -200 || exponent > 200)
        return false;
    number->decimals -= (int)exponent;
    number->is_ambiguous = false;
    return true;
}

/* A double holds few digits and a small power of ten exactly, so their quotient is what strtod
 * would give, and comes sooner. */
static double value_of(struct spelling *spelling, int decimals)
{
    static const double powers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
    spelling->digits[spelling->digit_count] = '\0';
    if (decimals >= 0 && decimals < (int)COUNT_OF(powers) && spelling->digit_count <= EXACT_DIGITS)
        return (double)strtoll(spelling->digits, NULL, 10) / powers[decimals];
    char plain[MAX_LENGTH + 16];
    snprintf(plain, sizeof plain, "%se%d", spelling->digits, -decimals);
    return strtod(plain, NULL);
}

bool number_is_missing(const char *text)
{
    static const char *const words[] = {"",     "na",   "n/a",  "#n/a", "nan",
                                        "null", "none", "<na>", "-"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (tolower((unsigned char)*text) == *words[i] && strcasecmp(text, words[i]) == 0)
            return true;
    return false;
}

bool number_read(const char *text, struct number *number)
{
    *number = (struct number){.value = NAN};
    if (!*text)
        return true;
    struct spelling spelling;
    static const char minus[] = "\u2212"; /* as Nordic spreadsheets write it */
    size_t minus_bytes =
        *text == *minus && strstr(text, minus) == text ? strlen(minus) : *text == '-';
    const char *digits = text + minus_bytes + (*text == '+');
    const char *rest = read_runs(digits, &spelling);
    if (spelling.digit_count == 0)
        return number_is_missing(text);
    if (!find_decimals(&spelling, number) || !read_exponent(rest, number))
        return false;
    double size = value_of(&spelling, number->decimals);
    number->value = minus_bytes > 0 && size > 0 ? -size : size;
    return true;
}
