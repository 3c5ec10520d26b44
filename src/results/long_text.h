/* Text that is written piece by piece, and then becomes one part of a result. */
#pragma once

#include "result.h"

#include <stdio.h>

struct long_text {
    FILE *stream;
    char *text;
    size_t length;
};

bool long_text_open(struct long_text *draft);
/* Hands the text to result_say or one of its kind, and frees it. */
void long_text_close(struct long_text *draft, struct result *result,
                     void (*add)(struct result *result, const char *format, ...));
