/* A framework's kernels are a few templates, whose first named argument says what they do. So a
 * long name becomes its function, that operation and the type of its elements. */
#include "kernel_name.h"

#include "base/text.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { SHORT_LETTERS = 32, MOST_LETTERS = 96, MOST_OPERATIONS = 2 };

/* Lists of words, in lower case. The first says nothing of any kernel; a name with one of the
 * second holds settings, and is no operation. */
#define FILLERS                                                                                    \
    " kernel kernel2 cuda gpu impl internal functor func wrapper op ops t nocast vectorized "      \
    "unrolled launch template "
#define SETTINGS " params traits config policy offset array tuple tensor type constant "
#define REALS " float double half __half half_t bfloat16 __nv_bfloat16 bfloat16_t float2 float4 "
#define INTEGERS " bool char short int long "
#define KEYWORDS " void const signed unsigned true false operator lambda "

/* By the C++ runtime, which is loaded only here. */
char *kernel_name_demangle(const char *symbol)
{
    void *runtime = strncmp(symbol, "_Z", 2) == 0 ? dlopen("libstdc++.so.6", RTLD_LAZY) : NULL;
    char *(*decode)(const char *, char *, size_t *, int *) =
        runtime ? dlsym(runtime, "__cxa_demangle") : NULL;
    return decode ? decode(symbol, NULL, NULL, &(int){0}) : NULL;
}

static bool is_letter(char c)
{
    return isalnum((unsigned char)c) || c == '_' || (unsigned char)c >= 0x80;
}

static int name_length(const char *text)
{
    int length = 0;
    while (is_letter(text[length]))
        length++;
    return length;
}

static bool is_in(const char *list, const char *word, int length)
{
    return strcasestr(list, phrase_of(" %.*s ", length, word).text);
}

/* The first word of "CUDAFunctor_add" is "CUDA". */
static int word_length(const char *text)
{
    const unsigned char *at = (const unsigned char *)text + 1;
    while (is_letter((char)*at) && *at != '_' &&
           !(isupper(*at) && (islower(at[-1]) || (isupper(at[-1]) && islower(at[1])))))
        at++;
    return (int)(at - (const unsigned char *)text);
}

/* A name without its fillers; empty if it has a word of `refused`. */
static struct phrase stem_of(const char *name, const char *refused)
{
    struct phrase stem = {""};
    for (const char *word = name; is_letter(*word);) {
        bool is_apart = *word == '_';
        word += strspn(word, "_");
        int length = is_letter(*word) ? word_length(word) : 0;
        if (is_in(refused, word, length))
            return (struct phrase){""};
        if (length && !is_in(FILLERS, word, length))
            phrase_add(&stem, is_apart ? "_" : "", "%.*s", length, word);
        word += length;
    }
    return stem;
}

/* Past the name, bracketed text or single character at `text`. */
static const char *after(const char *text)
{
    if (is_letter(*text))
        return text + name_length(text);
    int depth = 0;
    do
        depth += (strchr("<({[", *text) != NULL) - (strchr(">)}]", *text) != NULL);
    while (*++text && depth > 0);
    return text;
}

struct signature {
    const char *scope, *function; /* the last two names before the parameters */
    const char *arguments, *end;  /* of the template, in their brackets */
};

static struct signature signature_of(const char *text)
{
    struct signature found = {"", "", text, text};
    for (const char *at = text; *at && (*at != '(' || at != found.end || at == text);
         at = after(at)) {
        if (is_letter(*at))
            found = (struct signature){at > text && at[-1] == ':' ? found.function : "", at,
                                       after(at), after(at)};
        else if (*at == '<')
            found.end = after(at);
    }
    return found;
}

static struct phrase without_namespaces(const char *from, const char *to)
{
    struct phrase plain = {""};
    for (const char *at = from, *next; at < to; at = next) {
        next = is_letter(*at) || *at == '(' ? after(at) : at + 1;
        if (strncmp(next, "::", 2) == 0)
            next += 2;
        else if (*at != '(' && !(*at == ' ' && *next == '>'))
            TEXT_APPEND(plain.text, "%.*s", (int)(next - at), at);
    }
    return plain;
}

/* A lambda's parameters have the type of the elements, and those of other functions do not. */
static const char *next_in_types(const char *at)
{
    if (strncmp(at, "lambda(", strlen("lambda(")) == 0)
        return at + strlen("lambda(");
    return is_letter(*at) || *at == '(' ? after(at) : at + 1;
}

static struct phrase first_of(const char *list, const char *from, const char *to)
{
    for (const char *at = from; at < to; at = next_in_types(at))
        if (is_letter(*at) && is_in(list, at, name_length(at)))
            return stem_of(at, "");
    return (struct phrase){""};
}

/* Adds what one argument says. Parameters of functions, and what settings hold, are passed over. */
static int add_operations(struct phrase *name, const char *from, const char *to)
{
    int count = 0;
    for (const char *at = from, *next; at < to && count < MOST_OPERATIONS; at = next) {
        next = *at == '<' ? at + 1 : after(at);
        int length = (int)(next - at);
        if (!is_letter(*at) || isdigit((unsigned char)*at) || *next == ':' ||
            is_in(REALS INTEGERS KEYWORDS, at, length))
            continue;
        struct phrase stem = stem_of(at, SETTINGS);
        if (*next == '<' && !*stem.text && *stem_of(at, "").text)
            next = after(next);
        if (*stem.text && !strcasestr(name->text, stem.text)) {
            if (strncmp(stem.text, name->text, strlen(name->text)) == 0)
                *name->text = '\0';
            phrase_add(name, " ", "%s", stem.text);
            count++;
        }
    }
    return count;
}

static struct phrase abridge(const char *text)
{
    struct signature parts = signature_of(text);
    struct phrase name = without_namespaces(parts.function, parts.end);
    struct phrase stem = stem_of(parts.function, "");
    if (*stem.text && (parts.arguments == parts.end || strlen(name.text) <= SHORT_LETTERS))
        return name;
    name = *stem.text ? stem : stem_of(parts.scope, "");
    struct phrase type = first_of(REALS, parts.arguments, parts.end);
    for (const char *from = parts.arguments + 1, *to = from; from < parts.end; from = ++to) {
        while (to < parts.end - 1 && *to != ',')
            to = after(to);
        if (add_operations(&name, from, to) > 0) {
            type = *type.text ? type : first_of(INTEGERS, from, to);
            break;
        }
    }
    if (!*name.text)
        return without_namespaces(parts.function, parts.end);
    return *type.text ? phrase_of("%s<%s>", name.text, type.text) : name;
}

struct kernel_name kernel_name_brief(const char *symbol)
{
    char *plain = kernel_name_demangle(symbol);
    struct phrase whole = plain ? abridge(plain) : phrase_of("%s", symbol);
    free(plain);
    struct kernel_name name = {""};
    for (const char *at = whole.text; *at;) {
        size_t bytes = text_printable_bytes(at);
        if (strlen(name.text) + bytes > MOST_LETTERS)
            break;
        if (bytes && !strchr(",;\"", *at))
            TEXT_APPEND(name.text, "%.*s", (int)bytes, at);
        at += bytes ? bytes : 1;
    }
    return *name.text ? name : (struct kernel_name){"unnamed"};
}
