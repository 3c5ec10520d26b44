#include "findings.h"

#include "base/alloc.h"
#include "base/stats.h"
#include "base/text.h"
#include "saving.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MATTERS 0.05     /* of a kernel's time */
#define LAUNCH_BOUND 2e3 /* ns beyond an empty kernel: a few trips to DRAM */
#define STREAMING 0.6    /* of DRAM's bandwidth */
#define BEYOND_DRAM 1.05 /* then L2 has taken writes, and the rate is not DRAM's */
#define MUCH 0.3         /* of the step */
#define DISAGREEING 1.25 /* the times of kernels that do not overlap, over that of their step */
#define GOOD_PART 0.2
/* In ns. A host that takes longer for each is busy with something else. */
#define LONGEST_LAUNCH 50e3

static const char *symbol_of(const struct picture *picture, uint32_t launch)
{
    return picture->names + picture->launches[launch].name;
}

static void add_time(struct picture_time *sum, struct picture_time time, double count)
{
    sum->ns += count * time.ns;
    sum->ci95_ns = stats_combine(sum->ci95_ns, count * time.ci95_ns);
}

/* Where steps vary, a rare size may have come once or never in a kind of pass. */
static bool has_all_times(const struct picture_launch *launch)
{
    return !isnan(launch->time.ns + launch->cold.ns + launch->warm.ns + launch->time.ci95_ns +
                  launch->cold.ci95_ns + launch->warm.ci95_ns);
}

/* Kernels that would get one name are numbered, in order of first launch. */
static void name_kernel(struct findings *findings, const char *symbol)
{
    struct kernel_name brief = kernel_name_brief(symbol), name = brief;
    size_t number = 1;
    for (size_t i = 0; i < findings->kernel_count; i++)
        if (strcmp(findings->kernels[i].name.text, name.text) == 0) {
            name = brief;
            TEXT_APPEND(name.text, " #%zu", ++number);
        }
    findings->kernels[findings->kernel_count++] =
        (struct merged_kernel){.symbol = symbol, .name = name};
}

static void place_launches(struct findings *findings)
{
    for (uint32_t i = 0; i < findings->picture->launch_count; i++) {
        const char *symbol = symbol_of(findings->picture, i);
        uint32_t place = 0;
        while (place < findings->kernel_count &&
               strcmp(findings->kernels[place].symbol, symbol) != 0)
            place++;
        if (place == findings->kernel_count)
            name_kernel(findings, symbol);
        findings->kernel_of[i] = place;
    }
}

static double missed_bytes(const struct picture_use *use)
{
    return (double)use->bytes * use->touched_share * fmax(0, 1 - use->resident_share);
}

/* One buffer among many says nothing of the kernel. */
static bool has_main_buffer(const struct findings *findings, uint32_t place)
{
    const struct merged_kernel *kernel = &findings->kernels[place];
    double missed = 0;
    for (size_t i = 0; kernel->most_missed && i < findings->map.row_count; i++) {
        const struct launch_row *row = &findings->map.rows[i];
        if (row->buffer == kernel->most_missed->buffer && findings->kernel_of[row->launch] == place)
            missed += findings->picture->launches[row->launch].per_step * missed_bytes(&row->use);
    }
    return missed >= GOOD_PART * kernel->missed_bytes;
}

/* Looks back through the step, and through the end of the one before. That may have had other data,
 * so a use there counts only if enough has passed through L2 since to explain the misses. */
static void find_last_use(const struct findings *findings, struct merged_kernel *kernel)
{
    const struct buffer_map *map = &findings->map;
    const struct launch_row *own = kernel->most_missed;
    uint32_t launches = findings->picture->launch_count;
    if (!own || findings->picture->steps != STEPS_EQUAL)
        return;
    double passed = 0;
    for (size_t back = 1; back < map->row_count; back++) {
        const struct launch_row *row =
            &map->rows[((size_t)(own - map->rows) + map->row_count - back) % map->row_count];
        if (row->buffer && row->launch != own->launch)
            passed += (double)row->use.bytes * row->use.touched_share;
        if (row->launch != own->launch && row->use.touched_share > own->use.touched_share / 2 &&
            buffer_map_overlap(&own->use, row->use.address, row->use.bytes) > own->use.bytes / 2) {
            if (row->launch > own->launch &&
                passed < (double)findings->picture->info.cache_bytes[1] / 2)
                return;
            kernel->launches_since = (own->launch + launches - row->launch) % launches;
            kernel->was_written = row->use.is_written;
            return;
        }
    }
}

/* Of the launches of a kernel that have all three times, so that like is set against like. */
struct kernel_sums {
    struct picture_time time, cold, warm;
    double count, most_missed;
    double probed_bytes; /* the touched ones whose share in L2 is known */
    enum picture_work work;
};

static void add_row(struct merged_kernel *kernel, const struct picture *picture,
                    const struct launch_row *row, struct kernel_sums *sums)
{
    const struct picture_launch *launch = &picture->launches[row->launch];
    double touched = launch->per_step * (double)row->use.bytes * row->use.touched_share;
    double missed = launch->per_step * missed_bytes(&row->use);
    if (!row->buffer || !has_all_times(launch))
        return;
    kernel->touched_bytes += touched;
    sums->probed_bytes += isnan(row->use.resident_share) ? 0 : touched;
    kernel->missed_bytes += missed;
    if (!row->use.is_written || row->use.bytes > picture->info.cache_bytes[1])
        kernel->streamed_bytes += row->use.is_size_guessed ? NAN : missed;
    if (missed > sums->most_missed &&
        1 - row->use.resident_share > fmax(MATTERS, row->use.resident_ci95)) {
        sums->most_missed = missed;
        kernel->most_missed = row;
    }
}

static struct kernel_sums add_up(const struct findings *findings, uint32_t place)
{
    struct merged_kernel *kernel = &findings->kernels[place];
    struct kernel_sums sums = {0};
    double timed = 0;
    for (size_t i = 0; i < findings->map.row_count; i++) {
        const struct launch_row *row = &findings->map.rows[i];
        const struct picture_launch *launch = &findings->picture->launches[row->launch];
        if (findings->kernel_of[row->launch] != place)
            continue;
        add_row(kernel, findings->picture, row, &sums);
        if (i > 0 && row[-1].launch == row->launch)
            continue;
        kernel->per_step += launch->per_step;
        sums.work = launch->work;
        if (!isnan(launch->time.ns)) {
            timed += launch->per_step;
            add_time(&kernel->time, launch->time, launch->per_step);
        }
        if (has_all_times(launch)) {
            sums.count += launch->per_step;
            add_time(&sums.time, launch->time, launch->per_step);
            add_time(&sums.cold, launch->cold, launch->per_step);
            add_time(&sums.warm, launch->warm, launch->per_step);
        }
    }
    kernel->time = timed > 0 ? kernel->time : (struct picture_time){NAN, NAN};
    return sums;
}

static void extend_to_all_launches(struct merged_kernel *kernel, const struct kernel_sums *sums)
{
    double by_time = saving_scale_to_whole(kernel->time.ns, sums->time.ns);
    double by_bytes = by_time * saving_scale_to_whole(kernel->touched_bytes, sums->probed_bytes);
    add_time(&kernel->cold, sums->cold, by_time);
    add_time(&kernel->warm, sums->warm, by_time);
    kernel->touched_bytes *= by_time;
    kernel->missed_bytes *= by_bytes;
    kernel->streamed_bytes *= by_bytes;
}

static bool exceeds(struct picture_time a, struct picture_time b)
{
    struct picture_time lead = saving_between(a, b);
    return lead.ns > lead.ci95_ns && lead.ns > MATTERS * b.ns;
}

static bool is_near(struct picture_time a, struct picture_time b)
{
    struct picture_time lead = saving_between(a, b);
    return fabs(lead.ns) + lead.ci95_ns <= 2 * MATTERS * b.ns;
}

static enum kernel_finding judge(const struct picture *picture, const struct merged_kernel *kernel,
                                 const struct kernel_sums *sums)
{
    bool gains = exceeds(sums->time, sums->warm);
    if (sums->work != WORK_KERNEL && !isnan(kernel->time.ns))
        return sums->work == WORK_GRAPH ? FINDING_WHOLE_GRAPH : FINDING_TRANSFER;
    if (isnan(kernel->cold.ns))
        return FINDING_UNMEASURED;
    if (sums->time.ns + sums->time.ci95_ns <= (picture->empty_ns + LAUNCH_BOUND) * sums->count)
        return FINDING_LAUNCH_BOUND;
    if (exceeds(sums->time, sums->cold) &&
        sums->time.ns - sums->cold.ns >= (sums->cold.ns - sums->warm.ns) / 2)
        return FINDING_WRITE_BACKS;
    if (gains && kernel->launches_since &&
        kernel->most_missed->use.bytes <= picture->info.cache_bytes[1])
        return FINDING_EVICTED;
    if (kernel->bandwidth_share >= STREAMING)
        return FINDING_STREAMS;
    if (exceeds(sums->cold, sums->time) &&
        (!gains || kernel->missed_bytes < MATTERS * kernel->touched_bytes))
        return FINDING_CACHED;
    if (gains)
        return FINDING_MISSES;
    if (kernel->touched_bytes == 0)
        return FINDING_UNMEASURED;
    return is_near(sums->cold, sums->time) && is_near(sums->warm, sums->time) ? FINDING_INDIFFERENT
                                                                              : FINDING_UNCLEAR;
}

static void conclude_kernel(struct findings *findings, uint32_t place)
{
    struct merged_kernel *kernel = &findings->kernels[place];
    struct kernel_sums sums = add_up(findings, place);
    extend_to_all_launches(kernel, &sums);
    double share = kernel->streamed_bytes / kernel->time.ns / findings->picture->dram_bytes_per_ns;
    kernel->bandwidth_share = share <= BEYOND_DRAM && kernel->touched_bytes > 0 ? share : NAN;
    if (!has_main_buffer(findings, place))
        kernel->most_missed = NULL;
    find_last_use(findings, kernel);
    kernel->finding = judge(findings->picture, kernel, &sums);
}

static int by_cost(const void *left, const void *right)
{
    const struct merged_kernel *a = left, *b = right;
    double x = fmax(a->time.ns, -1), y = fmax(b->time.ns, -1);
    return x != y ? (x < y) - (x > y) : strcmp(a->name.text, b->name.text);
}

static void conclude_step(struct findings *findings)
{
    const struct picture *picture = findings->picture;
    for (uint32_t i = 0; i < picture->launch_count; i++) {
        const struct picture_launch *launch = &picture->launches[i];
        findings->launches += launch->per_step;
        findings->plain_launches +=
            launch->is_in_graph || launch->work == WORK_GRAPH ? 0 : launch->per_step;
        if (isnan(launch->time.ns))
            findings->unmeasured_launches += launch->per_step;
        else
            findings->busy_ns += launch->per_step * launch->time.ns;
    }
    double step_ns = picture->steps == STEPS_NONE ? NAN : picture->step.ns;
    if (!picture->has_overlap && findings->busy_ns > DISAGREEING * step_ns)
        step_ns = NAN;
    findings->whole_ns = fmax(step_ns, findings->busy_ns);
    findings->rest_share = isnan(step_ns) ? NAN : 1 - findings->busy_ns / findings->whole_ns;
    bool is_idle = findings->unmeasured_launches == 0 && !picture->has_overlap;
    findings->idle_share = is_idle ? findings->rest_share : NAN;
    for (size_t i = 0; i < findings->kernel_count; i++)
        findings->kernels[i].share = findings->kernels[i].time.ns / findings->whole_ns;
}

double findings_share(const struct findings *findings, enum kernel_finding finding)
{
    double share = 0;
    for (size_t i = 0; i < findings->kernel_count; i++)
        if (findings->kernels[i].finding == finding)
            share += fmax(0, findings->kernels[i].share);
    return share;
}

static enum step_advice advise(const struct findings *findings)
{
    double keepable = findings->keepable_ns / findings->whole_ns;
    double small = findings_share(findings, FINDING_LAUNCH_BOUND);
    double rest_ns = findings->rest_share * findings->whole_ns;
    bool waits = findings->rest_share >= MUCH && !(rest_ns <= findings->picture->step.ci95_ns) &&
                 findings->unmeasured_launches <= MATTERS * findings->launches;
    if (waits)
        return findings->plain_launches > 1 && rest_ns <= LONGEST_LAUNCH * findings->plain_launches
                   ? ADVICE_GRAPH
                   : ADVICE_HOST;
    if (findings_share(findings, FINDING_WHOLE_GRAPH) >= GOOD_PART)
        return ADVICE_TUNE;
    if (isnan(keepable) || findings_share(findings, FINDING_UNMEASURED) > 0.5)
        return ADVICE_NONE;
    if (small >= GOOD_PART && small > 3 * keepable)
        return ADVICE_FUSE;
    if (keepable >= FINDINGS_LEAST_GAIN)
        return ADVICE_TUNE;
    if (findings_share(findings, FINDING_UNCLEAR) > 0.5)
        return ADVICE_NONE;
    return findings_share(findings, FINDING_STREAMS) >= MUCH ? ADVICE_SHRINK : ADVICE_KERNELS;
}

bool findings_draw(struct findings *findings, const struct picture *picture,
                   const struct named_range *names, size_t name_count)
{
    *findings = (struct findings){
        .picture = picture,
        .kernels = alloc_array(picture->launch_count, sizeof *findings->kernels),
        .kernel_of = alloc_array(picture->launch_count, sizeof *findings->kernel_of)};
    if (!findings->kernels || !findings->kernel_of ||
        !buffer_map_make(&findings->map, picture, names, name_count))
        return false;
    place_launches(findings);
    for (uint32_t i = 0; i < findings->kernel_count; i++)
        conclude_kernel(findings, i);
    qsort(findings->kernels, findings->kernel_count, sizeof *findings->kernels, by_cost);
    place_launches(findings);
    conclude_step(findings);
    if (!saving_estimate(findings))
        return false;
    findings->unjudged_share = findings_share(findings, FINDING_WHOLE_GRAPH) +
                               findings_share(findings, FINDING_UNMEASURED);
    findings->advice = advise(findings);
    return true;
}

void findings_free(struct findings *findings)
{
    buffer_map_free(&findings->map);
    free(findings->kernels);
    free(findings->kernel_of);
    *findings = (struct findings){0};
}

const char *findings_kernel_word(enum kernel_finding finding)
{
    static const char *const words[] = {"unmeasured",  "transfer",    "whole_graph", "launch_bound",
                                        "write_backs", "evicted",     "streams",     "misses",
                                        "cached",      "indifferent", "unclear"};
    return words[finding];
}

const char *findings_advice_word(enum step_advice advice)
{
    static const char *const words[] = {"none", "graph",  "host",   "tune",
                                        "fuse", "shrink", "kernels"};
    return words[advice];
}
