/* Text that is written piece by piece, and then becomes one part of a result. */
#ifndef L2CHASE_DRAFT_H
#define L2CHASE_DRAFT_H

#include "result.h"

#include <stdio.h>

struct draft {
    FILE *stream;
    char *text;
    size_t length;
};

bool draft_open(struct draft *draft);
/* Hands the text to result_say or one of its kind, and frees it. */
void draft_close(struct draft *draft, struct result *result,
                 void (*add)(struct result *result, const char *format, ...));

#endif
