#include "message.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/text.h"

#include <errno.h>
#include <linux/memfd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct message message = {.version = L2CHASE_VERSION};

socklen_t message_address(const char *name, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    text_append(address->sun_path + 1, sizeof address->sun_path - 1, "%s", name);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address->sun_path + 1));
}

static struct sockaddr_un listener;
static socklen_t length;
static uint64_t delay_ms;
static bool asks_for_profile, has_range;
static struct phrase plan_path;

/* As the library is loaded, since the program may change its environment. */
__attribute__((constructor)) static void read_environment(void)
{
    const char *name = getenv(MESSAGE_SOCKET_VARIABLE), *delay = getenv(MESSAGE_DELAY_VARIABLE);
    length = name ? message_address(name, &listener) : 0;
    delay_ms = delay ? strtoull(delay, NULL, 10) : 0;
    const char *job = getenv(MESSAGE_JOB_VARIABLE);
    asks_for_profile = job && strcmp(job, "profile") == 0;
    has_range = getenv(MESSAGE_RANGE_VARIABLE);
    const char *plan = getenv(MESSAGE_PLAN_VARIABLE);
    plan_path = phrase_of("%s", plan ? plan : "");
}

bool message_asks_for_profile(void)
{
    return asks_for_profile;
}

bool message_has_range(void)
{
    return has_range;
}

double message_delay_ns(void)
{
    return 1e6 * (double)delay_ms;
}

struct saved_plan *message_read_plan(void)
{
    struct saved_plan *plan = *plan_path.text ? alloc_array(1, sizeof *plan) : NULL;
    FILE *file = plan ? fopen(plan_path.text, "re") : NULL;
    bool is_read = file && fread(plan, sizeof *plan, 1, file) == 1;
    if (plan && !is_read)
        error_record(STATUS_FAILED, "it cannot read the plan from l2chase: %s", strerror(errno));
    if (file)
        fclose(file);
    if (!is_read)
        free(plan);
    return is_read ? plan : NULL;
}

/* A socket is made for each message, so the program has no descriptor of ours to close or reuse. */
static bool send_bytes(size_t bytes, int file)
{
    int sender = length ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
    if (sender < 0)
        return false;
    const struct timeval patience = {.tv_usec = 200000};
    setsockopt(sender, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    _Alignas(struct cmsghdr) char room[CMSG_SPACE(sizeof file)] = {0};
    struct cmsghdr *control = (struct cmsghdr *)room;
    *control = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(control), &file, sizeof file);
    const struct msghdr header = {.msg_name = &listener,
                                  .msg_namelen = length,
                                  .msg_iov = &(struct iovec){&message, bytes},
                                  .msg_iovlen = 1,
                                  .msg_control = room,
                                  .msg_controllen = file < 0 ? 0 : sizeof room};
    int haste = message.note == NOTE_PROGRESS ? MSG_DONTWAIT : 0;
    bool is_sent = sendmsg(sender, &header, MSG_NOSIGNAL | haste) >= 0;
    close(sender);
    return is_sent;
}

bool message_send(enum note note, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    message.note = note;
    message.text[0] = '\0';
    text_append_list(message.text, sizeof message.text, format, values);
    va_end(values);
    return send_bytes(offsetof(struct message, decision), -1);
}

void message_send_pending(const char *why)
{
    static struct phrase last;
    if (strcmp(why, last.text) != 0 && message_send(NOTE_PENDING, "%s", why))
        last = phrase_of("%s", why);
}

void message_send_progress(double share)
{
    unsigned pct = share > 0 ? (unsigned)(100 * share) : 0;
    if (message.note == NOTE_PROGRESS && message.progress_pct == pct)
        return;
    message.progress_pct = pct;
    message_send(NOTE_PROGRESS, "%s", "");
}

/* A write beyond the limit on files' sizes would end the program by a signal. */
static bool write_picture(int file, const struct picture *picture)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= sizeof *picture)
        return write(file, picture, sizeof *picture) == sizeof *picture;
    errno = EFBIG;
    return false;
}

static void send_with_picture(enum note note, size_t bytes, const struct picture *picture)
{
    int file = (int)syscall(SYS_memfd_create, "l2chase", MFD_CLOEXEC); /* new in glibc 2.27 */
    message.note = note;
    bool is_sent = file >= 0 && write_picture(file, picture) && send_bytes(bytes, file);
    int cause = errno;
    if (file >= 0)
        close(file);
    if (!is_sent)
        message_send(NOTE_DECLINED, "its profile could not be handed over: %s", strerror(cause));
}

void message_send_picture(const struct picture *picture)
{
    send_with_picture(NOTE_PROFILED, offsetof(struct message, decision), picture);
}

void message_send_decision(const struct decision *decision, const struct picture *picture)
{
    message.decision = *decision;
    send_with_picture(NOTE_DECIDED, sizeof message, picture);
}
