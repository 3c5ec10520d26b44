/* Any bytes are either refused with a message, or read into rows whose reading makes sense. */
#include "fuzz.h"

#include "output/levels_summary/levels_summary.h"
#include "results/csv_read.h"

#include <string.h>

static void check_levels(const struct read_curve *read)
{
    for (size_t i = 0; i < read->levels.count; i++) {
        const struct level *level = &read->levels.level[i];
        REQUIRE(*level->name);
        REQUIRE(level_latency(level) > 0 && isfinite(level_latency(level)));
        REQUIRE(level->first <= level->last && level->last < read->curve.count);
        REQUIRE(i == 0 || level[-1].last < level->first);
        REQUIRE(isnan(level->fits_bytes) ||
                level->fits_bytes == read->curve.points[level->last].ws_bytes);
        REQUIRE(!(level->halfway_bytes < level->fits_bytes / 1.005));
    }
}

static void check_reading(const struct table *rows)
{
    struct curves curves;
    REQUIRE(curves_from_rows(rows, &curves));
    for (size_t i = 0; i < curves.count; i++)
        check_levels(&curves.curve[i]);
    struct result result;
    result_init(&result, "levels");
    REQUIRE(levels_summary_add(&result, rows, &curves));
    levels_summary_warn(&result, &curves);
    result_free(&result);
    curves_free(&curves);
}

static void check_input(const uint8_t *data, size_t size, const char *columns)
{
    error_clear();
    FILE *stream = fmemopen((void *)data, size, "r");
    REQUIRE(stream != NULL);
    struct table rows = {0};
    if (csv_read_stream(stream, "input", columns, &rows)) {
        REQUIRE(error_status() == STATUS_OK && rows.row_count > 0);
        for (size_t row = 0; row < rows.row_count; row++)
            REQUIRE(*table_text(&rows, row, "kind") && !(table_number(&rows, row, "ws_bytes") < 0));
        check_reading(&rows);
    } else {
        REQUIRE(error_status() == STATUS_FAILED && rows.row_count == 0);
        REQUIRE(strstr(error_text(), "input, line ") == error_text());
    }
    table_free(&rows);
    fclose(stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_input(data, size, NULL);
    check_input(data, size, size % 2 ? "ws_mib=1,latency_ns=2" : "ws=size,latency_ns=1xPTR");
    return 0;
}
