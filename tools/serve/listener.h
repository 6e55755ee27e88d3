/* Accepts connections, and gives each a thread. */
#ifndef CFS_TOOLS_SERVE_LISTENER_H
#define CFS_TOOLS_SERVE_LISTENER_H

#include <poll.h>

#include "tools/serve/scanner.h"

enum {
    LISTENER_MAX_CONNECTIONS = 1000,
    LISTENER_STALL_SECONDS = 60,
    LISTENER_MAX_REQUEST_BYTES = 256 << 20
};

typedef struct {
    int socket;
    bool allows_others;
    struct pollfd ends[2];   /* It stops when either is ready. */
    scanner_table *scanners; /* Their leases are its to end. */
    void *context;
    /* On the connection's thread. A read or write that stalls fails, and the socket is closed
     * afterwards. */
    void (*converse)(void *context, int socket);
    void (*warn)(void *context, const char *message);
} listener_options;

/* Returns once the calls under way are answered. */
void listener_run(const listener_options *options);

#endif
