/* The result of `compare` for other programs. */
#include "compare.h"

#include <math.h>
#include <string.h>

static const char *const quantity_columns[] = {"latency_cycles", "latency_ns", "halfway_bytes",
                                               "clock_mhz", ""};
static const char *const remark_words[] = {"",          "clock",      "no-plateau", "not-measured",
                                           "busy-host", "lone-point", "uncertain",  "split"};

/* Short enough to stand beside a dot in a plot. */
static struct phrase label_of(const struct recording *recording)
{
    struct phrase label = {""};
    const char *slash = strrchr(recording->file, '/');
    if (!recording->base)
        phrase_add(&label, "", "%s", recording->host);
    if (!*label.text)
        phrase_add(&label, "", "%s", slash ? slash + 1 : recording->file);
    if (*recording->uuid && strcmp(recording->uuid, "cpu") != 0)
        phrase_add(&label, " ", "%.12s", recording->uuid);
    return label;
}

static void put_origin(struct table *table, const struct recording *recording)
{
    table_put_count(table, "group", recording->group ? (double)recording->group : NAN);
    table_put_text(table, "label", label_of(recording).text);
    table_put_text(table, "file", recording->file);
    table_put_text(table, "reference_file", recording->base ? recording->base->file : "");
    table_put_text(table, "device", recording->device);
    table_put_text(table, "uuid", recording->uuid);
    table_put_text(table, "host", recording->host);
    table_put_count(table, "sm_count", recording->sm_count);
    table_put_bytes(table, "l2_bytes", recording->l2_bytes);
    table_put_text(table, "recording_run_id", recording->run_id);
}

static bool add_row(struct result *result, const struct recording *recording, size_t number,
                    const struct check *check, const char *remark)
{
    struct table *rows = &result->rows;
    if (!table_add_row(rows))
        return false;
    table_put_count(rows, "recording", (double)number);
    table_put_text(rows, "mode", check->mode);
    table_put_text(rows, "level", check->level);
    table_put_text(rows, "quantity", quantity_columns[check->quantity]);
    table_put_real(rows, "value", check->value, 2);
    table_put_real(rows, "reference", check->reference, 2);
    table_put_real(rows, "difference_pct", check->difference_pct, 2);
    table_put_real(rows, "margin_pct", check->margin_pct, 2);
    table_put_real(rows, "limit_pct", check->limit_pct, 2);
    table_put_text(rows, "verdict", compare_outcome_word(check->outcome));
    table_put_text(rows, "remark", remark);
    table_put_text(rows, "recording_verdict", compare_outcome_word(recording_outcome(recording)));
    put_origin(rows, recording);
    return result_end_row(result);
}

/* A recording that could not be checked still gets a row, so that no reader overlooks it. */
static bool add_rows(struct result *result, const struct recording *recording, size_t number)
{
    static const struct check nothing = {"",  "",  QUANTITY_COUNT,       NAN,        NAN, NAN,
                                         NAN, NAN, OUTCOME_INCONCLUSIVE, REMARK_NONE};
    const struct compared_run *compared = &recording->compared;
    if (compared->check_count == 0)
        return add_row(result, recording, number, &nothing,
                       recording->is_unreadable ? "unreadable"
                       : recording->defect      ? "disturbed"
                                                : "no-peer");
    for (size_t i = 0; i < compared->check_count; i++)
        if (!add_row(result, recording, number, &compared->checks[i],
                     remark_words[compared->checks[i].remark]))
            return false;
    return true;
}

bool compare_add_rows(struct result *result, const struct recordings *recordings)
{
    result->shown = "label,mode,level,quantity,value,reference,difference_pct,verdict,remark";
    result->prefers_summary = true;
    struct table *verdicts = result_finding(result, "recordings", NULL);
    if (!verdicts)
        return false;
    for (size_t i = 0; i < recordings->count; i++) {
        const struct recording *recording = &recordings->list[i];
        if (!add_rows(result, recording, i + 1) || !table_add_row(verdicts))
            return false;
        table_put_count(verdicts, "recording", (double)(i + 1));
        table_put_text(verdicts, "verdict", compare_outcome_word(recording_outcome(recording)));
        table_put_text(verdicts, "reason", compare_reason(recording).text);
        put_origin(verdicts, recording);
    }
    return true;
}
