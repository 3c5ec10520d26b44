/* l2chase profile: runs a program with the injected library, and tells what that measures. */
#include "commands/program/run.h"
#include "experiments/profile/summary.h"
#include "rows.h"

#include <stdlib.h>

extern const struct command command_profile;

static const struct cli_option option_range = {
    .name = "range",
    .type = CLI_TEXT,
    .value_name = "NAME",
    .help = "take the program's NVTX range of this name as the step"};

static const struct cli_option option_profile_output = {
    .name = "output",
    .letter = 'o',
    .type = CLI_PATH,
    .value_name = "FILE",
    .help = "write a row for every launch and buffer to FILE, as soon as they are measured"};

static void put_profile(const struct program_run *run, pid_t pid, struct result *record,
                        struct result *words)
{
    const struct device_info *info = &run->picture.info;
    struct findings findings;
    char *summary = findings_draw(&findings, &run->picture, NULL, 0)
                        ? summary_of_findings(&findings, console_style(stderr).width)
                        : NULL;
    if (summary) {
        result_heading(words, "l2chase: profile: process %d on GPU %d, %s", (int)pid, info->index,
                       info->name);
        result_verbatim(words, "%s", summary);
    }
    if (summary && record)
        profile_put_rows(record, &findings, pid);
    free(summary);
    findings_free(&findings);
}

static bool run_profile(const struct cli_args *args, struct result *result)
{
    const char *range = cli_text(args, &option_range);
    if (range && !*range)
        return failure(STATUS_USAGE, "--range is empty; give the name of an NVTX range");
    struct phrase silence =
        range ? phrase_of("no launch came inside an NVTX range named '%.200s'; check the name, and "
                          "let it repeat for ten seconds",
                          range)
              : phrase_of("the run was too short; let it launch kernels for ten seconds");
    if (cli_number(args, &option_delay) > 0)
        TEXT_APPEND(silence.text, " after the --delay");
    const struct program_job job = {
        .command = &command_profile,
        .output = &option_profile_output,
        .range = range,
        .answer = "profile",
        .refusal = "no profile",
        .silence = silence.text,
        .answer_note = NOTE_PROFILED,
        .put_answer = put_profile,
    };
    return program_run(&job, args, result);
}

const struct command command_profile = {
    .name = "profile",
    .summary = "show what is in L2 at each kernel of an unchanged program, and what that costs",
    .details = "Runs a CUDA program and finds its repeating step. For each kernel it measures the "
               "time in the step, from a cold L2 and from a warm one, and how much of each buffer "
               "is in L2 as it starts. Then the program runs on at its own speed. It keeps its "
               "input, output, signals, exit status and results; l2chase writes only to standard "
               "error.",
    .examples = "l2chase profile -- python train.py\n"
                "l2chase profile -o step.csv --plot step.svg -- ./solver\n"
                "l2chase profile --range decode -- python serve.py",
    .operands = "-- PROGRAM [ARGUMENT...]",
    .options =
        (const struct cli_option *const[]){&option_delay, &option_range, &option_profile_output,
                                           &option_format, &option_plot, &option_plot_size, NULL},
    .output = OUTPUT_OWN,
    .shown = "launch,kernel,time_us,cold_us,warm_us,buffer,buffer_bytes,resident_pct",
    .plot = {.script = "profile.gp"},
    .run = run_profile,
};
