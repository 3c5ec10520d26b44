/* The result of `compare` for other programs. */
#include "compare.h"

#include <math.h>
#include <string.h>

static const char *const quantity_columns[] = {COL(latency_cycles), COL(latency_ns),
                                               COL(halfway_bytes), COL(clock_mhz), ""};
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
    table_put(table, COL(group), recording->group ? (double)recording->group : NAN);
    table_put_text(table, COL(label), label_of(recording).text);
    table_put_text(table, COL(file), recording->file);
    table_put_text(table, COL(reference_file), recording->base ? recording->base->file : "");
    table_put_text(table, COL(device), recording->device);
    table_put_text(table, COL(uuid), recording->uuid);
    table_put_text(table, COL(host), recording->host);
    table_put(table, COL(sm_count), recording->sm_count);
    table_put(table, COL(l2_bytes), recording->l2_bytes);
    table_put_text(table, COL(recording_run_id), recording->run_id);
}

static bool add_row(struct result *result, const struct recording *recording, size_t number,
                    const struct check *check, const char *remark)
{
    struct table *rows = &result->rows;
    if (!table_add_row(rows))
        return false;
    table_put(rows, COL(recording), (double)number);
    table_put_text(rows, COL(mode), check->mode);
    table_put_text(rows, COL(level), check->level);
    table_put_text(rows, COL(quantity), quantity_columns[check->quantity]);
    table_put_real(rows, COL(value), check->value, 2);
    table_put(rows, COL(reference), check->reference);
    table_put(rows, COL(difference_pct), check->difference_pct);
    table_put(rows, COL(margin_pct), check->margin_pct);
    table_put(rows, COL(limit_pct), check->limit_pct);
    table_put_text(rows, COL(verdict), compare_outcome_word(check->outcome));
    table_put_text(rows, COL(remark), remark);
    table_put_text(rows, COL(recording_verdict),
                   compare_outcome_word(recording_outcome(recording)));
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
    struct table *verdicts = result_finding(result, "recordings", NULL);
    if (!verdicts)
        return false;
    for (size_t i = 0; i < recordings->count; i++) {
        const struct recording *recording = &recordings->list[i];
        if (!add_rows(result, recording, i + 1) || !table_add_row(verdicts))
            return false;
        table_put(verdicts, COL(recording), (double)(i + 1));
        table_put_text(verdicts, COL(verdict), compare_outcome_word(recording_outcome(recording)));
        table_put_text(verdicts, COL(reason), compare_reason(recording).text);
        put_origin(verdicts, recording);
    }
    return true;
}
