#include "summary.h"

#include "base/alloc.h"
#include "base/macros.h"
#include "commands/row_status.h"
#include "device/memory_kinds.h"

#include <math.h>
#include <stdlib.h>

const char *pair_class_name(enum pair_class class)
{
    static const char *const names[PAIR_CLASSES] = {"all", "within", "between"};
    return names[class];
}

const char *handoff_mode_name(size_t mode)
{
    static const char *const names[] = {
        [HANDOFF_RELAXED] = "relaxed", [HANDOFF_RELEASE_ACQUIRE] = "release-acquire"};
    return mode < COUNT_OF(names) ? names[mode] : NULL;
}

/* Every pair has a row in global memory, unless the file was cut short. */
static size_t expected_rows(const struct table *table, size_t row, size_t count)
{
    double sms = table_number(table, row, COL(sm_count));
    bool has_all = !strcmp(table_text(table, row, COL(memory)), memory_infos[MEMORY_DEVICE].name);
    return has_all && sms <= DEVICE_MAX_SMS ? (size_t)fmax((double)count, sms * (sms - 1) / 2)
                                            : count;
}

static void set_spread(struct pair_spread *spread, double *times, size_t count)
{
    spread->median = spread->least = spread->most = stats_median_of_many(times, count);
    for (size_t i = 0; i < count; i++) {
        spread->least = times[i] < spread->least ? times[i] : spread->least;
        spread->most = times[i] > spread->most ? times[i] : spread->most;
    }
}

struct handoff_summary handoff_summary_of(const struct table *table, const size_t *rows,
                                          size_t first, size_t count, const char *unit)
{
    struct handoff_summary summary = {0};
    double *times = alloc_array(PAIR_CLASSES * count, sizeof *times);
    int latency = table_find(table, unit), own_group = table_find(table, COL(sm_group));
    int peer_group = table_find(table, COL(peer_group));
    int interval = table_find(table, COL(ci95_pct)), word = table_find(table, COL(status));
    size_t ok_count = 0;
    for (size_t i = 0; times && i < count; i++) {
        size_t row = rows ? rows[i] : first + i;
        enum point_status status = row_status_at(table, row, word);
        double time = table_number_at(table, row, latency);
        double own = table_number_at(table, row, own_group);
        double peer = table_number_at(table, row, peer_group);
        if (status == POINT_DISTURBED || !(time > 0))
            continue;
        ok_count += status == POINT_OK;
        summary.slowest_at_least = fmax(summary.slowest_at_least,
                                        time * (1 - table_number_at(table, row, interval) / 100));
        times[summary.pairs[PAIRS_ALL].count++] = time;
        if (!(own + peer < 2 * DEVICE_MAX_SMS))
            continue;
        enum pair_class class = own == peer ? PAIRS_WITHIN : PAIRS_BETWEEN;
        times[class * count + summary.pairs[class].count++] = time;
        summary.group_count = (size_t)fmax((double)summary.group_count, fmax(own, peer) + 1);
    }
    size_t expected = count ? expected_rows(table, rows ? *rows : first, count) : 0;
    size_t usable = summary.pairs[PAIRS_ALL].count;
    summary.status = 10 * (expected - usable) > expected ? POINT_DISTURBED
                     : 2 * ok_count < usable             ? POINT_NOISY
                                                         : POINT_OK;
    for (enum pair_class class = 0; class < PAIR_CLASSES; class ++) {
        struct pair_spread *spread = &summary.pairs[class];
        size_t known = summary.status == POINT_DISTURBED ? 0 : spread->count;
        set_spread(spread, known ? times + class * count : NULL, known);
    }
    free(times);
    return summary;
}
