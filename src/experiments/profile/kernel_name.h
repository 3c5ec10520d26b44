/* Kernels' names for people. */
#pragma once

struct kernel_name {
    char text[104];
};

/* As its author wrote it. NULL if it is not mangled; else the caller frees it. */
char *kernel_name_demangle(const char *symbol);
/* What says most about it, with no comma or quote. Different kernels can get the same. */
struct kernel_name kernel_name_brief(const char *symbol);
