#include "signals.h"

#include "base/error.h"

#include <stddef.h>
#include <sys/resource.h>

static struct {
    int number;
    struct sigaction found;
} changed[] = {{.number = SIGINT},
               {.number = SIGTERM},
               {.number = SIGHUP},
               {.number = SIGPIPE},
               {.number = SIGXFSZ}};

static volatile sig_atomic_t caught_signal;

static void note_signal(int number)
{
    caught_signal = number;
}

void signals_catch(void)
{
    static const int stops[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(changed); i++)
        sigaction(changed[i].number, NULL, &changed[i].found);
    /* No SA_RESTART: a signal must also end a wait for input, or for a full pipe. */
    struct sigaction note = {.sa_handler = note_signal};
    for (size_t i = 0; i < COUNT_OF(stops); i++) {
        struct sigaction before;
        /* A kernel cannot be interrupted, so a second Ctrl-C ends the process instead. */
        note.sa_flags = stops[i] == SIGINT ? (int)SA_RESETHAND : 0;
        sigaction(stops[i], &note, &before);
        if (stops[i] == SIGHUP && before.sa_handler == SIG_IGN) /* under nohup */
            sigaction(SIGHUP, &before, NULL);
    }
    error_watch(&caught_signal);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void signals_restore(void)
{
    for (size_t i = 0; i < COUNT_OF(changed); i++)
        sigaction(changed[i].number, &changed[i].found, NULL);
}

void signals_end_by(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
}
