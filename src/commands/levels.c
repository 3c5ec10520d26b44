/* l2chase levels: the reading of a recorded sweep. */
#include "app/columns_option.h"
#include "app/command.h"
#include "commands/compare/read.h"
#include "commands/report/report.h"
#include "output/levels_summary/levels_summary.h"
#include "results/csv_read.h"

#include <string.h>

/* Files from other tools have no run_id, so their names keep them apart. */
static bool read_sweep(const char *path, const char *columns, bool is_one_of_many,
                       struct table *rows)
{
    size_t first_row = rows->row_count;
    struct report_path sweep = report_path(path, "sweep", ".csv");
    if (!csv_read_file_as(recordings_is_folder(path) ? sweep.text : path, columns, rows))
        return false;
    if (table_count(rows, first_row, COL(kind), "sweep") == 0)
        return failure(STATUS_FAILED, "%s holds a result of kind %s, and no sweep; %s", path,
                       table_text(rows, first_row, COL(kind)),
                       "record one with l2chase -o FILE.csv");
    int column = is_one_of_many ? table_add_column(rows, COL(file), COLUMN_TEXT, 0) : -1;
    for (size_t row = first_row; column >= 0 && row < rows->row_count; row++)
        table_set_text(rows, row, column, path);
    return true;
}

static bool add_level_rows(struct result *result)
{
    const struct result_part *part = result->parts;
    while (part->type != PART_FINDING || strcmp(part->text, "levels") != 0)
        part = part->next;
    for (size_t row = 0; row < part->table.row_count; row++) {
        if (!table_add_row(&result->rows))
            return false;
        table_put_row(&result->rows, &part->table, row);
        if (!result_end_row(result))
            return false;
    }
    return true;
}

static void warn_without_levels(struct result *result, const struct curves *curves)
{
    const struct read_curve *first = NULL;
    size_t count = 0;
    for (const struct read_curve *read = curves->curve; read < curves->curve + curves->count;
         read++)
        if (read->levels.count == 0 && read->levels.disagreement.sizes == 0 && count++ == 0)
            first = read;
    if (!first)
        return;
    struct phrase which = phrase_of("the curve");
    if (curves->count > 1)
        which = phrase_of("%zu of %zu curves", count, curves->count);
    if (curves->count > 1 && *first->curve.mode)
        TEXT_APPEND(which.text, ", such as that of %s", first->curve.mode);
    result_warn(result, "no level in %s: %s", which.text, levels_summary_why_none(first).text);
}

static void judge_curves(struct result *result, const struct curves *curves)
{
    size_t kept = 0;
    size_t disturbed = 0;
    for (size_t i = 0; i < curves->count; i++) {
        kept += curves->curve[i].curve.count;
        disturbed += curves->curve[i].disturbed_rows;
        if (curves->curve[i].levels.disagreement.sizes > 0)
            result->status = STATUS_UNTRUSTED;
    }
    levels_summary_warn(result, curves);
    warn_without_levels(result, curves);
    if (disturbed > kept) {
        result_warn(result, "most rows are disturbed, so the levels cannot be trusted");
        result->status = STATUS_UNTRUSTED;
    }
}

static bool add_reading(struct result *result, const struct table *rows)
{
    struct curves curves;
    if (!curves_from_rows(rows, &curves))
        return false;
    const char *device = table_text(rows, curves.curve[0].setup_row, COL(device));
    if (curves.setup_count == 1 && *device)
        result_heading(result, "%s", device);
    bool is_done = levels_summary_add(result, rows, &curves) && add_level_rows(result);
    judge_curves(result, &curves);
    curves_free(&curves);
    return is_done;
}

static bool run(const struct cli_args *args, struct result *result)
{
    size_t count = cli_operand_count(args);
    if (count == 0)
        return failure(STATUS_USAGE, "levels needs a recording; name a CSV file, or - for a pipe");
    struct table rows = {0};
    bool is_read = recordings_spare_folders(args, cli_text(args, &option_output));
    for (size_t i = 0; is_read && i < count; i++)
        is_read =
            read_sweep(cli_operand(args, i), cli_text(args, &option_columns), count > 1, &rows);
    bool is_done = is_read && add_reading(result, &rows);
    table_free(&rows);
    return is_done;
}

const struct command command_levels = {
    .name = "levels",
    .summary = "read the cache levels and the verdict between modes from a recorded sweep",
    .details = "Finds the plateaus of each curve, and gives each level's latency, the largest size "
               "that still fits and the size half-way to the next level. With two or more modes it "
               "also gives their paired difference on each level. A file needs only a size and a "
               "latency, such as "
               "ws_bytes and latency_ns, and may come from another tool or through a "
               "spreadsheet. A FILE of - is standard input, and a DIR is the folder of a report.",
    .examples = "l2chase levels h100.csv\n"
                "l2chase levels h100.csv h200.csv --format json\n"
                "l2chase levels lat_mem_rd.txt --columns ws_mib=1,latency_ns=2\n",
    .operands = "FILE|DIR...",
    .options = (const struct cli_option *const[]){&option_columns, NULL},
    .output = OUTPUT_ROWS,
    .shown = "mode,level,latency_cycles,latency_ns,fits_bytes,halfway_bytes,reported_bytes",
    .summary_place = SUMMARY_FOR_ROWS,
    .plot = {"levels.gp", .runs = RUNS_BY_SETUP},
    .run = run,
};
