/* The figures of `map --addresses`: the time of an atomic to a near and to a far home, and the rule
 * that gives a line its home. */
#include "commands/experiment.h"

#include "addresses.h"
#include "app/command.h"
#include "base/stats.h"

#include <string.h>

/* The mean over the lines. Its interval is that of the runs of lines, which scatter with the slices
 * of L2 that they lie in. */
static struct reading cycles_in(const struct series *run, const char *column, enum trust trust)
{
    const struct table *table = run->table;
    struct stats runs = {0};
    double sum = 0, lines = 0;
    int latency = table_find(table, column), length = table_find(table, COL(lines));
    int verdict = table_find(table, COL(verdict));
    for (const size_t *row = run->rows; row < run->rows + run->count; row++) {
        double cycles = table_number_at(table, *row, latency);
        double own = table_number_at(table, *row, length);
        if (!(cycles * own > 0) || !strcmp(table_text_at(table, *row, verdict), "inconclusive"))
            continue;
        stats_add(&runs, cycles);
        sum += cycles * own;
        lines += own;
    }
    return reading_within(lines > 0 ? sum / lines : NAN, stats_ci95(&runs), trust);
}

static void add_home(const struct series *run, const char *side, const char *meaning,
                     struct reading cycles, struct figures *figures)
{
    double ns = 1e3 / table_number(run->table, run->rows[0], COL(clock_mhz));
    struct figure figure = {QUANTITY_CYCLES, cycles,
                            .key = figures_text(figures, "home_%s_cycles", side),
                            .meaning = meaning, .allowance_pct = LAYOUT_ALLOWANCE_PCT};
    if (!isnan(cycles.value))
        figure.check =
            (struct check_key){figures_text(figures, "%s atomic", side), side, .mode = run->mode};
    figures_add_latency(figures, figure, reading_scaled(cycles, ns));
}

static void reduce(const struct series *run, struct figures *figures)
{
    const struct table *table = run->table;
    size_t first = run->rows[0];
    int status = table_find(table, COL(status));
    enum trust trust = TRUST_OK;
    for (size_t i = 0; i < run->count; i++)
        if (strcmp(table_text_at(table, run->rows[i], status), "disturbed") == 0)
            trust = TRUST_DISTURBED;
    add_home(run, "near", "An atomic on a line whose home is the SM's own partition of L2",
             cycles_in(run, COL(near_cycles), trust), figures);
    if (row_has(table, first, COL(verdict), "one partition"))
        return;
    add_home(run, "far", "An atomic on a line whose home is the other partition",
             cycles_in(run, COL(far_cycles), trust), figures);
    figures_add(figures,
                (struct figure){QUANTITY_BYTES,
                                reading_exact(table_number(table, first, COL(grain_bytes)), trust),
                                .key = "home_grain_bytes",
                                .meaning = "The aligned blocks whose lines share their home"});
    figures_add(figures,
                (struct figure){
                    QUANTITY_PERCENT,
                    reading_exact(table_number(table, first, COL(predicted_pct)), trust),
                    .key = "home_predicted_pct",
                    .meaning = "Unseen lines whose home the best parity of address bits predicts"});
    const char *mask = table_text(table, first, COL(address_mask));
    if (*mask && trust == TRUST_OK)
        figures_add(figures,
                    (struct figure){QUANTITY_NONE, .key = "home_address_mask", .text = mask});
}

static struct phrase say(const struct figures *figures)
{
    struct reading near = figures_get(figures, "home_near_cycles");
    struct reading far = figures_get(figures, "home_far_cycles");
    struct reading grain = figures_get(figures, "home_grain_bytes");
    if (isnan(near.value))
        return phrase_of("The homes of lines are inconclusive.");
    if (isnan(far.value + grain.value))
        return phrase_of("L2 has one partition. An atomic takes %s cycles.",
                         reading_number(near).text);
    struct phrase words =
        phrase_of("An atomic takes %s cycles to a near home and %s to a far one. ",
                  reading_number(near).text, reading_number(far).text);
    const struct figure *mask = figures_find(figures, "home_address_mask");
    if (mask)
        TEXT_APPEND(words.text, "Blocks of %s share a home, by address mask %.20s.",
                    reading_size(grain).text, mask->text);
    else
        TEXT_APPEND(words.text, "No parity of address bits gives the home.");
    return words;
}

static const struct command command = {.name = "map",
                                       .plot = {.script = "map_addresses.gp"},
                                       .measure = map_addresses_measure,
                                       .needs = GPU_ABILITIES};

const struct experiment experiment_addresses = {
    .name = "addresses",
    .title = "The home of a line",
    .command = &command,
    .is_optional = true,
    .compared_kind = MAP_ADDRESSES_KIND,
    .reduce = reduce,
    .say = say,
};
