/* Reading a socket in pieces of known size, and writing one whole.
 * Threads: one reader and one writer at a time. */
#ifndef CFS_BASE_STREAM_H
#define CFS_BASE_STREAM_H

#include "store/base/buffer.h"

/* Set `socket`, and leave the rest zeroed. */
typedef struct {
    int socket;
    bool is_eager; /* Polls for some microseconds before it sleeps, which halves a round trip. */
    cfs_buffer received;
    size_t taken;
} stream;

/* The next `len` bytes, until the next call. False at the end, on a timeout, or when out
 * of memory. Memory grows with what arrives, not with `len`. */
bool stream_take(stream *self, size_t len, cfs_bytes *out);
void stream_free(stream *self); /* Leaves the socket open. */

static inline bool stream_has_unread(const stream *self)
{
    return self->taken < self->received.len;
}

/* False once the other side has gone. */
bool stream_send_both(int socket, cfs_bytes first, cfs_bytes second);

static inline bool stream_send(int socket, cfs_bytes bytes)
{
    return stream_send_both(socket, bytes, (cfs_bytes){0});
}

#endif
