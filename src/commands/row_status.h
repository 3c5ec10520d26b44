#pragma once

#include "measure/point.h"
#include "results/figure.h"

#include <string.h>

/* What a row's `status` says. One that says nothing is ok, and an unknown word counts as noisy. */
static inline enum point_status row_status_at(const struct table *table, size_t row, int column)
{
    const char *word = table_text_at(table, row, column);
    for (enum point_status status = POINT_OK; status <= POINT_DISTURBED; status++)
        if (strcmp(word, point_status_name(status)) == 0)
            return status;
    return *word ? POINT_NOISY : POINT_OK;
}

static inline enum point_status row_status(const struct table *table, size_t row)
{
    return row_status_at(table, row, table_find(table, COL(status)));
}

static inline enum trust trust_of_status(enum point_status status)
{
    return status == POINT_DISTURBED ? TRUST_DISTURBED
           : status == POINT_OK      ? TRUST_OK
                                     : TRUST_NOISY;
}
