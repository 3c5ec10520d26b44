/* What the injected library tells `l2chase profile` or `l2chase tune`, and what they tell it. */
#pragma once

#include "base/macros.h"
#include "experiments/profile/picture.h"
#include "experiments/tune/plan.h"

#include <sys/socket.h>
#include <sys/un.h>

/* Environment variables: the command's name and socket, how long to wait before looking, and the
 * NVTX range that is the step. */
#define MESSAGE_JOB_VARIABLE "L2CHASE_JOB"
#define MESSAGE_SOCKET_VARIABLE "L2CHASE_SOCKET"
#define MESSAGE_DELAY_VARIABLE "L2CHASE_DELAY_MS"
#define MESSAGE_RANGE_VARIABLE "L2CHASE_RANGE"
/* The path of a file that holds a struct saved_plan. */
#define MESSAGE_PLAN_VARIABLE "L2CHASE_PLAN"

enum note {
    NOTE_STARTED, /* the process uses CUDA */
    NOTE_SEARCHING,
    NOTE_DECIDED, /* with the picture too */
    NOTE_PROGRESS,
    NOTE_PROFILED, /* with the descriptor of a file that holds the picture */
    NOTE_PENDING,  /* with text, as are those below: why there is no answer, if the process ends now
                    */
    NOTE_WITHDRAWN, /* a pin was undone */
    NOTE_DECLINED,
    NOTE_WARNING,
};

/* One datagram. Only NOTE_DECIDED has the last member. */
struct message {
    char version[16];
    enum note note;
    unsigned progress_pct;
    char text[1024];
    struct decision decision;
};

/* In Linux's abstract namespace, so that nothing is left on disk. Returns the address's length. */
socklen_t message_address(const char *name, struct sockaddr_un *address);

bool message_asks_for_profile(void);
bool message_has_range(void);
double message_delay_ns(void);
/* NULL if the command gave none, or with the error. The caller frees it. */
struct saved_plan *message_read_plan(void);
/* False if the command is not listening. */
bool message_send(enum note note, const char *format, ...) PRINTF_LIKE(2);
/* A repeat of the last one is not sent. `why` may be empty. */
void message_send_pending(const char *why);
void message_send_decision(const struct decision *decision, const struct picture *picture);
/* Never waits. */
void message_send_progress(double share);
/* Or why it cannot be sent. */
void message_send_picture(const struct picture *picture);
