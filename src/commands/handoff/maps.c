/* Measures all pairs for each memory and mode, and gives their rows, groups and findings. */
#include "handoff.h"

#include "analysis/sm_groups.h"
#include "base/alloc.h"
#include "device/memory_kinds.h"
#include "experiments/handoff/pairs.h"

#include <math.h>
#include <stdlib.h>

enum { CLUSTER_CAPABILITY = 90 };

struct pair_map {
    const struct device_run *run;
    struct pair_times times;
    int sm_count, group_count;
    int groups[DEVICE_MAX_SMS], ranks[DEVICE_MAX_SMS]; /* for each place in the list of SMs */
};

static bool in_clusters(const struct pair_map *map)
{
    return map->times.memory == MEMORY_CLUSTER;
}

static bool find_groups(struct pair_map *map)
{
    int count = map->sm_count;
    double *cycles = alloc_array((size_t)count * (size_t)count, sizeof *cycles);
    for (int i = 0; cycles && i < count * count; i++) {
        struct point point;
        bool is_known = i / count != i % count &&
                        pair_times_point(&map->times, i / count, i % count, &point) &&
                        point.status != POINT_DISTURBED && !map->times.is_incomplete;
        cycles[i] = is_known ? point.latency_cycles : NAN;
    }
    if (cycles)
        map->group_count = (in_clusters(map) ? sm_groups_of_links
                                             : sm_groups_of_times)(cycles, count, map->groups);
    free(cycles);
    int rank = 0;
    for (int group = 0; group <= map->group_count; group++)
        for (int i = 0; i < count; i++)
            if (map->groups[i] == (group < map->group_count ? group : NO_SM_GROUP))
                map->ranks[i] = rank++;
    return error_none();
}

static void put_key(const struct pair_map *map, struct table *table)
{
    table_put_text(table, COL(memory), memory_infos[map->times.memory].name);
    table_put_text(table, COL(mode), handoff_mode_name(map->times.mode));
}

static double group_at(const struct pair_map *map, int place)
{
    return map->groups[place] == NO_SM_GROUP ? NAN : (double)map->groups[place];
}

static bool add_row(const struct pair_map *map, int place, int other, const struct point *point)
{
    const int *sms = map->run->context->device->sms;
    struct table *rows = rows_add(map->run);
    table_put(rows, COL(sm), sms[place]);
    table_put(rows, COL(peer_sm), sms[other]);
    rows_put_point(map->run, point);
    put_key(map, rows);
    table_put(rows, COL(sm_group), group_at(map, place));
    table_put(rows, COL(peer_group), group_at(map, other));
    table_put(rows, COL(sm_rank), map->ranks[place]);
    table_put(rows, COL(peer_rank), map->ranks[other]);
    table_put(rows, COL(samples), (double)point->samples);
    table_put(rows, COL(clock_mhz), point->clock_mhz);
    return rows_end(map->run);
}

/* If the search for clusters was disturbed, any pair that it did not find may yet be one. */
static bool add_rows(const struct pair_map *map)
{
    for (int place = 0; place < map->sm_count; place++)
        for (int other = place + 1; other < map->sm_count; other++) {
            struct point point;
            bool has_met = pair_times_point(&map->times, place, other, &point);
            point.status = has_met ? point.status : POINT_DISTURBED;
            if ((has_met || map->times.is_incomplete) && !add_row(map, place, other, &point))
                return false;
        }
    return true;
}

static void add_spread(const struct pair_map *map, const struct handoff_summary *summary)
{
    struct table *table = result_finding(
        map->run->result, "spread", "memory,mode,case,pairs,min_cycles,median_cycles,max_cycles");
    /* Unless some pairs are between groups, those within them are all of them. */
    int classes = summary->pairs[PAIRS_BETWEEN].count ? PAIR_CLASSES : 1;
    for (int class = 0; class < classes && table && table_add_row(table); class ++) {
        const struct pair_spread *spread = &summary->pairs[class];
        put_key(map, table);
        table_put_text(table, COL(case), pair_class_name((enum pair_class) class));
        table_put(table, COL(pairs), (double)spread->count);
        table_put(table, COL(min_cycles), spread->least);
        table_put(table, COL(median_cycles), spread->median);
        table_put(table, COL(max_cycles), spread->most);
        rows_end_finding(map->run, table);
    }
}

/* Lists the SMs of each group as ranges: "0-3 8 10-11". Returns how many pairs lie within them. */
static size_t add_groups(const struct pair_map *map)
{
    const int *sms = map->run->context->device->sms;
    struct table *table = result_finding(map->run->result, "groups", NULL);
    size_t pairs = 0;
    for (int group = 0; group < map->group_count && table && table_add_row(table); group++) {
        char text[8 * DEVICE_MAX_SMS] = "";
        size_t size = 0;
        for (int first = 0, last = 0; first < map->sm_count; first = ++last) {
            if (map->groups[first] != group)
                continue;
            while (last + 1 < map->sm_count && map->groups[last + 1] == group &&
                   sms[last + 1] == sms[last] + 1)
                last++;
            TEXT_APPEND(text, last > first ? "%s%d-%d" : "%s%d", *text ? " " : "", sms[first],
                        sms[last]);
            size += (size_t)(last - first + 1);
        }
        put_key(map, table);
        table_put(table, COL(sm_group), group);
        table_put(table, COL(sms), (double)size);
        table_put_text(table, COL(members), text);
        rows_end_finding(map->run, table);
        if (map->group_count > 1)
            result_verbatim(map->run->result, "Group %d, %zu SMs: %s", group, size, text);
        pairs += size * (size - 1) / 2;
    }
    return pairs;
}

static void conclude(const struct pair_map *map, const struct handoff_summary *summary)
{
    struct result *result = map->run->result;
    const struct pair_spread *all = &summary->pairs[PAIRS_ALL];
    add_spread(map, summary);
    if (summary->status == POINT_DISTURBED || map->times.is_incomplete)
        result_say(result, "The groups are inconclusive, as too many pairs are disturbed.");
    else if (in_clusters(map))
        result_say(result,
                   "A word takes %.0f cycles to another block of a cluster. The SMs that can "
                   "share a cluster form %d group%s.",
                   all->median, map->group_count, map->group_count == 1 ? "" : "s");
    else if (map->group_count > 1)
        result_say(result,
                   "A word takes %.0f cycles within a group of SMs, and %.0f between groups.",
                   summary->pairs[PAIRS_WITHIN].median, summary->pairs[PAIRS_BETWEEN].median);
    else
        result_say(result, "A word takes %.0f cycles. %s", all->median,
                   map->group_count ? "No group of SMs is clearly faster together."
                                    : "The times do not sort the SMs into groups.");
    size_t possible = summary->status == POINT_DISTURBED ? 0 : add_groups(map);
    if (in_clusters(map) && possible > all->count)
        result_say(result, "Of the %zu pairs within these groups, %zu never met in a cluster.",
                   possible, possible - all->count);
}

static void show_progress(void *listener, size_t done, size_t total)
{
    const struct pair_map *map = listener;
    result_progress(map->run->result, handoff_mode_name(map->times.mode), done, total);
}

static bool measure_map(struct pair_map *map)
{
    const struct table *rows = &map->run->result->rows;
    size_t first = rows->row_count;
    bool ok = pair_times_measure(&map->times) && find_groups(map) && add_rows(map);
    if (ok) {
        struct handoff_summary summary =
            handoff_summary_of(rows, NULL, first, rows->row_count - first, COL(latency_cycles));
        conclude(map, &summary);
    }
    if (map->times.lacked_partner)
        result_warn(map->run->result,
                    "some SMs gave up waiting for a partner that did not run; measure without a "
                    "debugger, and with all of the GPU's SMs");
    pair_times_free(&map->times);
    return ok && error_none();
}

static struct handoff_request usual_request(const struct device_info *info)
{
    return (struct handoff_request){{MEMORY_DEVICE, MEMORY_CLUSTER},
                                    {HANDOFF_RELAXED},
                                    .memory_count =
                                        info->code_capability >= CLUSTER_CAPABILITY ? 2 : 1,
                                    .mode_count = 1,
                                    .precision_pct = 1};
}

bool handoff_measure(const struct device_run *run)
{
    const struct device_info *info = &run->context->device->info;
    const struct handoff_request *own = run->settings->own;
    const struct handoff_request request = own ? *own : usual_request(info);
    for (size_t i = 0; i < request.memory_count; i++)
        if (request.memories[i] == MEMORY_CLUSTER &&
            !device_require(info, CLUSTER_CAPABILITY, "cluster memory"))
            return false;
    rows_introduce(run);
    for (size_t i = 0; i < request.memory_count * request.mode_count; i++) {
        struct pair_map map = {run, .sm_count = info->sm_count};
        map.times = (struct pair_times){run->context,
                                        (enum memory_kind)request.memories[i / request.mode_count],
                                        (enum handoff_mode)request.modes[i % request.mode_count],
                                        request.precision_pct,
                                        show_progress,
                                        .listener = &map};
        if (!measure_map(&map))
            return false;
    }
    if (!own && request.memory_count == 1)
        result_say(run->result, "Skipped clusters, which need code for compute capability 9.0.");
    return true;
}
