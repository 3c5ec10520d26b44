#include "recordings.h"

#include "base/alloc.h"
#include "commands/compare/rules/estimate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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

bool recording_add_part(struct recording *recording, const struct recording_part *part)
{
    struct recording_part *parts =
        resize_array(recording->parts, recording->part_count + 1, sizeof *parts);
    if (!parts)
        return false;
    parts[recording->part_count++] = *part;
    recording->parts = parts;
    return true;
}

const struct recording_part *recording_counterpart(const struct recording *one,
                                                   const struct recording_part *part,
                                                   const struct recording *other)
{
    bool any_memory = !compared_share_a_memory(&one->compared, &other->compared);
    for (size_t i = 0; i < other->part_count; i++) {
        const struct recording_part *found = &other->parts[i];
        if (found->experiment == part->experiment &&
            (strcmp(found->memory, part->memory) == 0 ||
             (any_memory && !found->is_other_memory && !part->is_other_memory)))
            return found;
    }
    return NULL;
}

struct recording recording_of_file(const char *file)
{
    return (struct recording){file, "", "", "", "", .sm_count = NAN, .l2_bytes = NAN};
}

struct recording recording_of_row(struct recordings *recordings, const char *file,
                                  const struct table *rows, size_t row)
{
    return (struct recording){
        .file = file,
        .device = recordings_keep(recordings, table_text(rows, row, COL(device))),
        .uuid = recordings_keep(recordings, table_text(rows, row, COL(uuid))),
        .host = recordings_keep(recordings, table_text(rows, row, COL(host))),
        .run_id = recordings_keep(recordings, table_text(rows, row, COL(run_id))),
        .sm_count = table_number(rows, row, COL(sm_count)),
        .l2_bytes = table_number(rows, row, COL(l2_bytes))};
}

struct recording *recordings_append(struct recordings *recordings,
                                    const struct recording *recording)
{
    struct recording *list = resize_array(recordings->list, recordings->count + 1, sizeof *list);
    if (!list)
        return NULL;
    recordings->list = list;
    list[recordings->count] = *recording;
    return &list[recordings->count++];
}

void recordings_take(struct recordings *recordings, struct recordings *from)
{
    table_take_texts(&recordings->texts, &from->texts);
    for (size_t i = 0; i < from->count && recordings_append(recordings, &from->list[i]); i++)
        from->list[i] = (struct recording){0};
    recordings_free(from);
}

bool recordings_warn(const struct recordings *recordings, struct result *result)
{
    bool any_defect = false;
    for (size_t i = 0; i < recordings->count; i++) {
        const struct recording *recording = &recordings->list[i];
        any_defect |= recording->defect != NULL;
        if (recording->is_unreadable)
            result_warn(result, "%s", recording->defect);
        else if (recording->has_mixed_curves)
            result_warn(result, "%s: %s", recording_name(recording).text, recording->defect);
        else if (recording->disturbed_rows > 0)
            result_warn(
                result, "%s: %zu of %zu rows are disturbed; %s", recording_name(recording).text,
                recording->disturbed_rows, recording->row_count,
                recording->defect ? "measure it again when it is idle" : "they are left out");
        if (recording->throttle)
            result_warn(result, "%s: the clock was held down (cause: %s)",
                        recording_name(recording).text, recording->throttle);
        struct clock_range clocks = estimate_clock_range(&recording->compared);
        if (clock_range_is_wide(clocks))
            result_warn(result, "%s: the clock went %s during the run, and is compared at %.0f",
                        recording_name(recording).text, clock_range_course(clocks).text,
                        clock_mhz_at(clocks.slowest));
    }
    return any_defect;
}

void recordings_free(struct recordings *recordings)
{
    for (size_t i = 0; i < recordings->count; i++) {
        compared_free(&recordings->list[i].compared);
        free(recordings->list[i].parts);
    }
    free(recordings->list);
    table_free(&recordings->texts);
    *recordings = (struct recordings){0};
}
