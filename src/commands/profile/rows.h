#pragma once

#include "experiments/profile/findings.h"
#include "results/result.h"

#include <sys/types.h>

/* The rows of one process, and the findings `profiles` and `kernels`. */
void profile_put_rows(struct result *result, const struct findings *findings, pid_t pid);
