/* The figures of `explain`: the sizes of the set-aside, and what it costs. */
#include "commands/experiment.h"

#include "base/stats.h"
#include "explain.h"

enum trust explain_answer_trust(const struct table *rows, size_t first)
{
    for (size_t row = first; row < rows->row_count; row++)
        if (row_trust(rows, row) == TRUST_DISTURBED && !row_has(rows, row, COL(role), "aside") &&
            rows_agree(rows, row, first, COL(topic)) && rows_agree(rows, row, first, COL(question)))
            return TRUST_DISTURBED;
    return row_has(rows, first, COL(verdict), "") ||
                   row_has(rows, first, COL(verdict), INCONCLUSIVE)
               ? TRUST_INCONCLUSIVE
               : TRUST_OK;
}

/* The time of one kind of pass with the largest set-aside, against that with the smallest. */
static void add_slowdown(const struct table *rows, struct figures *figures, const char *pass)
{
    size_t first = 0;
    while (first < rows->row_count && !row_has(rows, first, COL(question), "unused"))
        first++;
    struct reading least = reading_of(NAN, TRUST_OK), most = least;
    double least_bytes = INFINITY, most_bytes = 0;
    for (size_t row = 0; row < rows->row_count; row++) {
        if (!row_has(rows, row, COL(question), "unused") || !row_has(rows, row, COL(case), pass))
            continue;
        double bytes = table_number(rows, row, COL(set_aside_bytes));
        least = bytes < least_bytes ? row_reading(rows, row, COL(value)) : least;
        most = bytes > most_bytes ? row_reading(rows, row, COL(value)) : most;
        least_bytes = fmin(least_bytes, bytes);
        most_bytes = fmax(most_bytes, bytes);
    }
    if (most_bytes == 0)
        return;
    double ratio = most.value / least.value;
    double error = stats_combine(most.high / most.value - 1, least.high / least.value - 1);
    figures_add(
        figures,
        (struct figure){QUANTITY_PERCENT,
                        reading_within(100 * (ratio - 1), 100 * ratio * error,
                                       explain_answer_trust(rows, first)),
                        .key = figures_text(figures, "set_aside_slows_%s_pct", pass),
                        .meaning = figures_text(
                            figures,
                            "How much longer %s take with the largest set-aside and nothing pinned",
                            pass)});
}

static void add_set_aside(const struct table *rows, struct figures *figures, const char *label,
                          const char *key, const char *meaning)
{
    for (size_t row = 0; row < rows->row_count; row++)
        if (row_has(rows, row, COL(question), "start") && row_has(rows, row, COL(case), label)) {
            double bytes = table_number(rows, row, COL(value));
            figures_add(figures,
                        (struct figure){QUANTITY_BYTES, reading_exact(bytes, row_trust(rows, row)),
                                        .key = key, .meaning = meaning});
        }
}

static void reduce(const struct series *run, struct figures *figures)
{
    add_set_aside(run->table, figures, "as found", "set_aside_at_start_bytes",
                  "L2's set-aside before a program sets it");
    add_set_aside(run->table, figures, "the largest", "set_aside_largest_bytes",
                  "The largest set-aside that the driver grants");
    add_slowdown(run->table, figures, "reads");
    add_slowdown(run->table, figures, "writes");
    add_slowdown(run->table, figures, "copies");
}

extern const struct command command_explain;

const struct experiment experiment_explain = {
    .name = "explain",
    .title = "Persistence and caching",
    .method = "Each answer comes from an experiment; open a question for its evidence. An answer "
              "without a "
              "mark was only observed here, and CUDA does not promise it.",
    .command = &command_explain,
    .reduce = reduce,
    .view = VIEW_ANSWERS,
};
