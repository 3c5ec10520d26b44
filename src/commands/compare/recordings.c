#include "recordings.h"

#include "settings_diff.h"

#include "base/alloc.h"
#include "results/csv_read.h"
#include "results/curves.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

const char *recordings_keep(struct recordings *recordings, const char *text)
{
    const char *kept = table_keep_text(&recordings->texts, text);
    return kept ? kept : "";
}

struct phrase recording_name(const struct recording *recording)
{
    struct phrase name = {""};
    phrase_add(&name, "", "%s", recording->host);
    if (*recording->uuid)
        phrase_add(&name, " ", "%s", recording->uuid);
    phrase_add(&name, " ", *name.text ? "(%s)" : "%s", recording->file);
    return name;
}

enum outcome recording_outcome(const struct recording *recording)
{
    return recording->defect ? OUTCOME_INCONCLUSIVE : compare_outcome(&recording->compared);
}

static struct recording *append(struct recordings *recordings, const char *path)
{
    struct recording *list = resize_array(recordings->list, recordings->count + 1, sizeof *list);
    if (!list)
        return NULL;
    recordings->list = list;
    list[recordings->count] =
        (struct recording){path, "", "", "", "", .sm_count = NAN, .l2_bytes = NAN};
    return &list[recordings->count++];
}

static bool keep_curve(struct recordings *owner, struct compared_run *compared,
                       const struct read_curve *read)
{
    struct compared_curve *curves =
        resize_array(compared->curves, compared->curve_count + 1, sizeof *curves);
    if (!curves)
        return false;
    compared->curves = curves;
    struct curve curve = read->curve;
    curve.mode = recordings_keep(owner, curve.mode);
    curve.memory = recordings_keep(owner, curve.memory);
    curve.points = alloc_array(curve.count, sizeof *curve.points);
    if (!curve.points)
        return false;
    for (size_t i = 0; i < curve.count; i++)
        curve.points[i] = read->curve.points[i];
    curves[compared->curve_count] = (struct compared_curve){curve, read->levels, read->noisy_rows};
    return compare_prepare(&curves[compared->curve_count++]);
}

static void identify(struct recordings *owner, struct recording *recording,
                     const struct table *rows, size_t row)
{
    recording->device = recordings_keep(owner, table_text(rows, row, COL(device)));
    recording->uuid = recordings_keep(owner, table_text(rows, row, COL(uuid)));
    recording->host = recordings_keep(owner, table_text(rows, row, COL(host)));
    recording->run_id = recordings_keep(owner, table_text(rows, row, COL(run_id)));
    recording->sm_count = table_number(rows, row, COL(sm_count));
    recording->l2_bytes = table_number(rows, row, COL(l2_bytes));
    traits_read(owner, recording, rows, row);
}

/* `first` is the first curve of its setup. */
static bool keep_setup(struct recordings *recordings, const char *path, const struct table *rows,
                       const struct curves *curves, size_t first)
{
    struct recording *recording = append(recordings, path);
    if (!recording)
        return false;
    for (size_t i = first; i < curves->count; i++) {
        const struct read_curve *read = &curves->curve[i];
        if (read->setup != curves->curve[first].setup)
            continue;
        if (!keep_curve(recordings, &recording->compared, read))
            return false;
        recording->row_count += read->curve.count + read->disturbed_rows;
        recording->disturbed_rows += read->disturbed_rows;
    }
    identify(recordings, recording, rows, curves->curve[first].setup_row);
    if (2 * recording->disturbed_rows > recording->row_count)
        recording->defect = "most of its rows are disturbed";
    return true;
}

static bool keep_setups(struct recordings *recordings, const char *path, const struct table *rows,
                        const struct curves *curves)
{
    size_t next_setup = 0;
    for (size_t i = 0; i < curves->count; i++) {
        if (curves->curve[i].setup != next_setup)
            continue;
        if (!keep_setup(recordings, path, rows, curves, i))
            return false;
        next_setup++;
    }
    return true;
}

/* Turns the pending failure into the file's defect, so that the other files still get compared. */
static bool keep_unreadable(struct recordings *recordings, const char *path)
{
    if (error_status() > STATUS_SIGNAL)
        return false;
    const char *cause = recordings_keep(recordings, error_text());
    error_clear();
    struct recording *recording = append(recordings, path);
    if (!recording)
        return false;
    recording->defect = cause;
    recording->is_unreadable = true;
    return true;
}

bool recordings_read(struct recordings *recordings, const char *path)
{
    struct table rows = {0};
    struct curves curves = {0};
    bool readable =
        csv_read_file(path, &rows) && curves_from_rows(&rows, &curves) &&
        (curves.count > 0 ||
         failure(STATUS_FAILED, "%s holds no sweep; record one with `l2chase -o FILE`", path));
    bool ok = readable ? keep_setups(recordings, path, &rows, &curves)
                       : keep_unreadable(recordings, path);
    curves_free(&curves);
    table_free(&rows);
    return ok && error_none();
}

bool recordings_warn(const struct recordings *recordings, struct result *result)
{
    bool any_defect = false;
    for (size_t i = 0; i < recordings->count; i++) {
        const struct recording *recording = &recordings->list[i];
        any_defect |= recording->defect != NULL;
        if (recording->is_unreadable)
            result_warn(result, "%s", recording->defect);
        else if (recording->disturbed_rows > 0)
            result_warn(
                result, "%s: %zu of %zu rows are disturbed; %s", recording_name(recording).text,
                recording->disturbed_rows, recording->row_count,
                recording->defect ? "measure it again when it is idle" : "they are left out");
    }
    return any_defect;
}

void recordings_free(struct recordings *recordings)
{
    for (size_t i = 0; i < recordings->count; i++) {
        struct compared_run *compared = &recordings->list[i].compared;
        for (size_t curve = 0; curve < compared->curve_count; curve++)
            free(compared->curves[curve].curve.points);
        free(compared->curves);
        free(compared->checks);
    }
    free(recordings->list);
    table_free(&recordings->texts);
    *recordings = (struct recordings){0};
}
