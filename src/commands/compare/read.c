#include "read.h"

#include "figures.h"
#include "settings_diff.h"

#include "base/alloc.h"
#include "commands/report/report.h"
#include "device/memory_kinds.h"
#include "output/atomic_file.h"
#include "results/csv_read.h"
#include "results/curves.h"
#include "results/row_groups.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* One file of an operand, while it is read. */
struct source {
    struct recordings *recordings;
    const char *operand, *columns;
    size_t first; /* the first of the operand's recordings */
    bool is_folder;
    struct table rows;
    size_t run_count;                   /* that the file has yielded */
    size_t *throttled, throttled_count; /* the rows at which a run's `throttle` names new causes */
};

/* One run of one experiment in that file. */
struct found_run {
    size_t experiment;
    size_t row; /* shows its device and settings */
    size_t row_count, disturbed_rows;
    bool is_other_memory; /* a report's sweep of any memory but the GPU's own */
    struct traits traits; /* read when it is placed */
};

static bool can_join(const struct recording *earlier, const struct recording *next,
                     const struct found_run *run)
{
    size_t experiment = run->experiment;
    if (earlier->is_unreadable || strcmp(earlier->uuid, next->uuid) != 0 ||
        strcmp(earlier->host, next->host) != 0 || strcmp(earlier->device, next->device) != 0)
        return false;
    /* The other memories count as no experiment, and go with any settings. */
    if (run->is_other_memory || !earlier->compared.experiments_read)
        return true;
    bool has_it = earlier->compared.experiments_read & 1U << experiment;
    /* The settings of chains do not apply to these, and one run may have several of its own. */
    if (experiments[experiment]->is_optional)
        return !has_it || strcmp(earlier->run_id, next->run_id) == 0;
    return !has_it && traits_match(&earlier->traits, &next->traits, ROLE_MODEL | ROLE_SETTING);
}

/* Experiments of one operand that ran on one device with the same settings are one recording.
 * Where that leaves a choice, those of one run go together, and the others in their order. */
static struct recording *recording_to_join(const struct source *source,
                                           const struct recording *next,
                                           const struct found_run *run)
{
    struct recording *chosen = NULL;
    for (size_t i = source->first; i < source->recordings->count; i++) {
        struct recording *earlier = &source->recordings->list[i];
        if (can_join(earlier, next, run) &&
            (!chosen || (strcmp(earlier->run_id, next->run_id) == 0 &&
                         strcmp(chosen->run_id, next->run_id) != 0)))
            chosen = earlier;
    }
    return chosen;
}

static bool is_mostly_disturbed(const struct found_run *run)
{
    return 2 * run->disturbed_rows > run->row_count;
}

static bool is_same_run(const struct table *rows, size_t row, size_t other)
{
    return rows_agree(rows, row, other, COL(run_id)) && rows_agree(rows, row, other, COL(uuid));
}

static bool find_throttled(struct source *source)
{
    const struct table *rows = &source->rows;
    int column = table_find(rows, COL(throttle));
    source->throttled = alloc_array(rows->row_count, sizeof *source->throttled);
    for (size_t row = 0, last = 0; source->throttled && row < rows->row_count; row++)
        if (*table_text_at(rows, row, column) &&
            (source->throttled_count == 0 || !is_same_run(rows, row, last) ||
             !rows_agree(rows, row, last, COL(throttle))))
            source->throttled[source->throttled_count++] = last = row;
    return source->throttled != NULL;
}

static void note_throttle(const struct source *source, size_t run_row, struct recording *recording)
{
    for (size_t i = 0; i < source->throttled_count; i++) {
        const char *cause = table_text(&source->rows, source->throttled[i], COL(throttle));
        const char *known = recording->throttle;
        if (is_same_run(&source->rows, source->throttled[i], run_row) &&
            !(known && strstr(known, cause)))
            recording->throttle = recordings_keep(
                source->recordings, known ? phrase_of("%s, %s", known, cause).text : cause);
    }
}

/* The recording that a run belongs to, which may be new; NULL on failure. */
static struct recording *place(struct source *source, struct found_run *run)
{
    struct recordings *recordings = source->recordings;
    struct recording own = recording_of_row(recordings, source->operand, &source->rows, run->row);
    traits_read(recordings, &own.traits, &source->rows, run->row);
    run->traits = own.traits;
    struct recording *joined = recording_to_join(source, &own, run);
    struct recording *recording = joined ? joined : recordings_append(recordings, &own);
    if (!recording)
        return NULL;
    unsigned bit = run->is_other_memory ? 0 : 1U << run->experiment;
    if (!joined || (bit && !recording->compared.experiments_read)) {
        recording->traits = own.traits;
        recording->defect = is_mostly_disturbed(run) ? "most of its rows are disturbed" : NULL;
    }
    recording->compared.experiments_read |= bit;
    recording->compared.is_report =
        source->is_folder || recording->compared.experiments_read != bit;
    recording->compared.experiments |= is_mostly_disturbed(run) ? 0 : bit;
    recording->row_count += run->row_count;
    recording->disturbed_rows += run->disturbed_rows;
    note_throttle(source, run->row, recording);
    source->run_count++;
    return recording;
}

/* `first` is the first curve of its setup. */
static bool keep_sweep(struct source *source, const struct curves *curves,
                       const struct read_curve *first)
{
    const struct read_curve *end = curves->curve + curves->count;
    const char *memory = first->curve.memory;
    struct found_run run = {EXPERIMENT_SWEEP, .row = first->setup_row,
                            .is_other_memory =
                                source->is_folder && !first->curve.is_cpu && *memory &&
                                strcmp(memory, memory_infos[MEMORY_DEVICE].name) != 0};
    for (const struct read_curve *read = first; read < end; read++) {
        run.row_count += read->setup == first->setup ? read->curve.count + read->disturbed_rows : 0;
        run.disturbed_rows += read->setup == first->setup ? read->disturbed_rows : 0;
    }
    struct recording *recording = place(source, &run);
    if (!recording || is_mostly_disturbed(&run))
        return recording != NULL;
    for (const struct read_curve *read = first; read < end; read++) {
        if (read->setup != first->setup)
            continue;
        if (read->levels.disagreement.sizes > 0 && !run.is_other_memory) {
            recording->defect = "repeats of a size disagree, so its rows are of several curves; "
                                "tell them apart by a mode or run_id column, or by files";
            recording->has_mixed_curves = true;
        }
        struct compared_curve kept = {read->curve, read->levels, read->noisy_rows,
                                      .is_other_memory = run.is_other_memory};
        kept.curve.mode = recordings_keep(source->recordings, read->curve.mode);
        kept.curve.memory = recordings_keep(source->recordings, read->curve.memory);
        if (!compared_add_curve(&recording->compared, kept))
            return false;
    }
    struct recording_part part = {EXPERIMENT_SWEEP, recordings_keep(source->recordings, memory),
                                  run.is_other_memory, run.traits};
    traits_read_extent(source->recordings, &part.traits, &recording->compared, memory);
    if (!run.is_other_memory)
        traits_read_extent(source->recordings, &recording->traits, &recording->compared, memory);
    return recording_add_part(recording, &part);
}

static bool keep_sweeps(struct source *source)
{
    struct curves curves;
    bool ok = curves_from_rows(&source->rows, &curves);
    for (size_t i = 0, next_setup = 0; ok && i < curves.count; i++)
        if (curves.curve[i].setup == next_setup) {
            ok = keep_sweep(source, &curves, &curves.curve[i]);
            next_setup++;
        }
    curves_free(&curves);
    return ok;
}

static bool keep_figure_run(struct source *source, const struct run_rows *rows)
{
    const struct experiment *experiment = experiments[rows->experiment];
    if (experiment->owns) {
        if (!experiment->owns(rows->table, rows->rows, rows->count))
            return true;
        int kind = table_find(&source->rows, COL(kind));
        for (size_t i = 0; i < rows->count; i++) /* so that they are not read as a sweep too */
            table_set_text(&source->rows, rows->rows[i], kind, experiment->name);
    }
    struct found_run run = {rows->experiment, rows->rows[0], rows->count,
                            .disturbed_rows = run_count_disturbed(rows)};
    struct recording *recording = place(source, &run);
    if (!recording || is_mostly_disturbed(&run))
        return recording != NULL;
    return run_add_figures(rows, &recording->compared, source->recordings) &&
           recording_add_part(recording,
                              &(struct recording_part){run.experiment, "", .traits = run.traits});
}

static int by_group(const void *left, const void *right, void *group_of)
{
    size_t one = *(const size_t *)left, other = *(const size_t *)right;
    size_t a = ((const size_t *)group_of)[one], b = ((const size_t *)group_of)[other];
    return a != b ? (a > b) - (a < b) : (one > other) - (one < other);
}

static bool keep_figures(struct source *source, size_t experiment)
{
    const char *of_kind = experiments[experiment]->compared_kind;
    const struct table *table = &source->rows;
    if (table_count(table, 0, COL(kind), of_kind) == 0)
        return true;
    size_t *group_of = alloc_array(table->row_count, sizeof *group_of);
    size_t *rows = alloc_array(table->row_count, sizeof *rows);
    size_t count = 0;
    int kind = table_find(table, COL(kind));
    bool ok = group_of && rows;
    for (size_t row = 0; ok && row < table->row_count; row++) {
        bool is_of_it = strcmp(table_text_at(table, row, kind), of_kind) == 0;
        group_of[row] = is_of_it ? row : NO_GROUP;
        rows[count] = row;
        count += is_of_it;
    }
    enum row_grouping by =
        experiments[experiment]->is_from_one_sm ? GROUP_BY_SETUP : GROUP_ACROSS_SMS;
    ok = ok && row_groups_number(table, NULL, by, group_of, table->row_count) != NO_GROUP;
    if (ok)
        rows_sort(rows, count, by_group, group_of);
    for (size_t first = 0, end = 0; ok && first < count; first = end) {
        while (end < count && group_of[rows[end]] == group_of[rows[first]])
            end++;
        ok = keep_figure_run(source,
                             &(struct run_rows){experiment, table, rows + first, end - first});
    }
    free(rows);
    free(group_of);
    return ok;
}

/* The rows of a sweep's kind that no experiment owns are sweeps. */
static bool keep_all(struct source *source)
{
    bool ok = true;
    for (size_t i = 0; ok && i < experiment_count; i++)
        ok = !experiments[i]->owns || keep_figures(source, i);
    ok = ok && keep_sweeps(source);
    for (size_t i = 0; ok && i < experiment_count; i++)
        if (experiments[i]->compared_kind && !experiments[i]->has_curves && !experiments[i]->owns)
            ok = keep_figures(source, i);
    return ok;
}

/* "sweep, map, load" */
static struct phrase compared_names(void)
{
    struct phrase names = {""};
    for (size_t i = 0; i < experiment_count; i++)
        if (experiments[i]->compared_kind && !experiments[i]->memories)
            phrase_add(&names, ", ", "%s", experiments[i]->name);
    return names;
}

/* Turns the pending failure into the file's defect, so that the other files still get compared. */
static bool keep_unreadable(struct recordings *recordings, const char *path)
{
    if (error_status() > STATUS_SIGNAL || error_status() == STATUS_USAGE)
        return false;
    struct phrase cause = phrase_of("%s", error_text());
    error_clear();
    struct recording recording = recording_of_file(recordings_keep(recordings, path));
    recording.defect = recordings_keep(recordings, cause.text);
    recording.is_unreadable = true;
    return recordings_append(recordings, &recording) != NULL;
}

static bool read_file(struct source source, const char *path)
{
    bool is_read = csv_read_file_as(path, source.columns, &source.rows);
    bool ok = !is_read || (find_throttled(&source) && keep_all(&source));
    free(source.throttled);
    table_free(&source.rows);
    if (!ok || source.run_count > 0)
        return ok && error_none();
    if (is_read)
        error_record(STATUS_FAILED, "%s holds no %s; record one with `l2chase -o FILE`", path,
                     compared_names().text);
    return keep_unreadable(source.recordings, path) && error_none();
}

bool recordings_is_folder(const char *operand)
{
    struct stat kind;
    return strcmp(operand, "-") != 0 && stat(operand, &kind) == 0 && S_ISDIR(kind.st_mode);
}

bool recordings_read(struct recordings *recordings, const char *operand, const char *columns)
{
    struct source source = {recordings, operand, columns, recordings->count,
                            .is_folder = recordings_is_folder(operand)};
    if (!source.is_folder)
        return read_file(source, operand);
    for (size_t i = 0; i < experiment_count; i++) {
        struct report_path path = report_path(operand, experiments[i]->name, ".csv");
        struct stat kind;
        if (experiments[i]->compared_kind && (lstat(path.text, &kind) == 0 || errno != ENOENT) &&
            !read_file(source, path.text))
            return false;
    }
    if (recordings->count > source.first)
        return true;
    error_record(
        STATUS_FAILED,
        "the folder %s is no report, as it has no sweep.csv, map.csv or load.csv; name the "
        "files in it, or record one with `l2chase report -o DIR`",
        operand);
    return keep_unreadable(recordings, operand);
}

bool recordings_folder_holds(const char *operand, const char *path)
{
    for (size_t i = 0; recordings_is_folder(operand) && i < experiment_count; i++)
        if (atomic_file_same(path, report_path(operand, experiments[i]->name, ".csv").text) ||
            atomic_file_same(path, REPORT_TEXT(operand)))
            return true;
    return false;
}

bool recordings_spare_folders(const struct cli_args *args, const char *output)
{
    for (size_t i = 0; output && i < cli_operand_count(args); i++)
        if (recordings_folder_holds(cli_operand(args, i), output))
            return failure(
                STATUS_USAGE,
                "--output '%s' would replace a file of the report %s; choose another name", output,
                cli_operand(args, i));
    return true;
}
