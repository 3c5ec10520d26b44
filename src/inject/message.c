#include "message.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>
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

/* As the library is loaded, since the program may change its environment. */
__attribute__((constructor)) static void read_environment(void)
{
    const char *name = getenv(MESSAGE_SOCKET_VARIABLE), *delay = getenv(MESSAGE_DELAY_VARIABLE);
    length = name ? message_address(name, &listener) : 0;
    delay_ms = delay ? strtoull(delay, NULL, 10) : 0;
}

double message_delay_ns(void)
{
    return 1e6 * (double)delay_ms;
}

/* A socket is made for each message, so the program has no descriptor of ours to close or reuse. */
static bool send_bytes(size_t bytes)
{
    int sender = length ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
    if (sender < 0)
        return false;
    const struct timeval patience = {.tv_usec = 200000};
    setsockopt(sender, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    bool is_sent =
        sendto(sender, &message, bytes, MSG_NOSIGNAL, (struct sockaddr *)&listener, length) >= 0;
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
    return send_bytes(offsetof(struct message, decision));
}

void message_send_pending(const char *why)
{
    static struct phrase last;
    if (strcmp(why, last.text) != 0 && message_send(NOTE_PENDING, "%s", why))
        last = phrase_of("%s", why);
}

void message_send_decision(const struct decision *decision)
{
    message.note = NOTE_DECIDED;
    message.decision = *decision;
    send_bytes(sizeof message);
}
