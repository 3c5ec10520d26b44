/* l2chase tune: runs a program with the injected library, and tells what that decides. */
#include "commands/program/run.h"
#include "tune.h"

extern const struct command command_tune;

static const struct cli_option option_tune_output = {
    .name = "output",
    .letter = 'o',
    .type = CLI_PATH,
    .value_name = "FILE",
    .help = "write a row for every candidate to FILE, as soon as there is a decision"};

static void put_decision(const struct program_run *run, pid_t pid, struct result *record,
                         struct result *words)
{
    const struct tuned tuned = {&run->message.decision, pid, run->answers};
    if (record)
        tune_put_rows(record, &tuned);
    tune_put_words(words, &tuned);
}

static bool run_tune(const struct cli_args *args, struct result *result)
{
    static const struct program_job job = {
        .command = &command_tune,
        .output = &option_tune_output,
        .answer = "decision",
        .refusal = "not tuned",
        .silence =
            "the run was too short, or had no repeating step; let a step repeat for ten seconds",
        .answer_note = NOTE_DECIDED,
        .put_answer = put_decision,
    };
    return program_run(&job, args, result);
}

const struct command command_tune = {
    .name = "tune",
    .summary = "make an unchanged program faster by pinning, or show that it cannot be",
    .details = "Runs a CUDA program, finds its repeating step and the buffers that live across "
               "steps, and tries ways to pin them in L2 while it runs. The fastest is kept for the "
               "rest of the run. The program keeps its input, output, signals, exit status and "
               "results; l2chase writes only to standard error.",
    .examples = "l2chase tune -- python solve.py\n"
                "l2chase tune -o tried.csv --plot tried.svg -- ./solver --steps 100000",
    .operands = "-- PROGRAM [ARGUMENT...]",
    .options =
        (const struct cli_option *const[]){&option_delay, &option_tune_output, &option_format,
                                           &option_plot, &option_plot_size, NULL},
    .output = OUTPUT_OWN,
    .shown = "decision,strategy,buffers,pinned_bytes,layout,set_aside_bytes,step_change_pct,"
             "step_ci95_pct,recommended",
    .plot = {.script = "tune.gp"},
    .run = run_tune,
};
