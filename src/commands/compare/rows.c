/* The result of `compare` for other programs. */
#include "compare.h"

#include <math.h>
#include <string.h>

static const char *const remark_words[] = {[REMARK_NONE] = "",
                                           [REMARK_CLOCK] = "clock",
                                           [REMARK_NO_PLATEAU] = "no-plateau",
                                           [REMARK_NOT_MEASURED] = "not-measured",
                                           [REMARK_BUSY_HOST] = "busy-host",
                                           [REMARK_LONE_POINT] = "lone-point",
                                           [REMARK_UNCERTAIN] = "uncertain",
                                           [REMARK_SPLIT] = "split",
                                           [REMARK_EDGE] = "edge",
                                           [REMARK_INCOMPLETE] = "incomplete"};

/* The last part of a path, which may end in slashes. */
static struct phrase base_name(const char *path)
{
    size_t end = strlen(path);
    while (end > 1 && path[end - 1] == '/')
        end--;
    const char *slash = memrchr(path, '/', end);
    const char *start = slash ? slash + 1 : path;
    return phrase_of("%.*s", (int)(path + end - start), start);
}

/* Short enough to stand beside a dot in a plot. */
static struct phrase label_of(const struct recording *recording)
{
    struct phrase label = !recording->base && *recording->host ? phrase_of("%s", recording->host)
                                                               : base_name(recording->file);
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

/* These follow the run's own columns, so that no column of the first release changes its place. */
static void put_key(struct table *rows, const struct check *check, bool is_of_an_experiment)
{
    const struct check_key *key = &check->key;
    table_put_text(rows, COL(experiment),
                   is_of_an_experiment ? experiments[key->experiment]->name : "");
    table_put_text(rows, COL(other_memory), key->is_other_memory ? key->memory : "");
    table_put_text(rows, COL(traffic), key->traffic);
    table_put_text(rows, COL(statistic), key->statistic);
    table_put(rows, COL(ws_bytes), key->ws_bytes > 0 ? key->ws_bytes : NAN);
    table_put(rows, COL(from_bytes), check->from_bytes);
    table_put(rows, COL(to_bytes), check->to_bytes);
    table_put(rows, COL(sm), check->sm);
}

static bool add_row(struct result *result, const struct recording *recording, size_t number,
                    const struct check *check, const char *remark)
{
    struct table *rows = &result->rows;
    if (!table_add_row(rows))
        return false;
    table_put(rows, COL(recording), (double)number);
    table_put_text(rows, COL(mode), check->key.mode);
    table_put_text(rows, COL(level), check->key.level);
    table_put_text(rows, COL(quantity), quantity_infos[check->key.quantity].column);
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
    result_stamp_row(result);
    put_key(rows, check,
            recording->compared.check_count > 0 && check->key.quantity != QUANTITY_CLOCK);
    return result_end_row(result);
}

/* A recording that could not be checked still gets a row, so that no reader overlooks it. */
static bool add_rows(struct result *result, const struct recording *recording, size_t number)
{
    struct check_key no_key = check_key_of(EXPERIMENT_SWEEP, QUANTITY_NONE);
    struct check nothing = check_without_values(&no_key, OUTCOME_INCONCLUSIVE, REMARK_NONE);
    const struct compared_run *compared = &recording->compared;
    if (compared->check_count == 0)
        return add_row(result, recording, number, &nothing,
                       recording->is_unreadable      ? "unreadable"
                       : recording->has_mixed_curves ? "mixed-curves"
                       : recording->defect           ? "disturbed"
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
