/* Runs a program with the injected library, for `profile` and `tune`.
 *
 * Unlike other commands these print as they go, and only to standard error. */
#pragma once

#include "base/text.h"
#include "files.h"
#include "inject/message.h"
#include "output/console.h"

enum { PROGRAM_MOST_PROCESSES = 256 };

extern const struct cli_option option_delay;

struct program_run;

struct program_job {
    const struct command *command;
    const struct cli_option *output;
    const char *range;             /* the NVTX range that is the step; may be NULL */
    const struct saved_plan *plan; /* to be applied; may be NULL */
    const char *why_untouched;     /* if not NULL, the program runs without the library */
    const char *answer;            /* what one is called */
    const char *refusal;           /* the label of a line that says why there is none */
    const char *silence; /* why, if the program used CUDA and the library gave no reason */
    enum note answer_note;
    /* `record` is for the files, and is NULL once they are full. `words` are for the terminal. */
    void (*put_answer)(const struct program_run *run, pid_t pid, struct result *record,
                       struct result *words);
    void *context; /* for put_answer */
};

struct program_process {
    pid_t pid;
    bool has_answer;
    struct phrase pending; /* why it has none */
};

struct program_run {
    const struct program_job *job;
    bool is_quiet;
    struct program_files files;
    struct result record;
    struct progress progress;
    struct message message; /* the latest, */
    struct picture picture; /* and the picture that came with it */
    int answers, recorded_notes;
    bool is_full, has_started_cuda, has_answer;
    /* The latest that had more to say than that they started. */
    struct program_process processes[PROGRAM_MOST_PROCESSES];
    size_t process_count;
};

/* Sets the result's status to the program's. */
bool program_run(const struct program_job *job, const struct cli_args *args, struct result *result);
