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

enum { MOST_SEARCHERS = 256, MOST_RECORDED_NOTES = 1000 };

static const struct cli_option option_delay = {
    .name = "delay",
    .type = CLI_REAL,
    .value_name = "SECONDS",
    .help = "look for the step only this long after the program has started CUDA, to pass over a "
            "warm-up",
    .preset = "0",
    .max = 1e6};

struct tuning {
    bool is_quiet;
    struct tune_files files;
    struct result record; /* what the files get */
    struct message message;
    int decisions, recorded_notes;
    bool has_started_cuda, has_answer;
    pid_t searchers[MOST_SEARCHERS]; /* processes that owe a first or a further decision */
    size_t searcher_count;
};

/* The record is bounded, as a program may start workers for ever. */
static bool has_room(struct tuning *tuning)
{
    if (tuning->recorded_notes++ == MOST_RECORDED_NOTES)
        console_line("warning", "the files hold only the first %d decisions and warnings",
                     MOST_RECORDED_NOTES);
    return tuning->recorded_notes <= MOST_RECORDED_NOTES;
}

static void tell(struct tuning *tuning, const char *label, struct phrase text)
{
    console_line(label, "%s", text.text);
    if (has_room(tuning))
        result_warn(&tuning->record, "%s: %s", label, text.text);
}

static void note_searcher(struct tuning *tuning, pid_t pid, bool is_searching)
{
    for (size_t i = 0; i < tuning->searcher_count; i++)
        if (tuning->searchers[i] == pid)
            tuning->searchers[i] = tuning->searchers[--tuning->searcher_count];
    if (is_searching && tuning->searcher_count < MOST_SEARCHERS)
        tuning->searchers[tuning->searcher_count++] = pid;
}

static void announce(struct tuning *tuning, pid_t pid)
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

static void hear(struct tuning *tuning, pid_t pid)
{
    const struct message *message = &tuning->message;
    struct phrase text = phrase_of("process %d: %s", (int)pid, message->text);
    tuning->has_started_cuda = true;
    tuning->has_answer |= message->note == NOTE_DECIDED || message->note == NOTE_DECLINED;
    if (message->note != NOTE_WARNING)
        note_searcher(tuning, pid, message->note == NOTE_SEARCHING);
    if (message->note == NOTE_DECIDED)
        announce(tuning, pid);
    else if (message->note == NOTE_DECLINED)
        tell(tuning, "not tuned", text);
    else if (message->note == NOTE_WITHDRAWN)
        tell(tuning, "unpinned", text);
    else if (message->note == NOTE_WARNING)
        tell(tuning, "warning", text);
}

/* A negative `socket` is passed over by poll, and has no messages. */
static void attend(struct tuning *tuning, struct child *child, int socket)
{
    while (!child->has_ended) {
        struct pollfd sources[] = {{child->signals, POLLIN, 0}, {socket, POLLIN, 0}};
        if (poll(sources, COUNT_OF(sources), -1) > 0 && sources[0].revents)
            child_serve_signal(child);
        for (pid_t pid = 0; injection_receive(socket, &tuning->message, &pid);)
            hear(tuning, pid);
    }
}

static void explain_silence(struct tuning *tuning)
{
    for (size_t i = 0; i < tuning->searcher_count; i++)
        tell(
            tuning, "not tuned",
            phrase_of("process %d: the run was too short to finish the search; let its step repeat "
                      "for ten seconds, or for 6,000 steps if that is longer",
                      (int)tuning->searchers[i]));
    if (!tuning->has_answer && tuning->searcher_count == 0)
        tell(tuning, "not tuned",
             phrase_of("%s", tuning->has_started_cuda
                                 ? "the run was too short, or had no repeating step; let a step "
                                   "repeat for ten seconds"
                                 : "the program did not start CUDA, or did so without the "
                                   "environment that it was given"));
}

static bool run_program(struct tuning *tuning, const struct cli_args *args, char *const *words,
                        int *status)
{
    bool is_taken = injection_is_taken();
    int socket = is_taken ? -1 : injection_open(cli_number(args, &option_delay));
    struct child child;
    bool has_started = error_none() && child_start(&child, words);
    if (has_started && is_taken) {
        tuning->has_answer = true;
        tell(tuning, "not tuned",
             phrase_of("another profiler has set CUDA_INJECTION64_PATH; run without it"));
    }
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
    struct tuning *tuning = alloc_array(1, sizeof *tuning);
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
