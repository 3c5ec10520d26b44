/* A decision as rows and findings. */
#include "tune.h"

#include "app/rows.h"
#include "experiments/tune/reason.h"

#include <math.h>

static void add_row(struct table *table, const struct tuned *tuned)
{
    table_add_row(table);
    table_put(table, COL(pid), tuned->pid);
    table_put(table, COL(decision), tuned->number);
}

static void put_trial(struct table *table, const struct tuned *tuned,
                      const struct tune_trial *trial)
{
    const struct tune_choice *choice = &trial->choice;
    table_put_text(table, COL(buffers), tune_buffer_numbers(choice->buffers, "+").text);
    table_put(table, COL(pinned_bytes), (double)choice->pinned_bytes);
    table_put_text(table, COL(layout),
                   !choice->buffers    ? ""
                   : choice->is_spread ? "spread"
                                       : "start");
    table_put(table, COL(set_aside_bytes), (double)choice->set_aside_bytes);
    table_put(table, COL(step_us),
              tuned->decision->outcome.baseline_ns / 1e3 * (1 + trial->change.pct / 100));
    table_put(table, COL(step_change_pct), trial->change.pct);
    table_put(table, COL(step_ci95_pct), trial->change.ci95_pct);
    table_put(table, COL(rounds), (double)trial->change.rounds);
}

static void put_row(struct result *result, const struct tuned *tuned, const char *strategy,
                    const struct tune_trial *trial, bool is_recommended)
{
    struct table *rows = &result->rows;
    add_row(rows, tuned);
    table_put_text(rows, COL(strategy), strategy);
    put_trial(rows, tuned, trial);
    table_put(rows, COL(recommended), is_recommended);
    table_put_text(rows, COL(verdict), tune_verdict_name(tuned->decision->outcome.verdict));
    rows_put_device(rows, &tuned->decision->info);
    result_end_row(result);
}

static void put_decision(struct table *table, const struct tuned *tuned)
{
    const struct decision *decision = tuned->decision;
    const struct tune_outcome *outcome = &decision->outcome;
    add_row(table, tuned);
    table_put_text(table, COL(verdict), tune_verdict_name(outcome->verdict));
    table_put_text(table, COL(reason),
                   tune_reason(&decision->space, outcome, decision->busy_share).text);
    table_put(table, COL(baseline_step_us), outcome->baseline_ns / 1e3);
    put_trial(table, tuned, &outcome->best);
    table_put(table, COL(recipe_change_pct), outcome->recipe.change.pct);
    table_put(table, COL(kept_share), decision->kept_share);
    table_put(table, COL(elapsed_ms), 1e3 * decision->search_s);
    table_put_text(table, COL(cuda), tune_c_code(decision).text);
    table_put_text(table, COL(python), tune_python_code(decision).text);
}

static void put_buffers(struct table *table, const struct tuned *tuned)
{
    const struct decision *decision = tuned->decision;
    for (size_t i = 0; i < decision->space.buffer_count; i++) {
        const struct buffer_label *label = &decision->labels[i];
        add_row(table, tuned);
        table_put(table, COL(buffer), (double)i + 1);
        table_put(table, COL(buffer_bytes), (double)decision->space.buffers[i].bytes);
        table_put(table, COL(size_guessed), label->is_size_guessed);
        table_put(table, COL(allocation), (double)label->allocation);
        table_put(table, COL(offset_bytes), (double)label->offset_bytes);
        table_put_text(table, COL(kernels), tune_kernel_names(label, false).text);
    }
}

/* The best candidate stands once, with its fresh rounds: those of the search flatter it. */
void tune_put_rows(struct result *result, const struct tuned *tuned)
{
    const struct tune_outcome *outcome = &tuned->decision->outcome;
    const struct tune_trial nothing = {tune_baseline(&tuned->decision->space),
                                       {.rounds = outcome->best.change.rounds, .ci95_pct = NAN}};
    put_row(result, tuned, "none", &nothing, outcome->verdict == TUNE_LEAVE);
    put_row(result, tuned, "pin", &outcome->best, outcome->verdict == TUNE_GAIN);
    put_row(result, tuned, "recipe", &outcome->recipe, false);
    for (size_t i = 0; i < outcome->trial_count; i++)
        if (!tune_is_same_choice(&outcome->trials[i].choice, &outcome->best.choice))
            put_row(result, tuned, "pin", &outcome->trials[i], false);
    struct table *decisions = result_finding(result, "decisions", NULL);
    struct table *buffers = result_finding(result, "buffers", NULL);
    if (decisions && buffers) {
        put_decision(decisions, tuned);
        put_buffers(buffers, tuned);
    }
}
