/* Option tables to getopt_long, and the checked command line. */
#include "cli/value.h"

#include "base/alloc.h"
#include "base/error.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    GETOPT_OPERAND = 1,
    GETOPT_FIRST_LONG = 256, /* plus the option's index */
};

struct cli_args {
    const struct cli_option *const *options;
    size_t option_count;
    char **values; /* one per option; NULL where it was not given */
    const char **operands;
    size_t operand_count;
};

/* How many bytes of `word` and `name` are left once their common start and end are taken off. */
static size_t difference(const char *word, size_t length, const char *name)
{
    size_t name_length = strlen(name);
    size_t shorter = length < name_length ? length : name_length;
    size_t same = 0;
    while (same < shorter && strncasecmp(word + same, name + same, 1) == 0)
        same++;
    for (size_t back = 1; same < shorter && word[length - back] == name[name_length - back]; back++)
        same++;
    return length + name_length - shorter - same;
}

/* The option that `word` abbreviates or, failing that, misspells; NULL if none is close. */
static const char *likely_name(const struct cli_args *args, const char *word, size_t length)
{
    const char *likely = NULL;
    size_t least = length > 3 ? 3 : 1;
    for (size_t i = 0; i < args->option_count && length > 0; i++) {
        const char *name = args->options[i]->name;
        size_t cost = strncasecmp(name, word, length) == 0 ? 0 : difference(word, length, name);
        if (cost < least || (cost == 0 && strlen(name) == length)) {
            least = cost;
            likely = name;
        }
    }
    return likely;
}

static bool refuse_unknown(const struct cli_args *args, const char *word)
{
    size_t dashes = strspn(word, "-");
    size_t length = strcspn(word, "=");
    const char *likely = likely_name(args, word + dashes, length - dashes);
    int shown = length < 100 ? (int)length : 100;
    if (likely)
        return failure(STATUS_USAGE, "unknown option '%.*s'; did you mean --%s?", shown, word,
                       likely);
    return failure(STATUS_USAGE, "unknown option '%.*s'; --help lists the options", shown, word);
}

/* Whether `word`, after its dashes, is the option's whole name. */
static bool spells_out(const char *word, const struct cli_option *option)
{
    word += strspn(word, "-");
    size_t length = strcspn(word, "=");
    return length == strlen(option->name) && strncmp(word, option->name, length) == 0;
}

/* The index of the option that getopt_long found in `word`; option_count if there is none. This is
 * stricter than getopt_long, which takes --form for --format, and -output for -o utput. */
static size_t find_option(const struct cli_args *args, int code, const char *word)
{
    size_t index = 0;
    for (; index < args->option_count; index++) {
        const struct cli_option *option = args->options[index];
        if (code == GETOPT_FIRST_LONG + (int)index && spells_out(word, option))
            break;
        if (code != 0 && code == option->letter && !spells_out(word, option))
            break;
    }
    return index;
}

static bool keep_value(struct cli_args *args, size_t index, const char *text)
{
    const struct cli_option *option = args->options[index];
    char *earlier = args->values[index];
    bool extends = earlier && (option->type == CLI_SIZES || option->type == CLI_CHOICES);
    size_t size = (extends ? strlen(earlier) + 1 : 0) + strlen(text) + 1;
    char *value = alloc_array(size, 1);
    if (!value)
        return false;
    snprintf(value, size, "%s%s%s", extends ? earlier : "", extends ? "," : "", text);
    free(earlier);
    args->values[index] = value;
    return cli_check_value(option, value);
}

static bool take_option(struct cli_args *args, int code, const char *word)
{
    bool refused = code == '?' || code == ':';
    size_t index = find_option(args, refused ? optopt : code, word);
    if (index == args->option_count)
        return refuse_unknown(args, word);
    const struct cli_option *option = args->options[index];
    if (option->type == CLI_FLAG)
        return refused
                   ? failure(STATUS_USAGE, "--%s takes no value, but got '%.100s'; give it alone",
                             option->name, word)
                   : keep_value(args, index, "");
    if (refused || strncmp(optarg, "--", 2) == 0) /* it would swallow the next option */
        return failure(STATUS_USAGE, "--%s has no value; write --%s %s", option->name, option->name,
                       option->value_name ? option->value_name : "VALUE");
    return keep_value(args, index, optarg);
}

static void describe_options(const struct cli_args *args, struct option *longs, char *letters)
{
    *letters++ = '-'; /* operands come in order, and argv stays as it is */
    *letters++ = ':';
    for (size_t i = 0; i < args->option_count; i++) {
        const struct cli_option *option = args->options[i];
        int has_value = option->type == CLI_FLAG ? no_argument : required_argument;
        longs[i] = (struct option){option->name, has_value, NULL, GETOPT_FIRST_LONG + (int)i};
        if (option->letter)
            *letters++ = option->letter;
        if (option->letter && has_value)
            *letters++ = ':';
    }
}

static bool take_words(struct cli_args *args, int argc, char **argv, const struct option *longs,
                       const char *letters)
{
    optind = 0; /* starts afresh */
    for (int at = 1, code; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;
         at = optind) {
        if (code == GETOPT_OPERAND)
            args->operands[args->operand_count++] = argv[at];
        else if (!take_option(args, code, argv[at]))
            return false;
    }
    for (; optind < argc; optind++) /* after "--" */
        args->operands[args->operand_count++] = argv[optind];
    return true;
}

struct cli_args *cli_parse(const struct cli_option *const *options, int argc, char **argv)
{
    struct cli_args *args = alloc_array(1, sizeof *args);
    if (!args)
        return NULL;
    args->options = options;
    while (options[args->option_count])
        args->option_count++;
    args->values = alloc_array(args->option_count, sizeof *args->values);
    args->operands = alloc_array((size_t)argc, sizeof *args->operands);
    struct option *longs = alloc_array(args->option_count + 1, sizeof *longs);
    char *letters = alloc_array(2 * args->option_count + 3, 1);
    bool ok = args->values && args->operands && longs && letters;
    if (ok)
        describe_options(args, longs, letters);
    ok = ok && take_words(args, argc, argv, longs, letters);
    free(longs);
    free(letters);
    if (!ok)
        cli_free(args);
    return ok ? args : NULL;
}

void cli_free(struct cli_args *args)
{
    if (!args)
        return;
    for (size_t i = 0; args->values && i < args->option_count; i++)
        free(args->values[i]);
    free(args->values);
    free(args->operands);
    free(args);
}

static const char *given_text(const struct cli_args *args, const struct cli_option *option)
{
    for (size_t i = 0; i < args->option_count; i++)
        if (args->options[i] == option)
            return args->values[i];
    return NULL;
}

bool cli_given(const struct cli_args *args, const struct cli_option *option)
{
    return given_text(args, option) != NULL;
}

const char *cli_text(const struct cli_args *args, const struct cli_option *option)
{
    const char *text = given_text(args, option);
    return text ? text : option->preset;
}

size_t cli_operand_count(const struct cli_args *args)
{
    return args->operand_count;
}

const char *cli_operand(const struct cli_args *args, size_t index)
{
    return index < args->operand_count ? args->operands[index] : NULL;
}
