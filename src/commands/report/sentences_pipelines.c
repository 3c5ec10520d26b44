/* The findings on a kernel's pipeline in sentences. A clause whose figure has no value is left out.
 */
#include "figures.h"

#include "commands/bandwidth/summary.h"

#define NUMBER(reading) (reading_number(reading).text)

static void add_advice(struct phrase *words, const struct headlines *headlines, const char *level)
{
    struct reading bytes = headlines_get(headlines, "%s_in_flight_bytes", level);
    struct reading peak = headlines_get(headlines, "%s_peak_gb_s", level);
    if (!isnan(bytes.value + peak.value))
        phrase_add(words, " ", "Keep %s in flight per SM for %d%% of the peak from %s, %s GB/s.",
                   reading_size(bytes).text, ENOUGH_PCT, level, NUMBER(peak));
}

static void add_handoff(struct phrase *words, const struct headlines *headlines)
{
    struct reading within = headlines_get(headlines, "handoff_cycles");
    struct reading between = headlines_get(headlines, "handoff_between_groups_cycles");
    if (!isnan(within.value))
        phrase_add(words, " ", "A store reaches another SM in %s%s%s cycles.", NUMBER(within),
                   isnan(between.value) ? "" : " or ", isnan(between.value) ? "" : NUMBER(between));
}

struct phrase sentences_of_pipelines(const struct headlines *headlines)
{
    struct phrase words = {""};
    add_advice(&words, headlines, "DRAM");
    add_handoff(&words, headlines);
    return words;
}

struct phrase headlines_say_bandwidth(const struct headlines *headlines)
{
    struct phrase words = {""}, alone = {""};
    struct reading share = headlines_get(headlines, "dram_peak_pct");
    add_advice(&words, headlines, "DRAM");
    if (!isnan(share.value))
        phrase_add(&words, " ", "That peak is %.0f%% of what the memory's clock and bus allow.",
                   share.value);
    add_advice(&words, headlines, "L2");
    for (enum flow_level level = FLOW_L2; level < FLOW_LEVELS; level++) {
        struct reading gb_s = headlines_get(headlines, "%s_one_sm_gb_s", flow_level_name(level));
        if (!isnan(gb_s.value))
            phrase_add(&alone, " and ", "%s GB/s from %s", NUMBER(gb_s), flow_level_name(level));
    }
    if (*alone.text)
        phrase_add(&words, " ", "One SM alone gets %s.", alone.text);
    return words;
}

struct phrase headlines_say_handoff(const struct headlines *headlines)
{
    struct phrase words = {""};
    struct reading groups = headlines_get(headlines, "handoff_group_count");
    struct reading cluster = headlines_get(headlines, "cluster_handoff_cycles");
    add_handoff(&words, headlines);
    if (groups.value > 1)
        phrase_add(&words, " ", "It is faster within each of %.0f groups of SMs.", groups.value);
    if (!isnan(cluster.value))
        phrase_add(&words, " ", "Within a cluster it takes %s cycles.", NUMBER(cluster));
    return words;
}

struct phrase headlines_say_addresses(const struct headlines *headlines)
{
    struct reading near = headlines_get(headlines, "home_near_cycles");
    struct reading far = headlines_get(headlines, "home_far_cycles");
    struct reading grain = headlines_get(headlines, "home_grain_bytes");
    if (isnan(near.value))
        return phrase_of("The homes of lines are inconclusive.");
    if (isnan(far.value + grain.value))
        return phrase_of("L2 has one partition. An atomic takes %s cycles.", NUMBER(near));
    struct phrase words =
        phrase_of("An atomic takes %s cycles to a near home and %s to a far one. ", NUMBER(near),
                  NUMBER(far));
    if (headlines->home_mask)
        TEXT_APPEND(words.text, "Blocks of %s share a home, by address mask %.20s.",
                    reading_size(grain).text, headlines->home_mask);
    else
        TEXT_APPEND(words.text, "No parity of address bits gives the home.");
    return words;
}
