/* Kernels' names as their authors wrote them. */
#include "tune.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { BRIEF_LETTERS = 96 };

/* By the C++ runtime, which is loaded only here. NULL for a name that is not mangled. */
static char *demangle(const char *name)
{
    void *runtime = dlopen("libstdc++.so.6", RTLD_LAZY);
    char *(*decode)(const char *, char *, size_t *, int *) =
        runtime ? dlsym(runtime, "__cxa_demangle") : NULL;
    return decode && strncmp(name, "_Z", 2) == 0 ? decode(name, NULL, NULL, &(int){0}) : NULL;
}

/* A framework's kernels differ mainly in their template arguments, so those stay. */
static struct phrase abridge(char *name)
{
    static const char *const fillers[] = {"void ", "(anonymous namespace)::"};
    for (size_t i = 0; i < COUNT_OF(fillers); i++)
        for (char *at = NULL; (at = strstr(name, fillers[i]));)
            memmove(at, at + strlen(fillers[i]), strlen(at + strlen(fillers[i])) + 1);
    char *to = name;
    int depth = 0;
    /* A bracket straight after a name opens parameters; another is a cast of a template argument.
     */
    for (const char *from = name; *from && (*from != '(' || to == name || strchr(" <", to[-1]));
         from++) {
        depth += (*from == '<') - (*from == '>');
        if (from[0] == ':' && from[1] == ':') {
            while (to > name && (isalnum((unsigned char)to[-1]) || to[-1] == '_'))
                to--;
            from++;
        } else {
            *to++ = *from;
        }
    }
    *to = '\0';
    return phrase_of("%.*s%s", BRIEF_LETTERS, name,
                     depth > 0 || to - name > BRIEF_LETTERS ? "..." : "");
}

struct code tune_kernel_names(const struct buffer_label *label, bool is_brief)
{
    struct code names = {""};
    struct buffer_label copy = *label;
    char *rest = NULL;
    for (char *name = strtok_r(copy.kernels, "\n", &rest); name;
         name = strtok_r(NULL, "\n", &rest)) {
        char *plain = demangle(name), *shown = plain ? plain : name;
        struct phrase line =
            is_brief ? phrase_of("    %s\n", abridge(shown).text) : (struct phrase){""};
        if (!is_brief)
            TEXT_APPEND(names.text, "%s%s", *names.text ? "; " : "", shown);
        else if (!strstr(names.text, line.text))
            TEXT_APPEND(names.text, "%s", line.text);
        free(plain);
    }
    return names;
}
