#include "app/command.h"
#include "app/rows.h"
#include "base/units.h"
#include "experiments/explain/rules.h"
#include "experiments/geometry/geometry.h"

#include <math.h>

struct dimension {
    const struct property *property;
    struct geometry_run geometry;
    double bytes;
};

static bool add_rows(const struct device_run *run, const struct dimension *dimension)
{
    for (size_t i = 0; i < dimension->geometry.count; i++) {
        const struct geometry_sample *sample = &dimension->geometry.samples[i];
        struct table *rows = rows_add(run);
        table_put_text(rows, COL(property), dimension->property->name);
        table_put(rows, COL(result_bytes), dimension->bytes);
        table_put_text(rows, COL(series), sample->series);
        table_put(rows, COL(x_bytes), sample->x_bytes);
        table_put(rows, COL(carveout_pct), sample->carveout_pct);
        table_put(rows, COL(capacity_bytes), sample->capacity_bytes);
        table_put(rows, COL(kept_share), sample->hit_share);
        table_put(rows, COL(latency_cycles), sample->latency_cycles);
        table_put_real(rows, COL(ci95_pct), sample->ci95_pct, 2);
        table_put_text(rows, COL(status),
                       point_status_name(sample->disturbed ? POINT_DISTURBED : POINT_OK));
        if (!rows_end(run))
            return false;
    }
    return true;
}

static void add_answer(const struct device_run *run, struct table *answers,
                       const struct property *property, double carveout_pct, double bytes)
{
    struct phrase meaning = phrase_of(isnan(carveout_pct) ? "%s" : "%s at carve-out %.0f%%",
                                      property->meaning, carveout_pct);
    table_add_row(answers);
    table_put_text(answers, COL(property), property->name);
    table_put(answers, COL(carveout_pct), carveout_pct);
    table_put_text(answers, COL(meaning), meaning.text);
    table_put(answers, COL(result_bytes), bytes);
    table_put_text(answers, COL(verdict), isnan(bytes) ? INCONCLUSIVE : units_size(bytes).text);
    rows_end_finding(run, answers);
}

static void add_answers(const struct device_run *run, struct table *answers,
                        const struct dimension *dimension)
{
    const struct geometry_sample *first = dimension->geometry.samples;
    const struct geometry_sample *end = first + dimension->geometry.count;
    if (isnan(first->carveout_pct))
        add_answer(run, answers, dimension->property, NAN, dimension->bytes);
    for (const struct geometry_sample *one = first; one < end && !isnan(one->carveout_pct); one++)
        add_answer(run, answers, dimension->property, one->carveout_pct, one->capacity_bytes);
    if (first->series && !end[-1].disturbed && !end[-2].disturbed)
        result_say(run->result,
                   "Spread over %s, a few thousand lines take %.0f cycles a load; side by side "
                   "they take %.0f.",
                   units_size(end[-2].x_bytes).text, end[-2].latency_cycles,
                   end[-1].latency_cycles);
}

static bool geometry_device(const struct device_run *run)
{
    struct residency_trials trials = {0};
    struct dimension dimension = {.geometry.trials = &trials};
    bool ok = rows_open_trials(run, &trials, geometry_largest_bytes(run->context));
    if (ok)
        rows_introduce(run);
    struct table *answers = ok ? result_finding(run->result, "geometry", "meaning,verdict") : NULL;
    for (size_t i = 0; answers && ok && i < GEOMETRY_PROPERTIES; i++) {
        dimension.property = &geometry_properties[i];
        result_progress(run->result, dimension.property->name, i, GEOMETRY_PROPERTIES);
        ok = geometry_measure(&dimension.geometry, dimension.property, &dimension.bytes) &&
             add_rows(run, &dimension);
        if (ok)
            add_answers(run, answers, &dimension);
    }
    residency_close(&trials);
    return error_none();
}

static const struct cli_option *const options[] = {DEVICE_OPTIONS, NULL};

const struct command command_geometry = {
    .name = "geometry",
    .summary = "measure lines, sectors, usable capacity and the reach of translation",
    .details = "Finds the line and sector sizes of L1 and L2, what a miss fetches, L1's capacity "
               "at each carve-out, how much of L2 all SMs together can use, and how far address "
               "translation reaches. For that last it briefly takes most of the free memory. What "
               "the data does not show is inconclusive.",
    .examples = "l2chase geometry --plot geometry.svg",
    .options = options,
    .shown = "property,series,x_bytes,carveout_pct,capacity_bytes,kept_share,latency_cycles,status",
    .summary_place = SUMMARY_FOR_ROWS,
    .plot = {.script = "geometry.gp"},
    .measure = geometry_device,
    .needs = GPU_ABILITIES,
};
