#pragma once

#include "measure/point.h"
#include "results/table.h"

#include <string.h>

/* What a row's `status` says. One that says nothing is ok, and an unknown word counts as noisy. */
static inline enum point_status row_status(const struct table *table, size_t row)
{
    const char *word = table_text(table, row, COL(status));
    for (enum point_status status = POINT_OK; status <= POINT_DISTURBED; status++)
        if (strcmp(word, point_status_name(status)) == 0)
            return status;
    return *word ? POINT_NOISY : POINT_OK;
}
