/* l2chase tune: runs a program with the injected library, and tells what that decides.
 *
 * Unlike other commands it prints as it goes, and only to standard error. */
#include "base/alloc.h"
#include "child.h"
#include "files.h"
#include "injection.h"
#include "output/console.h"
#include "tune.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_PROCESSES = 256, MOST_RECORDED_NOTES = 1000 };

static const struct cli_option option_delay = {
    .name = "delay",
    .type = CLI_REAL,
    .value_name = "SECONDS",
    .help = "look for the step only this long after the program has started CUDA, to pass over a "
            "warm-up",
    .preset = "0",
    .max = 1e6};

struct tuned_process {
    pid_t pid;
    bool has_answer;
    struct phrase pending; /* why it has none */
};

struct tune_run {
    bool is_quiet;
    struct tune_files files;
    struct result record; /* what the files get */
    struct message message;
    int decisions, recorded_notes;
    bool has_started_cuda, has_answer;
    struct tuned_process
        processes[MOST_PROCESSES]; /* the latest that had more to say than that they started */
    size_t process_count;
};

/* The record is bounded, as a program may start workers for ever. */
static bool has_room(struct tune_run *tuning)
{
    if (tuning->recorded_notes++ == MOST_RECORDED_NOTES)
        console_line("warning", "the files hold only the first %d decisions and warnings",
                     MOST_RECORDED_NOTES);
    return tuning->recorded_notes <= MOST_RECORDED_NOTES;
}

static void tell(struct tune_run *tuning, const char *label, struct phrase text)
{
    console_line(label, "%s", text.text);
    if (has_room(tuning))
        result_warn(&tuning->record, "%s: %s", label, text.text);
}

static struct tuned_process *process_of(struct tune_run *tuning, pid_t pid)
{
    for (size_t i = 0; i < MOST_PROCESSES; i++)
        if (tuning->processes[i].pid == pid)
            return &tuning->processes[i];
    struct tuned_process *process = &tuning->processes[tuning->process_count++ % MOST_PROCESSES];
    *process = (struct tuned_process){.pid = pid};
    return process;
}

static void announce(struct tune_run *tuning, pid_t pid)
{
    const struct tuned tuned = {&tuning->message.decision, pid, ++tuning->decisions};
    if (has_room(tuning)) {
        tune_put_rows(&tuning->record, &tuned);
        tune_files_write(&tuning->files, &tuning->record);
    }
    if (tuning->is_quiet)
        return;
    struct result words;
    result_init(&words, "tune");
    tune_put_words(&words, &tuned);
    write_summary(stderr, &words, console_style(stderr));
    result_free(&words);
}

static void hear(struct tune_run *tuning, pid_t pid)
{
    const struct message *message = &tuning->message;
    struct phrase text = phrase_of("process %d: %s", (int)pid, message->text);
    tuning->has_started_cuda = true;
    if (message->note == NOTE_STARTED)
        return;
    struct tuned_process *process = process_of(tuning, pid);
    bool had_answer = process->has_answer;
    process->has_answer |= message->note == NOTE_DECIDED || message->note == NOTE_DECLINED;
    tuning->has_answer |= process->has_answer;
    if (message->note == NOTE_DECIDED)
        announce(tuning, pid);
    else if (message->note == NOTE_SEARCHING && !tuning->is_quiet && isatty(STDERR_FILENO))
        console_line("searching",
                     "process %d may run slower for up to 10 s, or 1,000 steps if that is longer",
                     (int)pid);
    else if (message->note == NOTE_PENDING)
        process->pending = *message->text ? text : phrase_of("%s", "");
    else if (message->note == NOTE_DECLINED)
        tell(tuning, had_answer ? "no further search" : "not tuned", text);
    else if (message->note == NOTE_WITHDRAWN)
        tell(tuning, "unpinned", text);
    else if (message->note == NOTE_WARNING)
        tell(tuning, "warning", text);
}

static void attend(struct tune_run *tuning, struct child *child, int socket)
{
    while (!child->has_ended) {
        struct pollfd sources[] = {{child->signals, POLLIN, 0}, {socket, POLLIN, 0}};
        if (poll(sources, COUNT_OF(sources), -1) > 0 && sources[0].revents)
            child_serve_signal(child);
        for (pid_t pid = 0; injection_receive(socket, &tuning->message, &pid);)
            hear(tuning, pid);
    }
}

static void explain_silence(struct tune_run *tuning)
{
    for (size_t i = 0; i < MOST_PROCESSES; i++) {
        const struct tuned_process *process = &tuning->processes[i];
        if (!process->has_answer && *process->pending.text) {
            tell(tuning, "not tuned", process->pending);
            tuning->has_answer = true;
        }
    }
    if (!tuning->has_answer)
        tell(tuning, "not tuned",
             phrase_of("%s", tuning->has_started_cuda
                                 ? "the run was too short, or had no repeating step; let a step "
                                   "repeat for ten seconds"
                                 : "the program did not use CUDA, or did so without the "
                                   "environment that it was given"));
}

static bool run_program(struct tune_run *tuning, const struct cli_args *args, char *const *words,
                        int *status)
{
    int socket = injection_open(cli_number(args, &option_delay));
    struct child child;
    bool has_started = socket >= 0 && child_start(&child, words);
    if (has_started)
        attend(tuning, &child, socket);
    if (socket >= 0)
        close(socket);
    if (!has_started)
        return false;
    explain_silence(tuning);
    tune_files_finish(&tuning->files, &tuning->record);
    *status = child_finish(&child);
    return true;
}

static bool run_tune(const struct cli_args *args, struct result *result)
{
    size_t count = cli_operand_count(args);
    if (count == 0)
        return failure(STATUS_USAGE, "tune needs a program; try: l2chase tune -- python solve.py");
    struct tune_run *tuning = alloc_array(1, sizeof *tuning);
    char **words = alloc_array(count + 1, sizeof *words);
    bool ok = tuning && words && tune_files_read(args, &tuning->files);
    if (ok) {
        for (size_t i = 0; i < count; i++)
            words[i] = (char *)cli_operand(args, i);
        tuning->is_quiet = cli_given(args, &option_quiet);
        result_init(&tuning->record, result->kind);
        tuning->record.shown = result->shown;
        ok = run_program(tuning, args, words, &result->status);
        result_free(&tuning->record);
    }
    free(words);
    free(tuning);
    return ok;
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
