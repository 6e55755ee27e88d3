#include "tools/serve/listener.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "store/base/thread.h"
#include "tools/serve/address.h"

enum { LEASE_CHECK_MS = 5000, LAST_REPLY_MS = 2000, RETRY_US = 50000, MAX_WARNINGS = 20 };

typedef struct connection {
    const struct listener *owner;
    int socket;
    worker thread;
    atomic_bool is_finished;
    struct connection *next;
} connection;

typedef struct listener {
    const listener_options *options;
    int finished_fd;
    connection *connections;
    size_t count, warnings;
} listener;

static void *run_connection(void *argument)
{
    connection *self = argument;
    const listener *owner = self->owner;
    owner->options->converse(owner->options->context, self->socket);
    self->is_finished = true;
    eventfd_write(owner->finished_fd, 1);
    return NULL;
}

static void collect(listener *self, bool all)
{
    eventfd_read(self->finished_fd, &(eventfd_t){0});
    for (connection **link = &self->connections, *next; (next = *link);) {
        if (!all && !next->is_finished) {
            link = &next->next;
            continue;
        }
        if (all && !worker_join_within(&next->thread, LAST_REPLY_MS))
            shutdown(next->socket, SHUT_RDWR);
        worker_join(&next->thread);
        close(next->socket);
        *link = next->next;
        self->count--;
        free(next);
    }
}

static cfs_status admit(listener *self, int socket, cfs_error *err)
{
    uid_t user = 0;
    if (!self->options->allows_others && !address_find_peer(socket, &user))
        return fail(err, CFS_REFUSED, "it is from another machine; --allow-other lets anyone in");
    if (!self->options->allows_others && user != geteuid())
        return fail(err, CFS_REFUSED,
                    "it is of user %u, who does not own the store; --allow-other lets anyone in",
                    user);
    if (self->count == LISTENER_MAX_CONNECTIONS)
        return fail(err, CFS_BUSY, "%d are open already; close some", LISTENER_MAX_CONNECTIONS);
    struct timeval stall = {.tv_sec = LISTENER_STALL_SECONDS};
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &stall, sizeof stall);
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &stall, sizeof stall);
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    connection *added = malloc(sizeof *added);
    if (!added)
        return fail_no_memory(err);
    *added = (connection){self, socket, .next = self->connections};
    cfs_status status = worker_start(&added->thread, "cellfs-client", run_connection, added, err);
    if (status != CFS_OK) {
        free(added);
        return status;
    }
    self->connections = added;
    self->count++;
    return CFS_OK;
}

static void accept_one(listener *self)
{
    cfs_error err;
    int socket = accept4(self->options->socket, NULL, NULL, SOCK_CLOEXEC);
    if (socket < 0 && errno != EAGAIN)
        usleep(RETRY_US); /* Out of descriptors, most likely. */
    if (socket < 0 || admit(self, socket, &err) == CFS_OK)
        return;
    error_add_context(&err, "a connection was refused");
    bool has_left =
        poll(&(struct pollfd){socket, POLLRDHUP, 0}, 1, 0) > 0; /* It only probed the port. */
    if (!has_left && self->warnings++ < MAX_WARNINGS)
        self->options->warn(self->options->context, err.message);
    close(socket);
}

void listener_run(const listener_options *options)
{
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){descriptors.rlim_max, descriptors.rlim_max});
    listener self = {options, .finished_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    struct pollfd events[] = {options->ends[0],
                              options->ends[1],
                              {self.finished_fd, POLLIN, 0},
                              {options->socket, POLLIN, 0}};
    while (!events[0].revents && !events[1].revents) {
        collect(&self, false);
        if (events[3].revents)
            accept_one(&self);
        bool has_scanners = scanner_table_expire(options->scanners);
        poll(events, COUNT_OF(events), self.count || has_scanners ? LEASE_CHECK_MS : -1);
    }
    for (const connection *next = self.connections; next; next = next->next)
        shutdown(next->socket, SHUT_RD);
    collect(&self, true);
    close(self.finished_fd);
}
