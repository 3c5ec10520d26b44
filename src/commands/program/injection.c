#include "injection.h"

#include "base/error.h"
#include "base/host.h"
#include "base/text.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/memfd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LIBRARY_NAME "libl2chase_inject.so"
#define NVTX_VARIABLE "NVTX_INJECTION64_PATH"

/* Beside the program in a build folder or a wheel, or where an installation puts it. */
static bool find_library(const char *job, char found[PATH_MAX])
{
    static const char *const places[] = {".", L2CHASE_INJECT_FOLDER};
    char folder[PATH_MAX], path[PATH_MAX + 256];
    if (!realpath("/proc/self/exe", folder))
        return failure(STATUS_FAILED, "cannot tell where l2chase lies: %s", strerror(errno));
    *strrchr(folder, '/') = '\0';
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        snprintf(path, sizeof path, "%s/%s/" LIBRARY_NAME, folder, places[i]);
        if (realpath(path, found))
            return true;
    }
    return failure(STATUS_FAILED,
                   "%s needs " LIBRARY_NAME
                   ", which is not in '%.300s' or in " L2CHASE_INJECT_FOLDER
                   " from there; copy it too, from a build with the CUDA Toolkit",
                   job, folder);
}

/* Puts `value` first in a variable that is a list. */
static bool prepend(const char *variable, const char *value)
{
    const char *found = getenv(variable);
    char *list = NULL;
    bool is_set =
        asprintf(&list, "%s%s%s", value, found && *found ? ":" : "", found ? found : "") > 0 &&
        setenv(variable, list, 1) == 0;
    free(list);
    return is_set;
}

static struct phrase path_of_descriptor(int file)
{
    return phrase_of("/proc/%d/fd/%d", (int)getpid(), file);
}

/* LD_PRELOAD has no way to quote its separators, so such a path is given as a descriptor of ours.
 * AddressSanitizer ends a program in which another library comes before its own. */
static bool preload(const char *library)
{
    int held = strpbrk(library, " :$") ? open(library, O_RDONLY | O_CLOEXEC) : -1;
    return prepend("LD_PRELOAD", held < 0 ? library : path_of_descriptor(held).text) &&
           prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
}

/* NVTX hands a program's ranges to the one library that its variable names. */
static bool ask_for_range(const char *library, const char *range)
{
    const char *other = getenv(NVTX_VARIABLE);
    if (!range)
        return unsetenv(MESSAGE_RANGE_VARIABLE) == 0;
    if (other && *other && strcmp(other, library) != 0)
        return failure(STATUS_USAGE,
                       "--range needs " NVTX_VARIABLE
                       ", which another tool has set to '%.300s'; run without that tool",
                       other);
    return setenv(NVTX_VARIABLE, library, 1) == 0 && setenv(MESSAGE_RANGE_VARIABLE, range, 1) == 0;
}

/* The file stays open until l2chase ends, since the program may start a worker at any time. */
static bool hand_over(const struct saved_plan *plan)
{
    if (!plan)
        return unsetenv(MESSAGE_PLAN_VARIABLE) == 0;
    int file = (int)syscall(SYS_memfd_create, "l2chase", MFD_CLOEXEC);
    errno = file < 0 ? errno : EFBIG; /* of a short write */
    return (file >= 0 && write(file, plan, sizeof *plan) == sizeof *plan &&
            setenv(MESSAGE_PLAN_VARIABLE, path_of_descriptor(file).text, 1) == 0) ||
           failure(STATUS_FAILED, "cannot hand the plan to the program: %s", strerror(errno));
}

int injection_open(const char *job, double delay_s, const char *range,
                   const struct saved_plan *plan)
{
    char library[PATH_MAX];
    if (!find_library(job, library) || !hand_over(plan))
        return -1;
    struct phrase name = phrase_of("l2chase-%s-%d-%.0f", job, (int)getpid(), host_now_ns());
    struct sockaddr_un address;
    socklen_t length = message_address(name.text, &address);
    int listener = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 ||
        setsockopt(listener, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) != 0 ||
        bind(listener, (struct sockaddr *)&address, length) != 0 || !preload(library) ||
        !ask_for_range(library, range) || setenv(MESSAGE_JOB_VARIABLE, job, 1) != 0 ||
        setenv(MESSAGE_SOCKET_VARIABLE, name.text, 1) != 0 ||
        setenv(MESSAGE_DELAY_VARIABLE, phrase_of("%.0f", 1e3 * delay_s).text, 1) != 0) {
        error_record(STATUS_FAILED, "cannot listen to the program: %s", strerror(errno));
        if (listener >= 0)
            close(listener);
        return -1;
    }
    return listener;
}

#define END_TEXT(array) ((array)[sizeof(array) - 1] = '\0')

/* The sender's memory is the program's, which may have overwritten it. */
static void secure_device(struct device_info *info)
{
    END_TEXT(info->name);
    END_TEXT(info->uuid);
    END_TEXT(info->driver);
    info->no_persistence = NULL;
}

static bool is_in_picture(struct use_place place, const struct picture *picture)
{
    return place.launch < picture->launch_count &&
           place.use >= picture->launches[place.launch].first_use &&
           place.use - picture->launches[place.launch].first_use <
               picture->launches[place.launch].use_count;
}

static bool is_sound(struct decision *decision, const struct picture *picture)
{
    const struct tune_space *space = &decision->space;
    END_TEXT(decision->why_not);
    bool ok = (unsigned)decision->basis <= BASIS_PLAN &&
              (unsigned)decision->outcome.verdict <= TUNE_INCONCLUSIVE &&
              decision->outcome.trial_count <= TUNE_MAX_TRIALS &&
              space->buffer_count <= TUNE_MAX_BUFFERS &&
              space->stream_count <= COUNT_OF(space->streams);
    for (size_t i = 0; ok && i < space->buffer_count; i++)
        ok = is_in_picture(decision->labels[i].place, picture);
    for (size_t i = 0; ok && i < space->stream_count; i++)
        ok = is_in_picture(space->streams[i].place, picture) &&
             space->streams[i].group < TUNE_STREAM_GROUPS && space->streams[i].rank > 0;
    return ok;
}

static bool read_picture(int file, struct picture *picture)
{
    if (pread(file, picture, sizeof *picture, 0) != sizeof *picture)
        return false;
    secure_device(&picture->info);
    END_TEXT(picture->names);
    if (picture->launch_count == 0 || picture->launch_count > PICTURE_MOST_LAUNCHES ||
        (unsigned)picture->steps > STEPS_NONE)
        return false;
    uint64_t uses = 0;
    for (uint32_t i = 0; i < picture->launch_count; i++) {
        const struct picture_launch *launch = &picture->launches[i];
        if ((unsigned)launch->work > WORK_TRANSFER || launch->name >= PICTURE_NAME_BYTES ||
            max_u64(launch->first_use, uses) + launch->use_count > PICTURE_MOST_USES)
            return false;
        uses += launch->use_count;
    }
    return true;
}

static bool is_whole(struct message *message, size_t bytes)
{
    END_TEXT(message->text);
    if (bytes < offsetof(struct message, decision) ||
        strncmp(message->version, L2CHASE_VERSION, sizeof message->version) != 0)
        return false;
    return message->note != NOTE_DECIDED || bytes == sizeof *message;
}

static void read_answer(struct message *message, int file, struct picture *picture)
{
    bool is_decision = message->note == NOTE_DECIDED;
    if (read_picture(file, picture) && (!is_decision || is_sound(&message->decision, picture)))
        return;
    message->note = NOTE_DECLINED;
    snprintf(message->text, sizeof message->text,
             "its %s arrived damaged; the program may have written over it",
             is_decision ? "decision" : "profile");
}

static void read_controls(struct msghdr *header, struct ucred *from, int *file)
{
    for (struct cmsghdr *each = CMSG_FIRSTHDR(header); each; each = CMSG_NXTHDR(header, each))
        if (each->cmsg_type == SCM_CREDENTIALS)
            memcpy(from, CMSG_DATA(each), sizeof *from);
        else if (each->cmsg_type == SCM_RIGHTS && each->cmsg_len >= CMSG_LEN(sizeof *file))
            memcpy(file, CMSG_DATA(each), sizeof *file);
}

bool injection_receive(int socket, struct message *message, struct picture *picture, pid_t *sender)
{
    for (;;) {
        /* With room for one descriptor, so that the kernel closes any more. */
        _Alignas(
            struct cmsghdr) char room[CMSG_SPACE(sizeof(struct ucred)) + CMSG_LEN(sizeof(int))];
        struct iovec part = {message, sizeof *message};
        struct msghdr header = {
            .msg_iov = &part, .msg_iovlen = 1, .msg_control = room, .msg_controllen = sizeof room};
        ssize_t bytes = recvmsg(socket, &header, MSG_CMSG_CLOEXEC);
        if (bytes < 0)
            return false;
        struct ucred from = {.uid = (uid_t)-1};
        int file = -1;
        read_controls(&header, &from, &file);
        *sender = from.pid;
        bool is_heard = from.uid == getuid() && is_whole(message, (size_t)bytes);
        if (is_heard && (message->note == NOTE_PROFILED || message->note == NOTE_DECIDED))
            read_answer(message, file, picture);
        if (file >= 0)
            close(file);
        if (is_heard)
            return true;
    }
}
