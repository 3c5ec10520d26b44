/* The figures of the link: each kind of traffic at the largest size. */
#include "commands/experiment.h"

#include "app/command.h"
#include "experiments/bandwidth/link_point.h"
#include "link.h"

static void reduce(const struct series *run, struct figures *figures)
{
    static const char *const words[] = {"copies to the GPU", "copies from the GPU",
                                        "copies both ways", "direct reads"};
    double bytes = 0;
    for (size_t i = 0; i < run->count; i++)
        bytes = fmax(bytes, table_number(run->table, run->rows[i], COL(ws_bytes)));
    for (enum link_traffic traffic = 0; traffic < LINK_TRAFFICS; traffic++) {
        const char *name = link_traffic_name(traffic);
        struct reading gb_s = reading_of(NAN, TRUST_DISTURBED);
        for (const size_t *row = run->rows; row < run->rows + run->count; row++)
            if (row_has(run->table, *row, COL(traffic), name) &&
                table_number(run->table, *row, COL(ws_bytes)) == bytes)
                gb_s = row_reading(run->table, *row, COL(bandwidth_gb_s));
        figures_add(
            figures,
            (struct figure){
                QUANTITY_BANDWIDTH, gb_s,
                .key = figures_text(figures, "%s_%s_gb_s", run->memory, name),
                .meaning = figures_text(figures, "Bandwidth of %s with %s of %s memory",
                                        words[traffic], units_size(bytes).text, run->memory),
                .check = {figures_text(figures, "%s %s", run->memory, words[traffic]), "link",
                          run->memory, .traffic = name, .ws_bytes = bytes, .is_other_memory = true},
                .allowance_pct = LINK_ALLOWANCE_PCT});
    }
}

static struct phrase say(const struct figures *figures)
{
    struct reading in = figures_get(figures, "host_to_gpu_gb_s");
    struct reading out = figures_get(figures, "host_from_gpu_gb_s");
    return isnan(in.value + out.value)
               ? (struct phrase){""}
               : phrase_of("Large copies from pinned host memory run at %s GB/s, and back at %s.",
                           reading_number(in).text, reading_number(out).text);
}

static const struct command command = {.name = "bandwidth",
                                       .plot = {"bandwidth_link.gp", .runs = RUNS_BY_SETUP},
                                       .measure = link_measure,
                                       .needs = GPU_ABILITIES};

const struct experiment experiment_link = {
    .name = "link",
    .title = "The link to the host",
    .command = &command,
    .is_optional = true,
    .compared_kind = LINK_KIND,
    .has_rows_without_time = true,
    .reduce = reduce,
    .say = say,
    .headline = say,
};
