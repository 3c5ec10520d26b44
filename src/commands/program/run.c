#include "run.h"

#include "base/alloc.h"
#include "child.h"
#include "injection.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_RECORDED_NOTES = 1000, MOST_RECORDED_ROWS = 200000 };

const struct cli_option option_delay = {
    .name = "delay",
    .type = CLI_REAL,
    .value_name = "SECONDS",
    .help = "look for the step only this long after the program has started CUDA, to pass over a "
            "warm-up",
    .preset = "0",
    .max = 1e6};

/* The record is bounded, as a program may start workers for ever. */
static bool has_room(struct program_run *run)
{
    bool was_full = run->is_full;
    run->is_full |= run->recorded_notes == MOST_RECORDED_NOTES ||
                    run->record.rows.row_count > MOST_RECORDED_ROWS;
    if (run->is_full && !was_full)
        console_line("warning", "the files hold only the first %d %ss and warnings",
                     run->recorded_notes, run->job->answer);
    run->recorded_notes += !run->is_full;
    return !run->is_full;
}

static void tell(struct program_run *run, const char *label, struct phrase text)
{
    console_line(label, "%s", text.text);
    if (has_room(run))
        result_warn(&run->record, "%s: %s", label, text.text);
}

static struct program_process *process_of(struct program_run *run, pid_t pid)
{
    for (size_t i = 0; i < PROGRAM_MOST_PROCESSES; i++)
        if (run->processes[i].pid == pid)
            return &run->processes[i];
    struct program_process *process =
        &run->processes[run->process_count++ % PROGRAM_MOST_PROCESSES];
    *process = (struct program_process){.pid = pid};
    return process;
}

static void announce(struct program_run *run, pid_t pid)
{
    struct result words;
    result_init(&words, run->record.kind);
    bool is_recorded = has_room(run);
    run->answers++;
    run->job->put_answer(run, pid, is_recorded ? &run->record : NULL, &words);
    if (!run->is_quiet)
        write_summary(stderr, &words, console_style(stderr));
    result_free(&words);
    if (is_recorded)
        program_files_write(&run->files, &run->record);
}

static void hear(struct program_run *run, pid_t pid)
{
    const struct message *message = &run->message;
    struct phrase text = phrase_of("process %d: %s", (int)pid, message->text);
    run->has_started_cuda = true;
    if (message->note == NOTE_STARTED)
        return;
    struct program_process *process = process_of(run, pid);
    bool had_answer = process->has_answer;
    bool is_answer = message->note == run->job->answer_note;
    process->has_answer |= is_answer || message->note == NOTE_DECLINED;
    run->has_answer |= process->has_answer;
    if (message->note != NOTE_PROGRESS && message->note != NOTE_PENDING)
        progress_hide(&run->progress);
    if (is_answer)
        announce(run, pid);
    else if (message->note == NOTE_PROGRESS)
        progress_show(&run->progress, phrase_of("profiling process %d", (int)pid).text,
                      message->progress_pct, 100);
    else if (message->note == NOTE_SEARCHING && !run->is_quiet && isatty(STDERR_FILENO))
        console_line("searching",
                     "process %d may run slower for up to 10 s, or 1,000 steps if that is longer",
                     (int)pid);
    else if (message->note == NOTE_PENDING)
        process->pending = *message->text ? text : phrase_of("%s", "");
    else if (message->note == NOTE_DECLINED)
        tell(run, had_answer ? "no further search" : run->job->refusal, text);
    else if (message->note == NOTE_WITHDRAWN)
        tell(run, "unpinned", text);
    else if (message->note == NOTE_WARNING)
        tell(run, "warning", text);
}

static void attend(struct program_run *run, struct child *child, int socket)
{
    while (!child->has_ended) {
        struct pollfd sources[] = {{child->signals, POLLIN, 0}, {socket, POLLIN, 0}};
        if (poll(sources, COUNT_OF(sources), -1) > 0 && sources[0].revents)
            child_serve_signal(child);
        for (pid_t pid = 0; injection_receive(socket, &run->message, &run->picture, &pid);)
            hear(run, pid);
    }
}

static void explain_silence(struct program_run *run)
{
    for (size_t i = 0; i < PROGRAM_MOST_PROCESSES; i++) {
        const struct program_process *process = &run->processes[i];
        if (!process->has_answer && *process->pending.text) {
            tell(run, run->job->refusal, process->pending);
            run->has_answer = true;
        }
    }
    if (!run->has_answer)
        tell(run, run->job->refusal,
             phrase_of("%s", run->has_started_cuda
                                 ? run->job->silence
                                 : "the program did not use CUDA, or did so without the "
                                   "environment that it was given"));
}

static bool run_program(struct program_run *run, const struct cli_args *args, char *const *words,
                        int *status)
{
    const struct program_job *job = run->job;
    int socket = -1;
    if (job->why_untouched) {
        tell(run, job->refusal, phrase_of("%s", job->why_untouched));
        run->has_answer = true;
    } else {
        socket = injection_open(run->record.kind, cli_number(args, &option_delay), job->range,
                                job->plan);
    }
    struct child child;
    bool has_started = (socket >= 0 || job->why_untouched) && child_start(&child, words);
    if (has_started)
        attend(run, &child, socket);
    if (socket >= 0)
        close(socket);
    if (!has_started)
        return false;
    progress_hide(&run->progress);
    explain_silence(run);
    program_files_finish(&run->files, &run->record, job->answer);
    *status = child_finish(&child);
    return true;
}

bool program_run(const struct program_job *job, const struct cli_args *args, struct result *result)
{
    size_t count = cli_operand_count(args);
    if (count == 0)
        return failure(STATUS_USAGE, "%s needs a program; try: l2chase %s -- python solve.py",
                       result->kind, result->kind);
    struct program_run *run = alloc_array(1, sizeof *run);
    char **words = alloc_array(count + 1, sizeof *words);
    bool ok = run && words && program_files_read(&run->files, job->command, job->output, args);
    if (ok) {
        for (size_t i = 0; i < count; i++)
            words[i] = (char *)cli_operand(args, i);
        run->job = job;
        run->is_quiet = cli_given(args, &option_quiet);
        run->progress = progress_start(run->is_quiet);
        result_init(&run->record, result->kind);
        run->record.shown = result->shown;
        ok = run_program(run, args, words, &result->status);
        result_free(&run->record);
    }
    free(words);
    free(run);
    return ok;
}
