#include "child.h"

#include "app/signals.h"
#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* Those of job control are left out, so that Ctrl-Z stops both processes as usual. */
static sigset_t relayed_signals(void)
{
    static const int own[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGPIPE, SIGXFSZ};
    sigset_t set;
    sigfillset(&set);
    for (size_t i = 0; i < COUNT_OF(own); i++)
        sigdelset(&set, own[i]);
    return set;
}

struct inheritance {
    pid_t parent;
    sigset_t mask;
    struct sigaction on_child;
};

/* Returns only on failure. SIGKILL cannot be passed on, so the kernel is asked to do that. */
static void become_program(char *const *words, const struct inheritance *found)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != found->parent)
        raise(SIGKILL);
    signals_restore();
    sigaction(SIGCHLD, &found->on_child, NULL);
    sigprocmask(SIG_SETMASK, &found->mask, NULL);
    execvp(words[0], words);
}

/* A pipe's other end must see it close when the program closes it. */
static void give_up_streams(void)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    close(nothing);
}

bool child_start(struct child *child, char *const *words)
{
    struct inheritance found = {.parent = getpid()};
    sigset_t relayed = relayed_signals();
    int failed[2], cause = 0;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &found.on_child);
    sigprocmask(SIG_BLOCK, &relayed, &found.mask);
    *child = (struct child){.signals = signalfd(-1, &relayed, SFD_CLOEXEC)};
    if (!error_none() || child->signals < 0 || !witness_start(&child->witness, words) ||
        pipe2(failed, O_CLOEXEC) != 0 || (child->pid = fork()) < 0)
        return failure(STATUS_FAILED, "cannot start a process: %s", strerror(errno));
    if (child->pid == 0) {
        become_program(words, &found);
        cause = errno;
        _exit(write(failed[1], &cause, sizeof cause) > 0 ? 127 : 126);
    }
    close(failed[1]);
    bool has_failed = read(failed[0], &cause, sizeof cause) == sizeof cause;
    close(failed[0]);
    if (has_failed) {
        waitpid(child->pid, NULL, 0);
        witness_end(&child->witness);
        return failure(STATUS_USAGE, "cannot run '%.200s': %s; check its name and permissions",
                       words[0], strerror(cause));
    }
    give_up_streams();
    return true;
}

/* `timeout` signals its child and then the group. Without l2chase the two would merge into one. */
static void merge_repeat(const struct child *child, int number)
{
    sigset_t only;
    siginfo_t repeat;
    sigemptyset(&only);
    sigaddset(&only, number);
    if (number < SIGRTMIN && sigtimedwait(&only, &repeat, &(struct timespec){0}) > 0)
        witness_has_got(&child->witness, number, repeat.si_pid);
}

/* One that the program has sent, or that went to a group which the program is still in. */
static bool has_reached_program(const struct child *child, const struct signalfd_siginfo *signal)
{
    pid_t sender = (pid_t)signal->ssi_pid;
    bool was_for_group = witness_has_got(&child->witness, (int)signal->ssi_signo, sender);
    if (was_for_group)
        merge_repeat(child, (int)signal->ssi_signo);
    return (was_for_group && getpgid(child->pid) == getpgrp()) || sender == child->pid;
}

void child_serve_signal(struct child *child)
{
    struct signalfd_siginfo signal;
    if (read(child->signals, &signal, sizeof signal) != sizeof signal)
        return;
    if (signal.ssi_signo == SIGCHLD)
        child->has_ended = waitpid(child->pid, &child->wait_status, WNOHANG) == child->pid;
    else if (!has_reached_program(child, &signal))
        kill(child->pid, (int)signal.ssi_signo);
}

int child_finish(const struct child *child)
{
    close(child->signals);
    witness_end(&child->witness);
    if (WIFEXITED(child->wait_status))
        return WEXITSTATUS(child->wait_status);
    signals_end_by(WTERMSIG(child->wait_status));
    return STATUS_SIGNAL + WTERMSIG(child->wait_status);
}
