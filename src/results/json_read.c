#include "json_read.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST = 32 };

/* Each pass_ function moves `at` over what it names, or stops at the fault and returns false. */
static bool pass_one_of(const char **at, const char *letters)
{
    bool is_there = **at && strchr(letters, **at);
    *at += is_there;
    return is_there;
}

static bool pass_all_of(const char **at, const char *letters)
{
    size_t count = strspn(*at, letters);
    *at += count;
    return count > 0;
}

static bool pass_word(const char **at, const char *word)
{
    for (; *word && **at == *word; word++)
        ++*at;
    return !*word;
}

static bool pass_number(const char **at)
{
    static const char digits[] = "0123456789";
    pass_one_of(at, "-");
    if (!pass_one_of(at, "0") && !pass_all_of(at, digits))
        return false;
    if (pass_one_of(at, ".") && !pass_all_of(at, digits))
        return false;
    if (!pass_one_of(at, "eE"))
        return true;
    pass_one_of(at, "+-");
    return pass_all_of(at, digits);
}

static bool pass_escape(const char **at)
{
    if (!pass_one_of(at, "u"))
        return pass_one_of(at, "\"\\/bfnrt");
    int digits = 0;
    for (; digits < 4 && isxdigit((unsigned char)**at); digits++)
        ++*at;
    return digits == 4;
}

static bool pass_string(const char **at)
{
    if (!pass_one_of(at, "\""))
        return false;
    while (!pass_one_of(at, "\""))
        if ((unsigned char)**at < ' ' || (*(*at)++ == '\\' && !pass_escape(at)))
            return false;
    return true;
}

static bool pass_mark(const char **at, const char *marks)
{
    pass_all_of(at, JSON_SPACE);
    bool is_there = pass_one_of(at, marks);
    pass_all_of(at, JSON_SPACE);
    return is_there;
}

static bool pass_value(const char **at, int depth) // NOLINT(misc-no-recursion): DEEPEST bounds it
{
    char first = **at;
    if (first == '"')
        return pass_string(at);
    if (first == 't' || first == 'f' || first == 'n')
        return pass_word(at, first == 't' ? "true" : first == 'f' ? "false" : "null");
    if (depth == DEEPEST || !pass_mark(at, "[{"))
        return pass_number(at);
    const char *closer = first == '{' ? "}" : "]";
    if (pass_mark(at, closer))
        return true;
    do {
        if ((first == '{' && !(pass_string(at) && pass_mark(at, ":"))) ||
            !pass_value(at, depth + 1))
            return false;
    } while (pass_mark(at, ","));
    return pass_mark(at, closer);
}

const char *json_check(const char *text, const char *end, const char **fault)
{
    const char *value = *fault = text + strspn(text, JSON_SPACE);
    if (!pass_value(fault, 0))
        return NULL;
    pass_all_of(fault, JSON_SPACE);
    return *fault == end ? value : NULL;
}

const char *json_first(const char *container)
{
    return container && pass_mark(&container, "[{") && !strchr("]}", *container) ? container : NULL;
}

const char *json_next(const char *item)
{
    return item && pass_value(&item, 0) && pass_mark(&item, ",:") ? item : NULL;
}

const char *json_member(const char *object, const char *key)
{
    char name[64];
    for (const char *at = object && *object == '{' ? json_first(object) : NULL; at;
         at = json_next(json_next(at)))
        if (json_ascii(at, name, sizeof name) && strcmp(name, key) == 0)
            return json_next(at);
    return NULL;
}

double json_number(const char *value)
{
    return value && strchr("-0123456789", *value) ? strtod(value, NULL) : NAN;
}

bool json_ascii(const char *value, char *text, size_t size)
{
    size_t length = 0;
    if (!value || *value++ != '"')
        return false;
    for (; *value != '"' && length + 1 < size; value++) {
        long letter = (unsigned char)*value;
        if (letter == '\\' && *++value == 'u') {
            letter = strtol((char[]){value[1], value[2], value[3], value[4], 0}, NULL, 16);
            value += 4;
        } else if (letter == '\\') {
            letter = strchr("\"\\/", *value) ? (unsigned char)*value : 0;
        }
        if (letter < ' ' || letter > '~')
            return false;
        text[length++] = (char)letter;
    }
    text[length] = '\0';
    return *value == '"';
}
