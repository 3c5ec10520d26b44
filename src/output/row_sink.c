#include "row_sink.h"

#include "base/text.h"
#include "console.h"

#include <sys/stat.h>
#include <unistd.h>

static enum row_format default_format(const char *path, bool to_terminal)
{
    if (text_has_extension(path, ".json"))
        return FORMAT_JSON;
    return to_terminal && !text_has_extension(path, ".csv") ? FORMAT_TABLE : FORMAT_CSV;
}

bool row_sink_open(struct row_sink *sink, const char *path, enum row_format format)
{
    *sink = (struct row_sink){.format_chosen = format != FORMAT_UNCHOSEN};
    if (!atomic_file_open(&sink->file, path))
        return false;
    FILE *stream = sink->file.stream;
    struct stat kind;
    sink->to_stdout = stream == stdout;
    sink->to_terminal = isatty(fileno(stream));
    sink->to_disk = fstat(fileno(stream), &kind) == 0 && S_ISREG(kind.st_mode);
    sink->format = sink->format_chosen ? format : default_format(path, sink->to_terminal);
    sink->style = console_style(stream);
    return true;
}

bool row_sink_holds_rows(const struct row_sink *sink, const struct result *result)
{
    return sink->format == FORMAT_TABLE && result->summary_place != SUMMARY_AFTER_ROWS &&
           sink->rows == 0;
}

static void put_start(struct row_sink *sink, const struct result *result)
{
    sink->columns = result->rows.column_count;
    if (sink->format == FORMAT_CSV) {
        write_csv_header(sink->file.stream, &result->rows, sink->columns);
    } else if (sink->format == FORMAT_JSON) {
        write_json_start(sink->file.stream, result);
    } else {
        sink->layout = layout_open(&result->rows, result->shown);
        write_text_header(sink->file.stream, &result->rows, &sink->layout, sink->style);
    }
}

static bool checkpoint(struct row_sink *sink, const char *ending)
{
    sink->broken = !atomic_file_checkpoint(&sink->file, ending);
    return !sink->broken;
}

static bool put_next_row(struct row_sink *sink, const struct result *result)
{
    if (sink->rows == 0)
        put_start(sink, result);
    if (sink->format == FORMAT_CSV)
        write_csv_row(sink->file.stream, &result->rows, sink->rows, sink->columns);
    else if (sink->format == FORMAT_JSON)
        write_json_row(sink->file.stream, &result->rows, sink->rows, sink->columns);
    else
        write_text_row(sink->file.stream, &result->rows, sink->rows, &sink->layout, sink->style);
    if (!checkpoint(sink, sink->format == FORMAT_JSON ? write_json_cut_end : ""))
        return false;
    sink->rows++;
    return true;
}

bool row_sink_put(struct row_sink *sink, const struct result *result)
{
    if (row_sink_holds_rows(sink, result))
        return true;
    while (!sink->broken && sink->rows < result->rows.row_count)
        put_next_row(sink, result);
    return !sink->broken;
}

/* Rows that were held back are shown after all if --format asked for them, or if no whole summary
 * can stand for them. Written at once, their columns fit every cell. */
static void end_table(struct row_sink *sink, const struct result *result, bool finished)
{
    FILE *stream = sink->file.stream;
    bool has_summary = write_has_summary(result);
    bool owes_rows = row_sink_holds_rows(sink, result) && result->rows.row_count > 0 &&
                     (sink->format_chosen || !finished || !has_summary);
    bool summary_first = has_summary && result->summary_place == SUMMARY_FIRST;
    if (summary_first) {
        write_summary(stream, result, sink->style);
        fputs(owes_rows ? "\n" : "", stream);
    }
    if (owes_rows) {
        write_text_table(stream, &result->rows, result->shown, sink->style);
        sink->rows = result->rows.row_count;
    }
    if (has_summary && !summary_first) {
        fputs(sink->rows > 0 ? "\n" : "", stream);
        write_summary(stream, result, sink->style);
    }
}

/* A run that was refused before its first row leaves only its error. */
static void end_json(struct row_sink *sink, const struct result *result, bool finished)
{
    if (sink->rows == 0 && !finished && error_status() < STATUS_SIGNAL)
        return;
    if (sink->rows == 0)
        write_json_start(sink->file.stream, result);
    write_json_end(sink->file.stream, result, finished ? NULL : error_text());
}

bool row_sink_close(struct row_sink *sink, const struct result *result)
{
    bool finished = error_status() == STATUS_OK;
    if (!sink->broken && sink->format == FORMAT_TABLE)
        end_table(sink, result, finished);
    if (!sink->broken && sink->format == FORMAT_JSON)
        end_json(sink, result, finished);
    if (!sink->broken && checkpoint(sink, "") && finished && atomic_file_commit(&sink->file))
        return true;
    if (sink->rows > 0)
        atomic_file_abandon(&sink->file);
    else
        atomic_file_discard(&sink->file);
    return false;
}
