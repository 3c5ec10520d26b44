#include "summary.h"

#include "base/units.h"
#include "commands/row_status.h"
#include "commands/traffic_option.h"

#include <math.h>
#include <string.h>

#define DIP_SHARE 0.9 /* of a mode's peak; a fall to less is worth a warning */
#define RISING_SHARE                                                                               \
    0.9 /* of the most in flight; a curve that needs as much has not levelled off */

const char *flow_level_name(enum flow_level level)
{
    static const char *const names[FLOW_LEVELS] = {"L1", "L2", "DRAM"};
    return names[level];
}

const char *flow_mode_name(size_t mode)
{
    static const char *const names[FLOW_MODES] = {"cg", "cp-async-cg", "bulk"};
    return mode < FLOW_MODES ? names[mode] : NULL;
}

const char *flow_mode_words(size_t mode)
{
    static const char *const words[FLOW_MODES] = {"loads", "cp.async", "bulk copies"};
    return words[mode];
}

/* Some rows of a run. A word that is NULL takes any. */
struct selection {
    const struct table *table;
    const size_t *rows;
    size_t count;
    const char *level, *series, *traffic, *mode;
};

static size_t row_at(const struct selection *selection, size_t index)
{
    return selection->rows ? selection->rows[index]
                           : selection->table->row_count - selection->count + index;
}

static bool has_word(const struct selection *selection, size_t row, const char *name,
                     const char *word)
{
    return !word || strcmp(table_text(selection->table, row, name), word) == 0;
}

static bool is_selected(const struct selection *selection, size_t row)
{
    return has_word(selection, row, COL(level), selection->level) &&
           has_word(selection, row, COL(series), selection->series) &&
           has_word(selection, row, COL(traffic), selection->traffic) &&
           has_word(selection, row, COL(mode), selection->mode);
}

static struct flow_figure no_figure(enum point_status status, bool has_rows)
{
    return (struct flow_figure){NAN, NAN, NAN, status, has_rows};
}

static struct flow_figure figure_of(const struct table *table, size_t row)
{
    enum point_status status = row_status(table, row);
    double gb_s = table_number(table, row, COL(bandwidth_gb_s));
    double margin = gb_s * table_number(table, row, COL(ci95_pct)) / 100;
    if (status == POINT_DISTURBED || !(gb_s > 0))
        return no_figure(POINT_DISTURBED, true);
    return (struct flow_figure){gb_s, gb_s - margin, gb_s + margin, status, true};
}

static struct flow_figure most_of(struct selection selection)
{
    struct flow_figure most = no_figure(POINT_OK, false);
    for (size_t i = 0; i < selection.count && most.status != POINT_DISTURBED; i++) {
        size_t row = row_at(&selection, i);
        if (!is_selected(&selection, row))
            continue;
        struct flow_figure own = figure_of(selection.table, row);
        if (!(own.value <= most.value))
            most = own;
    }
    return most;
}

static double largest_of(struct selection selection, const char *name, double below)
{
    double largest = NAN;
    for (size_t i = 0; i < selection.count; i++) {
        double value = table_number(selection.table, row_at(&selection, i), name);
        if (is_selected(&selection, row_at(&selection, i)) && value < below)
            largest = fmax(largest, value);
    }
    return largest;
}

static struct flow_figure pass_at(struct selection selection, double ws_bytes)
{
    for (size_t i = 0; i < selection.count; i++) {
        size_t row = row_at(&selection, i);
        if (is_selected(&selection, row) &&
            table_number(selection.table, row, COL(ws_bytes)) == ws_bytes)
            return figure_of(selection.table, row);
    }
    return no_figure(POINT_OK, false);
}

/* `level_peak` is that of all modes, and vouches for the rows. */
static struct flow_figure enough_of(struct selection selection, struct flow_figure level_peak)
{
    struct flow_figure peak = most_of(selection);
    struct flow_figure enough = no_figure(level_peak.status, peak.has_rows);
    if (isnan(level_peak.value))
        return enough;
    for (size_t i = 0; i < selection.count; i++) {
        size_t row = row_at(&selection, i);
        double bytes = table_number(selection.table, row, COL(in_flight_bytes));
        struct flow_figure own = figure_of(selection.table, row);
        if (is_selected(&selection, row) && own.value >= ENOUGH_PCT / 100.0 * peak.value &&
            !(bytes >= enough.value))
            enough = (struct flow_figure){
                bytes, fmax(largest_of(selection, COL(in_flight_bytes), bytes), 0), bytes,
                own.status > peak.status ? own.status : peak.status, true};
    }
    return enough;
}

static struct chain_figures chains_of(struct selection chains, struct selection alone,
                                      struct flow_figure level_peak)
{
    struct chain_figures mode = {most_of(chains),
                                 most_of(alone),
                                 enough_of(chains, level_peak),
                                 largest_of(chains, COL(in_flight_bytes), INFINITY),
                                 NAN,
                                 NAN};
    for (size_t i = 0; i < chains.count; i++) {
        size_t row = row_at(&chains, i);
        double bytes = table_number(chains.table, row, COL(in_flight_bytes));
        double gb_s = figure_of(chains.table, row).value;
        if (is_selected(&chains, row) && bytes > mode.enough_bytes.value &&
            !(gb_s >= mode.dip_gb_s)) {
            mode.dip_bytes = bytes;
            mode.dip_gb_s = gb_s;
        }
    }
    return mode;
}

/* The last curve of a mode is that of one SM from DRAM, and it ends where that of all SMs does. */
static bool is_cut_short(struct selection all)
{
    bool is_whole = true;
    for (size_t i = 0; i < FLOW_MODES; i++) {
        struct selection mode = {all.table, all.rows, all.count, .mode = flow_mode_name(i)};
        struct selection last = mode;
        last.level = flow_level_name(FLOW_DRAM);
        last.series = SERIES_ONE_SM;
        is_whole &= !most_of(mode).has_rows || largest_of(last, COL(in_flight_bytes), INFINITY) ==
                                                   largest_of(mode, COL(in_flight_bytes), INFINITY);
    }
    return !is_whole;
}

static bool reaches_peak(const struct level_figures *level, size_t mode)
{
    return level->modes[mode].peak_gb_s.value >= ENOUGH_PCT / 100.0 * level->peak_gb_s.value;
}

static struct level_figures level_of(struct selection selection)
{
    struct selection passes = selection, chains = selection, alone = selection;
    passes.series = SERIES_WORKING_SET;
    chains.series = SERIES_IN_FLIGHT;
    alone.series = SERIES_ONE_SM;
    struct level_figures level = {.ws_bytes = largest_of(passes, COL(ws_bytes), INFINITY),
                                  .peak_gb_s = most_of(chains),
                                  .one_sm_gb_s = most_of(alone)};
    bool is_cut = level.peak_gb_s.has_rows && is_cut_short(selection);
    if (is_cut)
        level.peak_gb_s = level.one_sm_gb_s = no_figure(POINT_DISTURBED, true);
    level.enough_bytes = no_figure(level.peak_gb_s.status, level.peak_gb_s.has_rows);
    for (size_t i = 0; i < FLOW_TRAFFICS; i++) {
        passes.traffic = option_traffic.choice(i);
        level.passes_gb_s[i] = pass_at(passes, level.ws_bytes);
    }
    for (size_t i = 0; i < FLOW_MODES; i++) {
        chains.mode = alone.mode = flow_mode_name(i);
        level.modes[i] = chains_of(chains, alone, level.peak_gb_s);
        if (is_cut && level.modes[i].peak_gb_s.has_rows)
            level.modes[i].peak_gb_s = level.modes[i].one_sm_gb_s = level.peak_gb_s;
        struct flow_figure own = level.modes[i].enough_bytes;
        if (reaches_peak(&level, i) && !(own.value <= level.enough_bytes.value))
            level.enough_bytes = own;
    }
    return level;
}

struct flow_summary flow_summary_of(const struct table *table, const size_t *rows, size_t count)
{
    struct selection all = {table, rows, .count = count};
    struct flow_summary summary = {.rated_gb_s = largest_of(all, COL(rated_gb_s), INFINITY)};
    for (enum flow_level level = 0; level < FLOW_LEVELS; level++) {
        all.level = flow_level_name(level);
        summary.levels[level] = level_of(all);
    }
    if (summary.levels[FLOW_DRAM].peak_gb_s.value > summary.rated_gb_s)
        summary.rated_gb_s = NAN;
    return summary;
}

/* What the answer alone would hide about the curves of the modes that it is for. */
static void add_cautions(struct phrase *words, const struct level_figures *level)
{
    bool is_rising = false;
    for (size_t i = 0; i < FLOW_MODES; i++) {
        const struct chain_figures *mode = &level->modes[i];
        if (!reaches_peak(level, i))
            continue;
        is_rising |= mode->enough_bytes.value >= RISING_SHARE * mode->most_bytes;
        if (mode->dip_gb_s < DIP_SHARE * mode->peak_gb_s.value)
            phrase_add(words, " ", "More can be slower: with %s, %s gives only %.0f GB/s.",
                       flow_mode_words(i), units_size(mode->dip_bytes).text, mode->dip_gb_s);
    }
    if (level->enough_bytes.value > 1.5 * level->enough_bytes.low)
        phrase_add(words, " ", "Less may do, as nothing between %s and %s was tried.",
                   units_size(level->enough_bytes.low).text,
                   units_size(level->enough_bytes.value).text);
    else if (is_rising)
        phrase_add(words, " ",
                   "Bandwidth was still rising at the most that the chains can have in flight, so "
                   "the true peak may be higher and need more.");
}

struct phrase flow_keep_words(const char *size, const char *level)
{
    return phrase_of("Keep %s in flight per SM for %d%% of the peak from %s", size, ENOUGH_PCT,
                     level);
}

struct phrase flow_summary_advice(const struct flow_summary *summary, enum flow_level level)
{
    const struct level_figures *figures = &summary->levels[level];
    struct phrase words = {""}, less = {""}, never = {""};
    double bytes = figures->enough_bytes.value, peak_gb_s = figures->peak_gb_s.value;
    if (isnan(bytes))
        return words;
    for (size_t i = 0; i < FLOW_MODES; i++) {
        const struct chain_figures *mode = &figures->modes[i];
        if (!mode->peak_gb_s.has_rows)
            continue;
        if (!reaches_peak(figures, i))
            phrase_add(&never, " ", "With %s the most is %.0f%% of that peak.", flow_mode_words(i),
                       floor(100 * mode->peak_gb_s.value / peak_gb_s));
        else if (mode->enough_bytes.value < bytes)
            phrase_add(&less, ", ", "%s with %s", units_size(mode->enough_bytes.value).text,
                       flow_mode_words(i));
    }
    words = flow_keep_words(units_size(bytes).text, flow_level_name(level));
    phrase_add(&words, "", *less.text ? " (%s)." : "%s.", less.text);
    phrase_add(&words, " ", "The fastest mode peaks at %s%.0f GB/s.",
               figures->peak_gb_s.status == POINT_OK ? "" : "about ", peak_gb_s);
    add_cautions(&words, figures);
    if (*never.text)
        phrase_add(&words, " ", "%s", never.text);
    return words;
}
