/* What `compare` calls its checks, in its tables and in its verdicts. */
#include "compare.h"

#include "base/units.h"

const char *compare_outcome_word(enum outcome outcome)
{
    static const char *const words[] = {"same", "inconclusive", "different"};
    return words[outcome];
}

static struct phrase partition_name(int rank)
{
    if (rank == 1)
        return phrase_of("SMs in the largest partition");
    return phrase_of("SMs in the %d%s largest partition", rank,
                     rank == 2   ? "nd"
                     : rank == 3 ? "rd"
                                 : "th");
}

static struct phrase map_figure_name(const struct topic *topic)
{
    static const char *const names[] = {[STATISTIC_FASTEST] = "fastest SM",
                                        [STATISTIC_P10] = "10th percentile of SMs",
                                        [STATISTIC_MEDIAN] = "median SM",
                                        [STATISTIC_P90] = "90th percentile of SMs",
                                        [STATISTIC_SLOWEST] = "slowest SM"};
    if (topic->quantity == QUANTITY_PARTITIONS)
        return phrase_of("partitions of L2");
    if (topic->quantity == QUANTITY_SMS)
        return partition_name(topic->rank);
    return phrase_of("%s", names[topic->statistic]);
}

static struct phrase load_figure_name(const struct topic *topic)
{
    if (topic->statistic == STATISTIC_RUNTIME_COPY)
        return phrase_of("device-to-device copy");
    if (topic->statistic == STATISTIC_PEAK)
        return phrase_of("%s %s bandwidth", topic->level, topic->traffic);
    if (topic->statistic == STATISTIC_IDLE)
        return phrase_of("%s idle", topic->level);
    return phrase_of("%s at %d%% %s load", topic->level, BUSY_PCT, topic->traffic);
}

static struct phrase bandwidth_figure_name(const struct topic *topic)
{
    if (topic->statistic == STATISTIC_PASS)
        return phrase_of("%s %s passes", topic->level, topic->traffic);
    return phrase_of("%s %s chains%s", topic->level, topic->mode,
                     topic->statistic == STATISTIC_ONE_SM ? " on one SM" : "");
}

static struct phrase handoff_figure_name(const struct topic *topic)
{
    const char *pairs = topic->statistic == STATISTIC_SLOWEST   ? ", slowest"
                        : topic->statistic == STATISTIC_BETWEEN ? ", far"
                                                                : "";
    return phrase_of("%s%s hand-off%s", topic->is_other_memory ? "cluster " : "", topic->mode,
                     pairs);
}

static struct phrase plain_figure_name(const struct topic *topic)
{
    switch (topic->experiment) {
    case EXPERIMENT_MAP:
        return map_figure_name(topic);
    case EXPERIMENT_HOPS:
        return phrase_of("%s %s hop", topic->level, topic->mode);
    case EXPERIMENT_ADDRESSES:
        return phrase_of("%s atomic", topic->statistic == STATISTIC_NEAR ? "near" : "far");
    case EXPERIMENT_HANDOFF:
        return handoff_figure_name(topic);
    case EXPERIMENT_BANDWIDTH:
        return bandwidth_figure_name(topic);
    default:
        return load_figure_name(topic);
    }
}

/* Most runs have one chain for each figure, and then it needs no mention. */
static bool has_other_chain(const struct compared_run *compared, const struct topic *topic)
{
    for (size_t i = 0; i < compared->check_count; i++) {
        struct topic other = compared->checks[i].topic;
        bool is_other = !topic_equal_but_quantity(&other, topic);
        other.ws_bytes = topic->ws_bytes;
        other.mode = topic->mode;
        if (is_other && topic_equal_but_quantity(&other, topic))
            return true;
    }
    return false;
}

struct phrase compare_figure_name(const struct compared_run *compared, const struct topic *topic)
{
    struct phrase name = plain_figure_name(topic);
    if (topic->ws_bytes > 0 && has_other_chain(compared, topic))
        phrase_add(&name, " ", "(%s%s%s)", topic->mode, *topic->mode ? " " : "",
                   units_size(topic->ws_bytes).text);
    return name;
}
