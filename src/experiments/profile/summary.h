/* Findings in words. */
#pragma once

#include "base/text.h"
#include "findings.h"

enum { SUMMARY_LEAST_WIDTH = 80 };

/* One screen of lines, without a heading. The caller frees it; NULL on failure. */
char *summary_of_findings(const struct findings *findings, size_t width);
/* "streams 204 MiB at 91% of this GPU's measured bandwidth" */
struct phrase summary_of_kernel(const struct findings *findings,
                                const struct merged_kernel *kernel);
/* What to do next, in a sentence or two. */
struct phrase summary_of_advice(const struct findings *findings);
/* What L2 can give and why. The kernels need no cold or warm times if the GPU mostly waits. */
struct phrase summary_in_brief(const struct findings *findings);
/* "gather (36%)", and if anything was found of it, a colon, the separator and that. */
struct phrase summary_of_cost(const struct findings *findings, const struct merged_kernel *kernel,
                              const char *separator);
