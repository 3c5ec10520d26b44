#include "app/command.h"
#include "app/sweep_rows.h"
#include "base/alloc.h"
#include "base/stats.h"
#include "base/units.h"
#include "measure/residency.h"

#include <math.h>
#include <stdlib.h>

enum { LOADS = 32768, BIN_CYCLES = 4 };

struct histogram {
    const struct device_run *run;
    struct hit_classifier classifier;
    struct table *percentiles, *peaks;
    float trace[LOADS];
    double sorted[LOADS];
    struct point point;
    struct point_spec spec;
    const struct sweep_plan *plan;
};

static double bin_of(double cycles)
{
    return fmax(BIN_CYCLES * floor(cycles / BIN_CYCLES + 0.5), 0);
}

/* Peaks are named from the times of plain loads, which say nothing about those of other hops. */
static bool has_peaks(const struct histogram *histogram)
{
    return histogram->classifier.separates && histogram->spec.mode < MODE_LOADS_END;
}

static void put_key(const struct histogram *histogram, struct table *table)
{
    table_add_row(table);
    table_put(table, COL(ws_bytes), (double)placed_chain_span_bytes(&histogram->plan->placed));
    table_put_text(table, COL(mode), mode_infos[histogram->spec.mode].name);
}

static bool add_bin(const struct histogram *histogram, double cycles, double count)
{
    struct table *rows = &histogram->run->result->rows;
    const struct hit_classifier *classifier = &histogram->classifier;
    put_key(histogram, rows);
    table_put_real(rows, COL(latency_cycles), cycles, 0);
    table_put(rows, COL(bin_cycles), BIN_CYCLES);
    table_put(rows, COL(count), count);
    table_put(rows, COL(share), count / (double)histogram->point.hops);
    table_put_text(rows, COL(status), point_status_name(histogram->point.status));
    table_put_text(
        rows, COL(peak),
        isnan(cycles) || !has_peaks(histogram)
            ? ""
            : hit_classifier_peak_name(classifier, hit_classifier_peak(classifier, cycles)));
    table_put(rows, COL(timer_cycles), isnan(cycles) ? NAN : histogram->point.timer_cycles);
    sweep_rows_put_settings(histogram->run, histogram->plan, &histogram->spec, &histogram->point);
    return sweep_rows_end(histogram->run, histogram->plan);
}

static bool add_bins(const struct histogram *histogram)
{
    const double *sorted = histogram->sorted;
    for (size_t first = 0, end = 0; first < histogram->point.hops; first = end) {
        while (end < histogram->point.hops && bin_of(sorted[end]) == bin_of(sorted[first]))
            end++;
        if (!add_bin(histogram, bin_of(sorted[first]), (double)(end - first)))
            return false;
    }
    return true;
}

static void add_percentiles(const struct histogram *histogram)
{
    static const struct {
        const char *name;
        double share;
    } columns[] = {{COL(p1_cycles), 0.01}, {COL(p10_cycles), 0.1},  {COL(p50_cycles), 0.5},
                   {COL(p90_cycles), 0.9}, {COL(p99_cycles), 0.99}, {COL(max_cycles), 1}};
    struct table *table = histogram->percentiles;
    put_key(histogram, table);
    table_put(table, COL(mean_cycles), histogram->point.latency_cycles);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        table_put_real(table, columns[i].name,
                       stats_quantile(histogram->sorted, histogram->point.hops, columns[i].share),
                       0);
    rows_end_finding(histogram->run, table);
}

static void add_peaks(const struct histogram *histogram)
{
    const struct hit_classifier *classifier = &histogram->classifier;
    const double *sorted = histogram->sorted;
    size_t count = histogram->point.hops;
    for (size_t first = 0, end = 0; first < count && has_peaks(histogram); first = end) {
        enum peak peak = hit_classifier_peak(classifier, sorted[first]);
        while (end < count && hit_classifier_peak(classifier, sorted[end]) == peak)
            end++;
        double share = (double)(end - first) / (double)count;
        if (share < 0.005)
            continue;
        struct phrase bar = phrase_of("%.*s", (int)ceil(25 * share), "#########################");
        put_key(histogram, histogram->peaks);
        table_put_text(histogram->peaks, COL(peak), hit_classifier_peak_name(classifier, peak));
        table_put_real(histogram->peaks, COL(median_cycles),
                       stats_quantile(sorted + first, end - first, 0.5), 0);
        table_put_real(histogram->peaks, COL(share), share, 3);
        table_put_text(histogram->peaks, COL(bar), bar.text);
        rows_end_finding(histogram->run, histogram->peaks);
    }
}

static bool measure_mode(struct histogram *histogram, struct sweep_plan *plan, size_t mode)
{
    histogram->plan = plan;
    histogram->spec = sweep_plan_spec(plan, mode);
    if (!point_trace(&plan->placed, &histogram->spec, histogram->trace, LOADS, &histogram->point))
        return false;
    if (histogram->point.status == POINT_DISTURBED)
        return add_bin(histogram, NAN, NAN);
    for (size_t i = 0; i < histogram->point.hops; i++)
        histogram->sorted[i] = histogram->trace[i];
    stats_sort(histogram->sorted, histogram->point.hops);
    add_percentiles(histogram);
    add_peaks(histogram);
    return add_bins(histogram);
}

static bool fit_classifier(const struct device_run *run, struct hit_classifier *classifier)
{
    struct residency_trials trials;
    bool ok = rows_open_trials(run, &trials, 0);
    *classifier = trials.classifier;
    residency_close(&trials);
    return ok;
}

static bool measure_plan(struct histogram *histogram, struct sweep_plan *plan)
{
    struct result *result = histogram->run->result;
    rows_introduce(histogram->run);
    histogram->percentiles = result_finding(result, "percentiles",
                                            "ws_bytes,mode,mean_cycles,"
                                            "p1_cycles,p50_cycles,p90_cycles,p99_cycles");
    histogram->peaks =
        result_finding(result, "peaks", "ws_bytes,mode,peak,median_cycles,share,bar");
    bool ok = error_none();
    for (size_t i = 0; ok && i < plan->config.sizes.count; i++) {
        result_progress(result, units_size((double)plan->config.sizes.bytes[i]).text, i,
                        plan->config.sizes.count);
        ok = placed_chain_resize(&plan->placed, plan->config.sizes.bytes[i]);
        for (size_t mode = 0; ok && mode < plan->config.mode_count; mode++)
            ok = measure_mode(histogram, plan, mode);
    }
    if (ok && histogram->point.status != POINT_DISTURBED)
        result_say(result,
                   "%d loads of each size were timed one by one, and the timer's own %.0f "
                   "cycles taken off.%s",
                   LOADS, histogram->point.timer_cycles,
                   histogram->classifier.is_partitioned
                       ? " Near and far are the partition of L2 that this "
                         "SM is attached to, and the other one."
                       : "");
    if (ok)
        sweep_rows_say_hops(histogram->run, plan);
    return ok;
}

static bool one_size_per_level(struct sweep_config *config, const struct device_info *info)
{
    uint64_t l2_bytes = info->cache_bytes[1];
    const uint64_t sizes[] = {pow2_floor(info->near_cache_bytes / 8), pow2_floor(l2_bytes / 8),
                              l2_bytes / 5 * 4, 4 * l2_bytes};
    return sweep_config_add_sizes(config, sizes, COUNT_OF(sizes));
}

static bool measure_histograms(const struct device_run *run, struct sweep_plan *plan)
{
    struct histogram *histogram = alloc_array(1, sizeof *histogram);
    if (!histogram)
        return false;
    histogram->run = run;
    bool ok = fit_classifier(run, &histogram->classifier) && measure_plan(histogram, plan);
    free(histogram);
    return ok;
}

static bool measure(const struct device_run *run)
{
    static const enum mode mode = MODE_ca;
    return sweep_rows_measure(run, (struct sweep_defaults){&mode, one_size_per_level},
                              measure_histograms);
}

static const struct cli_option *const options[] = {SWEEP_OPTIONS, DEVICE_OPTIONS, NULL};

const struct command command_hist = {
    .name = "hist",
    .summary = "time single loads: histogram, percentiles and peaks",
    .details =
        "Times each load of the chase alone, less the timer's own cost, and names the peaks "
        "from controls: near and far hits, near and far misses, and the tail. Without --ws "
        "it takes one size per level, and without --mode, ca. Several sizes plot as a heat map.",
    .examples = "l2chase hist --ws 40M --plot hist.svg\n"
                "l2chase hist --ws 64K:256M --steps 4 --plot heat.png",
    .options = options,
    .shown = "ws_bytes,mode,latency_cycles,count,share,peak,status",
    .summary_place = SUMMARY_FOR_ROWS,
    .plot = {"hist.gp", .runs = RUNS_BY_MODE},
    .measure = measure,
    .needs = GPU_ABILITIES,
};
