/* The figures of `geometry`: one for each property, or for each carve-out. */
#include "commands/experiment.h"

#include "experiments/geometry/geometry.h"

static void add_capacity(const struct table *rows, struct figures *figures,
                         const struct property *property, size_t row)
{
    const double last_step = 1.015; /* where the experiment's bisection stops */
    double carveout_pct = table_number(rows, row, COL(carveout_pct));
    double bytes = table_number(rows, row, COL(capacity_bytes));
    figures_add(
        figures,
        (struct figure){
            QUANTITY_BYTES, reading_between(bytes, bytes, bytes * last_step, row_trust(rows, row)),
            .key = figures_text(figures, "%s_at_%.0f_bytes", property->name, carveout_pct),
            .meaning =
                figures_text(figures, "%s at carve-out %.0f%%", property->meaning, carveout_pct)});
}

static void add_property(const struct table *rows, struct figures *figures,
                         const struct property *property)
{
    double bytes = NAN, next_bytes = NAN;
    enum trust trust = TRUST_OK;
    bool is_measured = false;
    for (size_t row = 0; row < rows->row_count; row++) {
        if (!row_has(rows, row, COL(property), property->name))
            continue;
        if (property->dimension == dimension_capacity) {
            add_capacity(rows, figures, property, row);
            continue;
        }
        is_measured = true;
        bytes = table_number(rows, row, COL(result_bytes));
        if (table_number(rows, row, COL(x_bytes)) > bytes)
            next_bytes = fmin(next_bytes, table_number(rows, row, COL(x_bytes)));
        if (row_trust(rows, row) == TRUST_DISTURBED)
            trust = TRUST_DISTURBED;
    }
    /* Lines and sectors are whole powers of two. The others are the last size that passed. */
    bool is_exact =
        property->dimension != dimension_last_hit && property->dimension != dimension_reach;
    if (is_measured)
        figures_add(figures,
                    (struct figure){QUANTITY_BYTES,
                                    is_exact ? reading_exact(bytes, trust)
                                             : reading_between(bytes, bytes, next_bytes, trust),
                                    .key = figures_text(figures, "%s_bytes", property->name),
                                    .meaning = property->meaning});
}

static void reduce(const struct series *run, struct figures *figures)
{
    for (size_t i = 0; i < GEOMETRY_PROPERTIES; i++)
        add_property(run->table, figures, &geometry_properties[i]);
}

extern const struct command command_geometry;

const struct experiment experiment_geometry = {
    .name = "geometry",
    .title = "Cache geometry",
    .method = "Lines, sectors and capacities, each from an experiment of its own.",
    .command = &command_geometry,
    .reduce = reduce,
    .view = VIEW_SIZES,
};
