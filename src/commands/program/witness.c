#include "witness.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Slurm and systemd signal a job's processes one after the other. */
static const struct timespec patience = {.tv_nsec = 30000000};

enum { STOPPED_MS = 1000 }; /* a witness that is silent for so long was stopped by a signal */

struct signal_question {
    int number;
    pid_t sender;
};

/* `pkill l2chase` must miss this process, as it misses the program. */
static void drop_name(char *const *words)
{
    prctl(PR_SET_NAME, "signal-witness");
    memset(program_invocation_name, ' ', (size_t)(words[0] - program_invocation_name));
}

static _Noreturn void answer(int socket)
{
    for (struct signal_question asked; read(socket, &asked, sizeof asked) == sizeof asked;) {
        sigset_t only;
        siginfo_t got;
        sigemptyset(&only);
        sigaddset(&only, asked.number);
        bool has_got = sigtimedwait(&only, &got, &patience) > 0 && got.si_pid == asked.sender;
        send(socket, &has_got, sizeof has_got, MSG_NOSIGNAL);
    }
    _exit(0);
}

bool witness_start(struct witness *witness, char *const *words)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    *witness = (struct witness){fork(), ends[0]};
    if (witness->pid == 0) {
        close(ends[0]);
        close(STDIN_FILENO), close(STDOUT_FILENO), close(STDERR_FILENO);
        drop_name(words);
        answer(ends[1]);
    }
    close(ends[1]);
    return witness->pid > 0;
}

bool witness_has_got(const struct witness *witness, int number, pid_t sender)
{
    const struct signal_question asked = {number, sender};
    bool has_got = false;
    struct pollfd answered = {witness->socket, POLLIN, 0};
    while (recv(witness->socket, &has_got, sizeof has_got, MSG_DONTWAIT) > 0)
        continue; /* answers that came too late */
    return send(witness->socket, &asked, sizeof asked, MSG_NOSIGNAL) > 0 &&
           poll(&answered, 1, STOPPED_MS) > 0 &&
           read(witness->socket, &has_got, sizeof has_got) > 0 && has_got;
}

void witness_end(const struct witness *witness)
{
    kill(witness->pid, SIGKILL);
    waitpid(witness->pid, NULL, 0);
    close(witness->socket);
}
