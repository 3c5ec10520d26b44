/* A decision as rows and findings. Every change is from the step as the program came. */
#include "tune.h"

#include "app/rows.h"

#include <math.h>

static void add_row(struct table *table, const struct tuned *tuned)
{
    table_add_row(table);
    table_put(table, COL(pid), tuned->pid);
    table_put(table, COL(decision), tuned->number);
}

static void put_trial(struct table *table, const struct tuned *tuned,
                      const struct tune_choice *choice, struct change change)
{
    const struct decision *decision = tuned->decision;
    table_put_text(table, COL(buffers), tuned_buffer_numbers(choice->buffers, "+").text);
    table_put(table, COL(pinned_bytes), (double)choice->pinned_bytes);
    table_put_text(table, COL(layout),
                   !choice->buffers    ? ""
                   : choice->is_spread ? "spread"
                                       : "start");
    table_put(table, COL(set_aside_bytes),
              choice->buffers || decision->space.set_aside_count ? (double)choice->set_aside_bytes
                                                                 : NAN);
    table_put(table, COL(step_us), tuned_first_step_us(decision) * (1 + change.pct / 100));
    table_put(table, COL(step_change_pct), change.pct);
    table_put(table, COL(step_ci95_pct), change.rounds ? change.ci95_pct : NAN);
    table_put(table, COL(rounds), (double)change.rounds);
}

static void put_more(struct table *table, const struct tuned *tuned,
                     const struct tune_choice *choice, bool is_cleared)
{
    static const char *const bases[] = {"profile", "search", "no_search", "plan"};
    const struct tune_space *space = &tuned->decision->space;
    struct long_text pairs = {""};
    for (size_t i = 0; i < space->stream_count; i++)
        if (tune_streams(choice, &space->streams[i]))
            TEXT_APPEND(pairs.text, "%s%u>%zu", *pairs.text ? " " : "",
                        space->streams[i].place.launch + 1, tuned->buffer_of[i] + 1);
    table_put_text(table, COL(basis), bases[tuned->decision->basis]);
    table_put(table, COL(cleared), is_cleared);
    table_put_text(table, COL(streamed), pairs.text);
    table_put(table, COL(unstreamed_bytes), (double)choice->unstreamed_bytes);
}

/* `trial` is NULL for the step with nothing done. */
static void put_row(struct result *result, const struct tuned *tuned, const char *strategy,
                    const struct tune_trial *trial, bool is_recommended)
{
    const struct decision *decision = tuned->decision;
    const struct tune_choice choice = trial ? trial->choice : tune_baseline(&decision->space);
    const struct change none = {
        .rounds = tuned_has_best(decision) ? decision->outcome.best.change.rounds : 0,
        .ci95_pct = NAN};
    struct table *rows = &result->rows;
    add_row(rows, tuned);
    table_put_text(rows, COL(strategy), strategy);
    put_trial(rows, tuned, &choice, trial ? tuned_whole_change(decision, &trial->change) : none);
    table_put(rows, COL(recommended), is_recommended);
    table_put_text(rows, COL(verdict), decision_verdict_name(decision));
    rows_put_device(rows, &tuned->findings.picture->info);
    result_stamp_row(result);
    put_more(rows, tuned, &choice, trial && decision->clearing.rounds);
    result_end_row(result);
}

static void put_candidate(struct result *result, const struct tuned *tuned,
                          const struct tune_trial *trial, bool is_recommended)
{
    put_row(result, tuned, trial->choice.buffers ? "pin" : "stream", trial, is_recommended);
}

static bool has_recipe(const struct decision *decision)
{
    return decision->basis == BASIS_SEARCH && decision->outcome.recipe.change.rounds > 0;
}

/* The best candidate stands once, with its fresh rounds: those of the search flatter it. */
static void put_candidates(struct result *result, const struct tuned *tuned)
{
    const struct decision *decision = tuned->decision;
    const struct tune_outcome *outcome = &decision->outcome;
    put_row(result, tuned, "none", NULL, outcome->verdict == TUNE_LEAVE && !tuned_gains(decision));
    if (tuned_has_best(decision))
        put_candidate(result, tuned, &outcome->best, outcome->verdict == TUNE_GAIN);
    if (has_recipe(decision))
        put_row(result, tuned, "recipe", &outcome->recipe, false);
    if (decision->clearing.rounds)
        put_row(result, tuned, "clear",
                &(struct tune_trial){.choice = tune_baseline(&decision->space)},
                outcome->verdict != TUNE_GAIN);
    for (size_t i = 0; decision->basis == BASIS_SEARCH && i < outcome->trial_count; i++)
        if (!tune_is_same_choice(&outcome->trials[i].choice, &outcome->best.choice))
            put_candidate(result, tuned, &outcome->trials[i], false);
}

/* It shows what is kept, or if nothing is, the best that was tried. */
static void put_decision(struct table *table, const struct tuned *tuned)
{
    const struct decision *decision = tuned->decision;
    const struct tune_outcome *outcome = &decision->outcome;
    const struct change *clearing = &decision->clearing;
    const struct tune_trial shown =
        tuned_has_best(decision) && !tuned_gains(decision) ? outcome->best : tuned_kept(decision);
    add_row(table, tuned);
    table_put_text(table, COL(verdict), decision_verdict_name(decision));
    table_put_text(table, COL(reason), tuned_reason(tuned).text);
    table_put(table, COL(baseline_step_us), tuned_first_step_us(decision));
    put_trial(table, tuned, &shown.choice, tuned_whole_change(decision, &shown.change));
    put_more(table, tuned, &shown.choice, clearing->rounds);
    table_put(table, COL(clear_change_pct), clearing->rounds ? clearing->pct : NAN);
    table_put(table, COL(clear_ci95_pct), clearing->rounds ? clearing->ci95_pct : NAN);
    table_put(table, COL(falls_back), decision->falls_back);
    table_put(table, COL(recipe_change_pct),
              has_recipe(decision) ? tuned_whole_change(decision, &outcome->recipe.change).pct
                                   : NAN);
    table_put(table, COL(kept_share), shown.choice.buffers ? decision->kept_share : NAN);
    table_put(table, COL(elapsed_ms), 1e3 * decision->search_s);
    table_put_text(table, COL(cuda), tune_c_code(tuned).text);
    table_put_text(table, COL(python), tune_python_code(tuned).text);
}

static void put_buffers(struct table *table, const struct tuned *tuned)
{
    const struct decision *decision = tuned->decision;
    for (size_t i = 0; i < tuned->buffer_count; i++) {
        bool has_label = i < decision->space.buffer_count && decision->labels[i].allocation;
        add_row(table, tuned);
        table_put(table, COL(buffer), (double)i + 1);
        table_put(table, COL(buffer_bytes), (double)tuned->buffers[i].bytes);
        table_put(table, COL(size_guessed), tuned->buffers[i].is_size_guessed);
        table_put(table, COL(allocation), has_label ? (double)decision->labels[i].allocation : NAN);
        table_put(table, COL(offset_bytes),
                  has_label ? (double)decision->labels[i].offset_bytes : NAN);
        table_put_text(table, COL(kernels), tuned_users(tuned, i, false).text);
    }
}

static void put_streams(struct table *table, const struct tuned *tuned)
{
    const struct tune_space *space = &tuned->decision->space;
    const struct tune_choice choice = tuned_kept(tuned->decision).choice;
    for (size_t i = 0; i < space->stream_count; i++) {
        struct use_place place = space->streams[i].place;
        if (!tune_streams(&choice, &space->streams[i]))
            continue;
        add_row(table, tuned);
        table_put(table, COL(launch), place.launch + 1);
        table_put_text(table, COL(kernel), tuned_kernel(tuned, place.launch)->name.text);
        table_put(table, COL(buffer), (double)tuned->buffer_of[i] + 1);
        table_put(table, COL(used_bytes), (double)tuned->findings.picture->uses[place.use].bytes);
    }
}

void tune_put_rows(struct result *result, const struct tuned *tuned)
{
    put_candidates(result, tuned);
    struct table *decisions = result_finding(result, "decisions", NULL);
    struct table *buffers = result_finding(result, "buffers", NULL);
    struct table *streams = result_finding(result, "streams", NULL);
    if (decisions && buffers && streams) {
        put_decision(decisions, tuned);
        put_buffers(buffers, tuned);
        put_streams(streams, tuned);
    }
}
