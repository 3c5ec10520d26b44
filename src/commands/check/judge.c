/* The rules of `check`; docs/check.md gives their reasons. */
#include "check.h"

#include "commands/experiment.h"
#include "commands/link/link.h"
#include "experiments/bandwidth/flow_point.h"

#define DRAM_SHARE 0.8
#define INLINE_ECC_SHARE 0.6 /* GDDR carries its check bits on the bus of the data */
#define COPY_SHARE 0.5
#define SLOW_SM_FACTOR 1.25
enum { LEAST_HBM_BITS = 1024, BASELINE_TOLERANCE_PCT = 5 };

const struct health_check_info health_checks[HEALTH_CHECKS] = {
    [CHECK_CLOCK] = {"sm-clock", "MHz", .key = "clock_mhz"},
    [CHECK_DRAM] = {"dram-read", "GB/s", .key = "dram_read_pass_gb_s"},
    [CHECK_TO_GPU] = {"copy-to-gpu", "GB/s", 1, .key = "host_to_gpu_gb_s"},
    [CHECK_FROM_GPU] = {"copy-from-gpu", "GB/s", 1, .key = "host_from_gpu_gb_s"},
    [CHECK_SLOWEST_SM] = {"slowest-sm", "cycles", 0, "l2_slowest_sm_cycles", true},
    [CHECK_GENERATION] = {"link-generation", .unit = ""},
    [CHECK_WIDTH] = {"link-width", .unit = "lanes"},
    [CHECK_ECC] = {"ecc-errors", "", .is_better_low = true},
    [CHECK_REMAPS] = {"row-remaps", "", .is_better_low = true},
    [CHECK_CUDA] = {"cuda", .unit = ""},
};

void health_add(struct health_lines *lines, struct health_line line)
{
    lines->list[lines->count++] = line;
    lines->worst = line.verdict > lines->worst ? line.verdict : lines->worst;
}

static struct health_line say(struct health_line line, enum health verdict, const char *reason)
{
    line.verdict = verdict;
    line.reason = phrase_of("%s", reason);
    return line;
}

/* Ok, or a fault for `reason`, which the callers may then excuse. */
static struct health_line against(enum health_check check, double value, double reference,
                                  double factor, const char *reason)
{
    struct health_line line = {check, value, reference, .limit = reference * factor};
    if (isnan(value) && check < MEASURED_CHECKS)
        return say(line, HEALTH_INCONCLUSIVE, "the GPU is busy");
    if (isnan(value + reference))
        return say(line, HEALTH_UNKNOWN, "the driver does not tell");
    bool is_worse = health_checks[check].is_better_low ? value > line.limit : value < line.limit;
    return is_worse ? say(line, HEALTH_FAULT, reason) : line;
}

static struct health_line excuse(struct health_line line, bool applies, enum health verdict,
                                 const char *reason)
{
    return applies && line.verdict == HEALTH_FAULT ? say(line, verdict, reason) : line;
}

/* Under MIG the driver sets no L2 aside. */
static bool is_shared(const struct device_info *info)
{
    return info->is_integrated || info->is_under_mps ||
           (info->capability >= 80 && info->no_persistence);
}

/* What it means that a clock is below `full_mhz`. Small cards reach their default power cap under
 * load, but none does with one thread at work. */
static enum health why_slow(const struct device_info *info, const struct vitals *vitals,
                            double full_mhz, enum health without_cause)
{
    if (vitals->causes & THROTTLE_FAULTS)
        return HEALTH_FAULT;
    if (vitals->causes & THROTTLE_ON_PURPOSE)
        return HEALTH_LIMITED;
    if (vitals->causes & THROTTLE_POWER_CAP)
        return vitals->light_mhz < FULL_CLOCK_SHARE * full_mhz && !is_shared(info) ? HEALTH_FAULT
                                                                                   : HEALTH_LIMITED;
    return info->is_integrated ? HEALTH_UNKNOWN : without_cause;
}

static struct health_line judge_clock(const struct device_info *info, const struct vitals *vitals,
                                      double full_mhz, enum health without_cause)
{
    struct health_line line =
        against(CHECK_CLOCK, vitals->figures[CHECK_CLOCK], full_mhz, FULL_CLOCK_SHARE, "");
    enum health verdict = why_slow(info, vitals, full_mhz, without_cause);
    bool is_on_purpose = verdict == HEALTH_LIMITED && vitals->causes & THROTTLE_ON_PURPOSE;
    struct phrase reason = phrase_of("%s by %s", is_on_purpose ? "limited on purpose" : "held down",
                                     throttle_names(vitals->causes).text);
    return excuse(line, true, verdict, vitals->causes ? reason.text : "the driver gives no cause");
}

/* A lowered clock excuses a loss of bandwidth up to its own share, and no more. */
static struct health_line allow_for_clocks(struct health_line line, const struct device_info *info,
                                           const struct vitals *vitals, double full_mhz)
{
    double sm_share = vitals->figures[CHECK_CLOCK] / full_mhz;
    double share = fmin(sm_share, vitals->state.memory_mhz / info->memory_clock_mhz);
    return excuse(line, share < FULL_CLOCK_SHARE && line.value >= share * line.limit,
                  why_slow(info, vitals, full_mhz, HEALTH_INCONCLUSIVE),
                  share < sm_share ? "the memory clock is low" : "the SM clock is low");
}

static struct health_line judge_dram(const struct device_info *info, const struct vitals *vitals)
{
    bool has_inline_ecc = info->has_ecc && info->memory_bus_bits < LEAST_HBM_BITS;
    struct health_line line =
        against(CHECK_DRAM, vitals->figures[CHECK_DRAM], flow_rated_gb_s(info), DRAM_SHARE,
                "too slow for the memory's clock and bus");
    line = excuse(line, is_shared(info), HEALTH_UNKNOWN,
                  "the memory is shared with other clients or a CPU");
    line = excuse(line, has_inline_ecc && line.value >= INLINE_ECC_SHARE * line.reference,
                  HEALTH_UNKNOWN, "ECC takes an unknown share of this memory's bus");
    return allow_for_clocks(line, info, vitals, info->peak_mhz);
}

static void judge_link(struct health_lines *lines, const struct device_info *info,
                       const struct vitals *vitals)
{
    const struct gpu_state *state = &vitals->state;
    double link_gb_s = pcie_gb_s(state->generation, state->lanes);
    double copies_gb_s = fmax(vitals->figures[CHECK_TO_GPU], vitals->figures[CHECK_FROM_GPU]);
    double best_lanes =
        state->slot_lanes < state->best_lanes ? state->slot_lanes : state->best_lanes;
    const struct health_line link[] = {
        against(CHECK_GENERATION, state->generation, state->best_generation, 1,
                "the link is slower than card and slot allow"),
        against(CHECK_WIDTH, state->lanes, best_lanes, 1, "the link has lost lanes")};
    const bool has_half[] = {state->generation + 1 >= state->best_generation,
                             2 * state->lanes >= best_lanes};
    for (size_t i = 0; i < COUNT_OF(link); i++) {
        struct health_line line =
            excuse(link[i], isnan(state->slot_lanes) && has_half[i], HEALTH_UNKNOWN,
                   "the slot is hidden and may offer no more");
        line = excuse(line, isnan(copies_gb_s), HEALTH_INCONCLUSIVE, "the link may be idle");
        health_add(lines, excuse(line, copies_gb_s > link_gb_s, HEALTH_UNKNOWN,
                                 "the copies take a faster way than this link"));
    }
    if (isnan(copies_gb_s) || state->path_gb_s < link_gb_s)
        link_gb_s = state->path_gb_s;
    for (enum health_check check = CHECK_TO_GPU; check <= CHECK_FROM_GPU; check++) {
        struct health_line line =
            against(check, vitals->figures[check], link_gb_s, COPY_SHARE, "too slow for the link");
        line = excuse(line, isnan(state->path_gb_s) || is_shared(info), HEALTH_UNKNOWN,
                      "slow for the link; the rest of the way to the host is hidden or shared");
        health_add(lines, allow_for_clocks(line, info, vitals, info->peak_mhz));
    }
}

static struct phrase name_slowest(const struct vitals *vitals, const char *than)
{
    return phrase_of("SM %.0f is slower than %s", vitals->slowest_sm, than);
}

void health_judge_errors(struct health_lines *lines, const struct device_info *info,
                         const struct gpu_state *state)
{
    struct health_line ecc =
        against(CHECK_ECC, state->ecc_errors, 0, 1, "uncorrected since the driver was loaded");
    health_add(lines,
               info->has_ecc || !isnan(ecc.value) ? ecc : say(ecc, HEALTH_UNKNOWN, "ECC is off"));
    health_add(lines, against(CHECK_REMAPS, fmax(state->remap_pending, state->remap_failed), 0, 1,
                              state->remap_failed > 0 ? "a remap has failed; have the card examined"
                                                      : "one is pending; reset the GPU"));
}

void health_judge(struct health_lines *lines, const struct device_info *info,
                  const struct vitals *vitals)
{
    struct health_line clock = judge_clock(info, vitals, info->peak_mhz, HEALTH_INCONCLUSIVE);
    if (vitals->causes & THROTTLE_FAULTS) /* heat may slow the memory, and not the SMs */
        clock = say(clock, HEALTH_FAULT,
                    phrase_of("held down by %s", throttle_names(vitals->causes).text).text);
    health_add(lines, clock);
    health_add(lines, judge_dram(info, vitals));
    health_add(lines,
               against(CHECK_SLOWEST_SM, vitals->figures[CHECK_SLOWEST_SM], vitals->median_cycles,
                       SLOW_SM_FACTOR, name_slowest(vitals, "the others").text));
    judge_link(lines, info, vitals);
    health_judge_errors(lines, info, &vitals->state);
}

static struct health_line judge_by_base(enum health_check check, const struct device_info *info,
                                        const struct vitals *vitals, const double *base)
{
    double value = vitals->figures[check], base_mhz = base[CHECK_CLOCK];
    int allowance_pct = check == CHECK_TO_GPU || check == CHECK_FROM_GPU ? LINK_ALLOWANCE_PCT
                                                                         : LAYOUT_ALLOWANCE_PCT;
    double factor = 1 + (BASELINE_TOLERANCE_PCT + allowance_pct) / 100.0;
    if (check == CHECK_CLOCK)
        return judge_clock(info, vitals, base_mhz, HEALTH_FAULT);
    /* L2 has its own clock, so a faster SM waits more cycles for it. */
    if (check == CHECK_SLOWEST_SM)
        return against(check, value, base[check], factor * fmax(vitals->light_mhz / base_mhz, 1),
                       name_slowest(vitals, "any of the baseline").text);
    return allow_for_clocks(
        against(check, value, base[check], 1 / factor, "slower than the baseline"), info, vitals,
        base_mhz);
}

void health_judge_baseline(struct health_lines *lines, const struct device_info *info,
                           const struct vitals *vitals, const double *base)
{
    for (enum health_check check = 0; check < MEASURED_CHECKS; check++) {
        struct health_line line = {check, vitals->figures[check], NAN, .limit = NAN};
        if (!base)
            line = say(line, HEALTH_INCONCLUSIVE, "the baseline has no figure of this model");
        else if (isnan(base[check]))
            line = say(line, HEALTH_UNKNOWN, "the baseline lacks it");
        else
            line = judge_by_base(check, info, vitals, base);
        line.is_of_baseline = true;
        health_add(lines, line);
    }
}
