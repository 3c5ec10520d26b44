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

/* A socket is made for each message, so the program has no descriptor of ours to close or reuse. */
static bool send_bytes(size_t bytes)
{
    static struct sockaddr_un address; /* kept, since the program may change its environment */
    static socklen_t length;
    const char *name = length ? NULL : getenv(MESSAGE_SOCKET_VARIABLE);
    if (name)
        length = message_address(name, &address);
    int sender = length ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
    if (sender < 0)
        return false;
    const struct timeval patience = {.tv_sec = 2};
    setsockopt(sender, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    bool is_sent =
        sendto(sender, &message, bytes, MSG_NOSIGNAL, (struct sockaddr *)&address, length) >= 0;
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

void message_send_decision(const struct decision *decision)
{
    message.note = NOTE_DECIDED;
    message.decision = *decision;
    send_bytes(sizeof message);
}
