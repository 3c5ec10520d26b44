/* The kernels that use a buffer. */
#include "tune.h"

#include "experiments/profile/kernel_name.h"

#include <stdlib.h>
#include <string.h>

struct code tune_kernel_names(const struct buffer_label *label, bool is_brief)
{
    struct code names = {""};
    struct buffer_label copy = *label;
    char *rest = NULL;
    for (char *name = strtok_r(copy.kernels, "\n", &rest); name;
         name = strtok_r(NULL, "\n", &rest)) {
        char *plain = kernel_name_demangle(name), *shown = plain ? plain : name;
        struct phrase line =
            is_brief ? phrase_of("    %s\n", kernel_name_brief(name).text) : (struct phrase){""};
        if (!is_brief)
            TEXT_APPEND(names.text, "%s%s", *names.text ? "; " : "", shown);
        else if (!strstr(names.text, line.text))
            TEXT_APPEND(names.text, "%s", line.text);
        free(plain);
    }
    return names;
}
