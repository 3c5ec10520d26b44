/* Checks and reads the values of options. */
#include "value.h"

#include "base/error.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { QUOTED_BYTES = 100 }; /* more of a wrong value would bury the remedy */

static int find_word(const char *(*choice)(size_t index), const char *word, size_t length)
{
    for (; length > 0 && *word == ' '; length--)
        word++;
    while (length > 0 && word[length - 1] == ' ')
        length--;
    for (size_t i = 0; choice(i); i++)
        if (strlen(choice(i)) == length && strncasecmp(choice(i), word, length) == 0)
            return (int)i;
    return -1;
}

int cli_find_choice(const char *(*choice)(size_t index), const char *word)
{
    return find_word(choice, word, strlen(word));
}

/* Returns NULL, or the first word of the list that is no choice. */
static const char *read_choices(const struct cli_option *option, const char *text,
                                int chosen[CLI_MAX_CHOICES], size_t *count)
{
    *count = 0;
    do {
        size_t length = strcspn(text, ",");
        int index = find_word(option->choice, text, length);
        if (index < 0)
            return text;
        size_t at = 0;
        while (at < *count && chosen[at] != index)
            at++;
        if (at == *count && at < CLI_MAX_CHOICES)
            chosen[(*count)++] = index;
        text += length;
    } while (*text++ == ',');
    return NULL;
}

static bool is_percentage(const struct cli_option *option)
{
    return option->value_name && strcmp(option->value_name, "PERCENT") == 0;
}

/* NAN unless the text is a plain decimal number: no hexadecimal, "inf" or "nan". */
static double read_number(const struct cli_option *option, const char *text)
{
    if (option->type == CLI_SIZE) {
        uint64_t bytes;
        return cli_read_size(text, &bytes) ? NAN : (double)bytes;
    }
    char *end;
    double number = strtod(text, &end) + 0.0; /* the sum turns -0 into 0 */
    const char *allowed = option->type == CLI_INTEGER ? "+-0123456789" : "+-0123456789.eE";
    bool has_sign = is_percentage(option) && (strcmp(end, "%") == 0 || strcmp(end, " %") == 0);
    return end == text || (*end && !has_sign) || text + strspn(text, allowed) != end ? NAN : number;
}

static double upper_limit(const struct cli_option *option)
{
    return option->max > option->min ? fmin(option->max, (double)CLI_MAX_WHOLE)
                                     : (double)CLI_MAX_WHOLE;
}

static bool refuse(const struct cli_option *option, const char *text, const char *problem)
{
    return failure(STATUS_USAGE, "--%s '%.*s%s' %s", option->name, QUOTED_BYTES, text,
                   strlen(text) > QUOTED_BYTES ? "..." : "", problem);
}

static bool check_number(const struct cli_option *option, const char *text)
{
    double number = read_number(option, text);
    if (number >= option->min && number <= upper_limit(option))
        return true;
    const char *wanted = option->type == CLI_INTEGER ? "a whole number" : "a number";
    struct phrase problem =
        phrase_of("is %s%s; give %s from %.16g to %.16g", isnan(number) ? "not " : "out of range",
                  isnan(number) ? wanted : "", isnan(number) ? "one" : wanted, option->min,
                  upper_limit(option));
    return refuse(option, text, problem.text);
}

static bool check_size_limits(const struct cli_option *option, const char *text, uint64_t bytes)
{
    bool small = (double)bytes < option->min;
    if (!small && (double)bytes <= upper_limit(option))
        return true;
    struct phrase problem =
        phrase_of("is too %s %s", small ? "small; give at least" : "large; give at most",
                  units_size(small ? option->min : upper_limit(option)).text);
    return refuse(option, text, problem.text);
}

static bool check_size(const struct cli_option *option, const char *text)
{
    uint64_t bytes;
    const char *problem = cli_read_size(text, &bytes);
    return problem ? refuse(option, text, problem) : check_size_limits(option, text, bytes);
}

static bool check_sizes(const struct cli_option *option, const char *text)
{
    struct size_range ranges[CLI_MAX_RANGES];
    size_t count;
    const char *problem = cli_read_sizes(text, ranges, &count);
    if (problem)
        return refuse(option, text, problem);
    for (size_t i = 0; i < count; i++)
        if (!check_size_limits(option, text, ranges[i].from) ||
            !check_size_limits(option, text, ranges[i].to))
            return false;
    return true;
}

static bool refuse_choice(const struct cli_option *option, const char *word, size_t length)
{
    return failure(STATUS_USAGE, "unknown --%s '%.*s'; choose from %s", option->name,
                   length < QUOTED_BYTES ? (int)length : QUOTED_BYTES, word,
                   cli_join_choices(option->choice, ", ").text);
}

static bool check_choices(const struct cli_option *option, const char *text)
{
    int chosen[CLI_MAX_CHOICES];
    size_t count;
    const char *unknown = read_choices(option, text, chosen, &count);
    return !unknown || refuse_choice(option, unknown, strcspn(unknown, ","));
}

bool cli_check_value(const struct cli_option *option, const char *text)
{
    switch (option->type) {
    case CLI_INTEGER:
    case CLI_REAL:
        return check_number(option, text);
    case CLI_SIZE:
        return check_size(option, text);
    case CLI_SIZES:
        return check_sizes(option, text);
    case CLI_CHOICE:
        return cli_find_choice(option->choice, text) >= 0 ||
               refuse_choice(option, text, strlen(text));
    case CLI_CHOICES:
        return check_choices(option, text);
    case CLI_TEXT:
    case CLI_PATH:
        return *text || refuse(option, text, "is empty; give it a value");
    default:
        return true;
    }
}

double cli_number(const struct cli_args *args, const struct cli_option *option)
{
    const char *text = cli_text(args, option);
    return text ? read_number(option, text) : NAN;
}

int cli_choice(const struct cli_args *args, const struct cli_option *option)
{
    const char *text = cli_text(args, option);
    return text ? cli_find_choice(option->choice, text) : -1;
}

size_t cli_choices(const struct cli_args *args, const struct cli_option *option,
                   int chosen[CLI_MAX_CHOICES])
{
    const char *text = cli_text(args, option);
    size_t count;
    return text && !read_choices(option, text, chosen, &count) ? count : 0;
}

size_t cli_sizes(const struct cli_args *args, const struct cli_option *option,
                 struct size_range ranges[CLI_MAX_RANGES])
{
    const char *text = cli_text(args, option);
    size_t count;
    return text && !cli_read_sizes(text, ranges, &count) ? count : 0;
}
