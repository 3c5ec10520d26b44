/* l2chase tune: runs a program with the injected library, and tells what that decides. */
#include "app/check_paths.h"
#include "base/alloc.h"
#include "commands/program/run.h"
#include "output/atomic_file.h"
#include "output/path.h"
#include "plan_file.h"
#include "tune.h"

#include <stdlib.h>
#include <unistd.h>

extern const struct command command_tune;

static const struct cli_option option_save = {
    .name = "save",
    .type = CLI_PATH,
    .value_name = "FILE",
    .help = "write the plan to FILE as JSON, as soon as there is a decision"};

static const struct cli_option option_plan = {
    .name = "plan",
    .type = CLI_PATH,
    .value_name = "FILE",
    .help = "apply the plan that --save wrote, after a brief check and with no search"};

static const struct cli_option option_tune_output = {
    .name = "output",
    .letter = 'o',
    .type = CLI_PATH,
    .value_name = "FILE",
    .help = "write a row for every candidate to FILE, as soon as there is a decision"};

struct tune_run {
    const char *save; /* the path, or NULL */
    bool has_decided, has_saved, has_saved_gain;
    struct saved_plan plan; /* to be saved, or applied */
    struct tuned tuned;
};

/* The first plan that gains stays. A search without a clear end replaces no earlier plan. */
static void save_plan(struct tune_run *run, const struct picture *picture, struct result *words)
{
    const struct decision *decision = run->tuned.decision;
    bool gains = tuned_gains(decision);
    if (run->has_saved_gain || (!gains && run->has_saved) ||
        (!gains && decision->outcome.verdict != TUNE_LEAVE && access(run->save, F_OK) == 0))
        return;
    if (!plan_make(&run->plan, decision, picture) ||
        !atomic_file_write(run->save, plan_file_write, &run->plan)) {
        console_error();
        error_clear();
        return;
    }
    run->has_saved = true;
    run->has_saved_gain = gains;
    result_say(words,
               gains ? "The plan is in '%s'. With --plan, later runs apply it with no search."
                     : "The plan in '%s' does nothing. With --plan, later runs are left untouched.",
               run->save);
}

static void put_decision(const struct program_run *program, pid_t pid, struct result *record,
                         struct result *words)
{
    struct tune_run *run = program->job->context;
    const struct decision *decision = &program->message.decision;
    run->has_decided = true;
    run->tuned = (struct tuned){.decision = decision, .pid = pid, .number = program->answers};
    if (tuned_draw(&run->tuned, &program->picture)) {
        if (record)
            tune_put_rows(record, &run->tuned);
        tune_put_words(words, &run->tuned);
    }
    findings_free(&run->tuned.findings);
    if (run->save)
        save_plan(run, &program->picture, words);
    else if (tuned_gains(decision) && decision->basis != BASIS_PLAN)
        result_say(words, "This lasts for this run. To search only once, add --save plan.json, and "
                          "give later runs --plan plan.json.");
}

static bool check_plan_path(const struct cli_args *args, const struct cli_option *option)
{
    const struct cli_option *const others[] = {&option_tune_output, &option_plot};
    const char *path = cli_text(args, option);
    if (output_path_kind(path) == PATH_STDOUT)
        return failure(STATUS_USAGE,
                       "standard input and output are the program's; give --%s a file's name",
                       option->name);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (cli_text(args, others[i]) && atomic_file_same(path, cli_text(args, others[i])))
            return failure(STATUS_USAGE, "--%s and --%s both name '%s'; give each its own file",
                           option->name, others[i]->name, path);
    return true;
}

static bool read_plan_options(struct tune_run *run, const struct cli_args *args,
                              struct program_job *job)
{
    const char *path = cli_text(args, &option_plan);
    run->save = cli_text(args, &option_save);
    if (path && run->save)
        return failure(STATUS_USAGE, "--plan makes no search, so --save has nothing to write; "
                                     "give one of them");
    if (run->save)
        return check_plan_path(args, &option_save) &&
               check_not_input(&command_tune, args, &option_save) && atomic_file_check(run->save);
    if (!path)
        return true;
    if (!check_plan_path(args, &option_plan) || !plan_file_read(&run->plan, path))
        return false;
    job->plan = &run->plan;
    if (!run->plan.clears_graphs && !run->plan.pin_count && !run->plan.stream_count)
        job->why_untouched = "the plan does nothing, since its search found no gain";
    return true;
}

static bool run_tune(const struct cli_args *args, struct result *result)
{
    struct tune_run *run = alloc_array(1, sizeof *run);
    struct program_job job = {
        .command = &command_tune,
        .output = &option_tune_output,
        .answer = "decision",
        .refusal = "not tuned",
        .silence =
            "the run was too short, or had no repeating step; let a step repeat for ten seconds",
        .answer_note = NOTE_DECIDED,
        .put_answer = put_decision,
        .context = run,
    };
    bool ok = run && read_plan_options(run, args, &job) && program_run(&job, args, result);
    if (ok && run->save && !run->has_saved)
        console_line("warning", "'%s' was not written%s", run->save,
                     run->has_decided ? ", and is as it was" : ", as there was no decision");
    free(run);
    return ok;
}

const struct command command_tune = {
    .name = "tune",
    .summary = "make an unchanged program faster through L2, or show that it cannot be",
    .details = "Runs a CUDA program and profiles its repeating step. If the cache has something to "
               "give, it tries ways to pin buffers in L2 and to let others stream past it, while "
               "the program runs. The fastest is kept for the rest of the run, and can be saved "
               "as a plan for later runs. The program keeps its input, output, signals, exit "
               "status and results; l2chase writes only to standard error.",
    .examples = "l2chase tune -- python solve.py\n"
                "l2chase tune --save plan.json -- python solve.py\n"
                "l2chase tune --plan plan.json -- python solve.py\n"
                "l2chase tune -o tried.csv --plot tried.svg -- ./solver --steps 100000",
    .operands = "-- PROGRAM [ARGUMENT...]",
    .options = (const struct cli_option *const[]){&option_save, &option_plan, &option_delay,
                                                  &option_tune_output, &option_format, &option_plot,
                                                  &option_plot_size, NULL},
    .output = OUTPUT_OWN,
    .shown = "decision,strategy,buffers,pinned_bytes,layout,set_aside_bytes,step_change_pct,"
             "step_ci95_pct,recommended,streamed,unstreamed_bytes",
    .plot = {.script = "tune.gp"},
    .run = run_tune,
};
