/* The figures of `geometry`, and those that the experiments of `explain` give. */
#include "figures.h"

#include "base/stats.h"
#include "experiments/geometry/geometry.h"

#include <string.h>

static bool is(const struct table *rows, size_t row, const char *name, const char *text)
{
    return strcmp(table_text(rows, row, name), text) == 0;
}

static void add_capacity(struct headlines *headlines, const struct page_section *section,
                         const struct property *property, size_t row)
{
    const double last_step = 1.015; /* where the experiment's bisection stops */
    const struct table *rows = &section->result.rows;
    double carveout_pct = table_number(rows, row, COL(carveout_pct));
    double bytes = table_number(rows, row, COL(capacity_bytes));
    figure_add(headlines, section, phrase_of("%s_at_%.0f_bytes", property->name, carveout_pct),
               phrase_of("%s at carve-out %.0f%%", property->meaning, carveout_pct),
               reading_between(bytes, bytes, bytes * last_step, row_trust(rows, row)));
}

static void add_property(struct headlines *headlines, const struct page_section *section,
                         const struct property *property)
{
    const struct table *rows = &section->result.rows;
    double bytes = NAN, next_bytes = NAN;
    enum trust trust = TRUST_OK;
    bool is_measured = false;
    for (size_t row = 0; row < rows->row_count; row++) {
        if (!is(rows, row, COL(property), property->name))
            continue;
        if (property->dimension == dimension_capacity) {
            add_capacity(headlines, section, property, row);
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
        figure_add(headlines, section, phrase_of("%s_bytes", property->name),
                   phrase_of("%s", property->meaning),
                   is_exact ? reading_exact(bytes, trust)
                            : reading_between(bytes, bytes, next_bytes, trust));
}

void figures_of_geometry(struct headlines *headlines, const struct page_section *section)
{
    for (size_t i = 0; i < GEOMETRY_PROPERTIES; i++)
        add_property(headlines, section, &geometry_properties[i]);
}

/* The time of one kind of pass with the largest set-aside, against that with the smallest. */
static void add_slowdown(struct headlines *headlines, const struct page_section *section,
                         const char *pass)
{
    const struct table *rows = &section->result.rows;
    const struct answer *answer = headlines_answer(headlines, "set-aside", "unused");
    struct reading least = reading_of(NAN, TRUST_OK), most = least;
    double least_bytes = INFINITY, most_bytes = 0;
    for (size_t row = 0; row < rows->row_count; row++) {
        if (!is(rows, row, COL(question), "unused") || !is(rows, row, COL(case), pass))
            continue;
        double bytes = table_number(rows, row, COL(set_aside_bytes));
        least = bytes < least_bytes ? row_reading(rows, row, COL(value)) : least;
        most = bytes > most_bytes ? row_reading(rows, row, COL(value)) : most;
        least_bytes = fmin(least_bytes, bytes);
        most_bytes = fmax(most_bytes, bytes);
    }
    if (!answer || most_bytes == 0)
        return;
    double ratio = most.value / least.value;
    double error = stats_combine(most.high / most.value - 1, least.high / least.value - 1);
    figure_add(
        headlines, section, phrase_of("set_aside_slows_%s_pct", pass),
        phrase_of("How much longer %s take with the largest set-aside and nothing pinned", pass),
        reading_within(100 * (ratio - 1), 100 * ratio * error, answer->trust));
}

static void add_set_aside(struct headlines *headlines, const struct page_section *section,
                          const char *label, const char *key, const char *meaning)
{
    const struct table *rows = &section->result.rows;
    for (size_t row = 0; row < rows->row_count; row++)
        if (is(rows, row, COL(question), "start") && is(rows, row, COL(case), label)) {
            double bytes = table_number(rows, row, COL(value));
            figure_add(headlines, section, phrase_of("%s", key), phrase_of("%s", meaning),
                       reading_exact(bytes, row_trust(rows, row)));
        }
}

void figures_of_explain(struct headlines *headlines, const struct page_section *section)
{
    add_set_aside(headlines, section, "as found", "set_aside_at_start_bytes",
                  "L2's set-aside before a program sets it");
    add_set_aside(headlines, section, "the largest", "set_aside_largest_bytes",
                  "The largest set-aside that the driver grants");
    add_slowdown(headlines, section, "reads");
    add_slowdown(headlines, section, "writes");
    add_slowdown(headlines, section, "copies");
}
