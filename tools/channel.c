#include "tools/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "store/base/stream.h"

#define SOCKET_NAME "socket"

enum { HEADER_BYTES = 5, MAX_PAYLOAD_BYTES = 16 << 20 };

typedef enum { CONNECT, LISTEN, REMOVE } socket_action;

static int act(int dir, socket_action action)
{
    /* An address has room for 107 bytes, and a store's path may be longer. */
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" SOCKET_NAME, dir);
    if (action != CONNECT)
        unlinkat(dir, SOCKET_NAME, 0);
    int fd = action == REMOVE ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    const struct sockaddr *generic = (const struct sockaddr *)&address;
    if (action == CONNECT ? connect(fd, generic, sizeof address) == 0
                          : bind(fd, generic, sizeof address) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;
    int code = errno;
    close(fd);
    errno = code;
    return -1;
}

static int act_in(const char *store_path, socket_action action)
{
    int dir = open(store_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (dir < 0)
        return -1;
    int fd = act(dir, action), code = errno;
    close(dir);
    errno = code;
    return fd;
}

int channel_connect(const char *store_path)
{
    return act_in(store_path, CONNECT);
}

int channel_listen(const char *store_path)
{
    return act_in(store_path, LISTEN);
}

void channel_remove(const char *store_path)
{
    act_in(store_path, REMOVE);
}

static bool receive_all(int socket, uint8_t *to, size_t len)
{
    for (size_t done = 0; done < len;) {
        ssize_t got = recv(socket, to + done, len - done, 0);
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        done += (size_t)MAX(got, 0);
    }
    return true;
}

/* A long payload goes as several messages. */
bool channel_send(int socket, message_type type, cfs_bytes payload)
{
    do {
        cfs_bytes part = bytes_first(payload, MAX_PAYLOAD_BYTES);
        uint8_t header[HEADER_BYTES] = {(uint8_t)type};
        store_u32(header + 1, (uint32_t)part.len);
        if (!stream_send_both(socket, bytes_at(header, sizeof header), part))
            return false;
        payload = bytes_from(payload, part.len);
    } while (payload.len);
    return true;
}

bool channel_receive(int socket, message_type *type, cfs_buffer *payload)
{
    uint8_t header[HEADER_BYTES];
    payload->len = 0;
    if (!receive_all(socket, header, sizeof header))
        return false;
    size_t len = load_u32(header + 1);
    uint8_t *room = len <= MAX_PAYLOAD_BYTES ? buffer_room(payload, len) : NULL;
    if (!room || !receive_all(socket, room, len))
        return false;
    *type = header[0];
    payload->len = len;
    return true;
}

void channel_note(int socket, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    channel_send(socket, MESSAGE_NOTE, bytes_of(text));
}
