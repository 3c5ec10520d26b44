#include "result.h"
#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

void result_init(struct result *result, const char *kind)
{
    *result = (struct result){.kind = kind};
    unsigned long long id = 0;
    if (getentropy(&id, sizeof id) != 0)
        error_record(STATUS_FAILED, "the system gives no random bytes for the run_id");
    /* The letter keeps a spreadsheet from reading an id such as 12e45 as a number. */
    snprintf(result->run_id, sizeof result->run_id, "r%012llx", id >> 16);
    time_t now = time(NULL);
    struct tm utc;
    strftime(result->time, sizeof result->time, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
}

void result_free(struct result *result)
{
    table_free(&result->rows);
    for (struct result_part *part = result->parts, *next; part; part = next) {
        next = part->next;
        table_free(&part->table);
        free(part->text);
        free(part);
    }
    result->parts = NULL;
}

static void put_if_empty(struct table *rows, const char *name, const char *text)
{
    if (!*table_text(rows, rows->row_count - 1, name))
        table_put_text(rows, name, text);
}

void result_stamp_row(struct result *result)
{
    struct table *rows = &result->rows;
    if (rows->row_count == 0)
        return;
    put_if_empty(rows, COL(kind), result->kind);
    table_put(rows, COL(schema), RESULT_SCHEMA);
    put_if_empty(rows, COL(run_id), result->run_id);
    put_if_empty(rows, COL(version), L2CHASE_VERSION);
    put_if_empty(rows, COL(time), result->time);
}

bool result_end_row(struct result *result)
{
    struct table *rows = &result->rows;
    if (rows->row_count == 0)
        return false; /* table_add_row has failed */
    result_stamp_row(result);
    if (error_status() != STATUS_OK) {
        rows->row_count--; /* some of its cells may be missing */
        return false;
    }
    result->row_refused =
        result->listener.row && !result->listener.row(result->listener.context, result);
    return !result->row_refused;
}

/* Takes ownership of `text`. NULL on failure, and for a repeated warning. */
static struct result_part *append(struct result *result, enum part_type type, char *text)
{
    struct result_part **end = &result->parts;
    bool repeated = false;
    for (; *end; end = &(*end)->next)
        repeated |= type == PART_WARNING && (*end)->type == type && !strcmp((*end)->text, text);
    struct result_part *part = repeated ? NULL : alloc_array(1, sizeof *part);
    if (!part) {
        free(text);
        return NULL;
    }
    part->type = type;
    part->text = text;
    *end = part;
    if (type == PART_WARNING && result->listener.warning)
        result->listener.warning(result->listener.context, text);
    return part;
}

static struct result_part *append_formatted(struct result *result, enum part_type type,
                                            const char *format, va_list values)
{
    char *text;
    if (vasprintf(&text, format, values) >= 0)
        return append(result, type, text);
    error_record(STATUS_FAILED, "out of host memory for the summary; free some");
    return NULL;
}

static struct result_part *append_finding(struct result *result, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    struct result_part *part = append_formatted(result, PART_FINDING, format, values);
    va_end(values);
    return part;
}

struct table *result_finding(struct result *result, const char *name, const char *shown)
{
    struct result_part *part = append_finding(result, "%s", name);
    if (!part)
        return NULL;
    part->shown = shown;
    return &part->table;
}

#define DEFINE_TEXT_PART(function, type)                                                           \
    void function(struct result *result, const char *format, ...)                                  \
    {                                                                                              \
        va_list values;                                                                            \
        va_start(values, format);                                                                  \
        append_formatted(result, type, format, values);                                            \
        va_end(values);                                                                            \
    }

DEFINE_TEXT_PART(result_heading, PART_HEADING)
DEFINE_TEXT_PART(result_say, PART_PARAGRAPH)
DEFINE_TEXT_PART(result_verbatim, PART_VERBATIM)
DEFINE_TEXT_PART(result_warn, PART_WARNING)

void result_add(struct result *result, enum part_type type, enum part_kind kind, const char *detail,
                const char *format, ...)
{
    va_list values;
    va_start(values, format);
    struct result_part *part = append_formatted(result, type, format, values);
    va_end(values);
    if (!part)
        return;
    part->label.kind = kind;
    snprintf(part->label.detail, sizeof part->label.detail, "%s", detail ? detail : "");
}

void result_progress(const struct result *result, const char *what, size_t done, size_t total)
{
    if (result->listener.progress)
        result->listener.progress(result->listener.context, what, done, total);
}
