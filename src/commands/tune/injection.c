#include "injection.h"

#include "base/error.h"
#include "base/host.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY_NAME "libl2chase_inject.so"

/* Beside the program in a build folder or a wheel, or where an installation puts it. */
static bool find_library(char found[PATH_MAX])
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
                   "tune needs " LIBRARY_NAME
                   ", which is not in '%.300s' or in " L2CHASE_INJECT_FOLDER
                   " from there; copy it too, from a build with the CUDA Toolkit",
                   folder);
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

/* LD_PRELOAD has no way to quote its separators, so such a path is given as a descriptor of ours.
 * AddressSanitizer ends a program in which another library comes before its own. */
static bool preload(const char *library)
{
    int held = strpbrk(library, " :$") ? open(library, O_RDONLY | O_CLOEXEC) : -1;
    return prepend("LD_PRELOAD",
                   held < 0 ? library : phrase_of("/proc/%d/fd/%d", (int)getpid(), held).text) &&
           prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
}

int injection_open(double delay_s)
{
    char library[PATH_MAX];
    if (!find_library(library))
        return -1;
    struct phrase name = phrase_of("l2chase-tune-%d-%.0f", (int)getpid(), host_now_ns());
    struct sockaddr_un address;
    socklen_t length = message_address(name.text, &address);
    int listener = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 ||
        setsockopt(listener, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) != 0 ||
        bind(listener, (struct sockaddr *)&address, length) != 0 || !preload(library) ||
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
static bool is_sound(struct decision *decision)
{
    END_TEXT(decision->info.name);
    END_TEXT(decision->info.uuid);
    END_TEXT(decision->info.driver);
    for (size_t i = 0; i < TUNE_MAX_BUFFERS; i++)
        END_TEXT(decision->labels[i].kernels);
    return decision->space.buffer_count <= TUNE_MAX_BUFFERS &&
           decision->outcome.trial_count <= TUNE_MAX_TRIALS;
}

static bool is_whole(struct message *message, size_t bytes)
{
    END_TEXT(message->text);
    if (bytes < offsetof(struct message, decision) ||
        strncmp(message->version, L2CHASE_VERSION, sizeof message->version) != 0)
        return false;
    return message->note != NOTE_DECIDED ||
           (bytes == sizeof *message && is_sound(&message->decision));
}

bool injection_receive(int socket, struct message *message, pid_t *sender)
{
    for (;;) {
        _Alignas(struct cmsghdr) char room[CMSG_SPACE(sizeof(struct ucred))];
        struct iovec part = {message, sizeof *message};
        struct msghdr header = {
            .msg_iov = &part, .msg_iovlen = 1, .msg_control = room, .msg_controllen = sizeof room};
        ssize_t bytes = recvmsg(socket, &header, 0);
        if (bytes < 0)
            return false;
        const struct cmsghdr *control = CMSG_FIRSTHDR(&header);
        struct ucred from = {.uid = (uid_t)-1};
        if (control && control->cmsg_type == SCM_CREDENTIALS)
            memcpy(&from, CMSG_DATA(control), sizeof from);
        *sender = from.pid;
        if (from.uid == getuid() && is_whole(message, (size_t)bytes))
            return true;
    }
}
