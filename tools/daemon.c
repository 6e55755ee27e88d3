#include "tools/daemon.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "store/base/delay.h"
#include "store/remote/remote.h"
#include "tools/channel.h"

enum { LIVENESS_CHECK_US = 50000 };

sigset_t daemon_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) != 0 || hangup.sa_handler != SIG_IGN) /* As under nohup. */
        sigaddset(&signals, SIGHUP);
    return signals;
}

static void send_exit(int socket, int exit_status)
{
    channel_send(socket, MESSAGE_EXIT, bytes_at(&(uint8_t){(uint8_t)exit_status}, 1));
}

static void send_goodbye(int socket)
{
    uint8_t pid[sizeof(uint32_t)];
    store_u32(pid, (uint32_t)getpid());
    channel_send(socket, MESSAGE_GOODBYE, bytes_at(pid, sizeof pid));
}

void job_answer(job *work, int exit_status)
{
    pthread_mutex_lock(&work->daemon->lock);
    int socket = work->socket;
    work->socket = -1;
    pthread_mutex_unlock(&work->daemon->lock);
    if (socket >= 0) {
        send_exit(socket, exit_status);
        close(socket);
    }
}

/* Long work stops when its command has gone, or the daemon is told to end. */
static bool is_still_wanted(void *context)
{
    job *work = context;
    int64_t now_us = delay_clock_us();
    if (now_us < work->next_check_us)
        return true;
    struct pollfd ends[] = {{work->socket, work->stops_at_message ? POLLIN : POLLRDHUP, 0},
                            {work->daemon->stop_fd, POLLIN, 0}};
    if (poll(ends, COUNT_OF(ends), 0) > 0)
        return false;
    work->next_check_us = now_us + LIVENESS_CHECK_US;
    return true;
}

static cfs_status serve_request(job *work, cfs_error *err)
{
    message_type type;
    if (!channel_send(work->socket, MESSAGE_HELLO, BYTES(CFS_VERSION)) ||
        !channel_receive(work->socket, &type, &work->arguments))
        return CFS_OK;
    if (type == MESSAGE_ATTACH &&
        bytes_equal(buffer_bytes(&work->arguments), BYTES(REMOTE_PROTOCOL))) {
        pthread_mutex_lock(&work->daemon->lock);
        work->answers_at_stop = true; /* So that a change that is made gets its reply. */
        pthread_mutex_unlock(&work->daemon->lock);
        channel_send(work->socket, MESSAGE_HELLO, BYTES(CFS_VERSION));
        remote_serve(work->daemon->store, work->socket);
        return CFS_OK;
    }
    const char *name = type == MESSAGE_REQUEST ? arguments_get(&work->arguments, "command") : NULL;
    const command *known = name ? command_find(name) : NULL;
    if (!known || !known->serve)
        return fail(
            err, CFS_INVALID,
            "the store's daemon does not know this command; unmount the store, and try again");
    cfs_on_delay(is_still_wanted, work);
    return known->serve(work, err);
}

static void *run_job(void *argument)
{
    job *work = argument;
    daemon_state *self = work->daemon;
    cfs_error err;
    if (serve_request(work, &err) != CFS_OK) {
        channel_note(work->socket, "%s", err.message);
        work->exit_status = EXIT_FAILURE;
    }
    pthread_mutex_lock(&self->lock);
    work->is_finished = true;
    pthread_mutex_unlock(&self->lock);
    eventfd_write(self->finished_fd, 1);
    return NULL;
}

static void start_job(daemon_state *self, int socket)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    bool is_owner = getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
                    (peer.uid == getuid() || peer.uid == 0);
    job *work = is_owner ? calloc(1, sizeof *work) : NULL;
    cfs_error err = {.message = "the store is in use by another user"};
    if (work) {
        *work = (job){.daemon = self, .socket = socket};
        if (worker_start(&work->thread, "cellfs-job", run_job, work, &err) == CFS_OK) {
            LIST_INSERT_HEAD(&self->jobs, work, link);
            return;
        }
    }
    channel_note(socket, "%s", is_owner && !work ? "out of memory" : err.message);
    send_exit(socket, EXIT_FAILURE);
    close(socket);
    free(work);
}

static void free_job(job *work)
{
    LIST_REMOVE(work, link);
    worker_join(&work->thread);
    job_answer(work, work->exit_status);
    cfs_buffer_free(&work->arguments);
    free(work);
}

/* Answers the finished jobs, unless they are the last: those wait for the store
 * to close. Returns whether any job is still running. */
static bool collect_jobs(daemon_state *self)
{
    eventfd_t ignored;
    eventfd_read(self->finished_fd, &ignored);
    bool any_running = false;
    pthread_mutex_lock(&self->lock);
    for (job *work = LIST_FIRST(&self->jobs); work; work = LIST_NEXT(work, link)) {
        any_running |= !work->is_finished;
        work->is_collectable = work->is_finished;
    }
    pthread_mutex_unlock(&self->lock);
    for (job *work = LIST_FIRST(&self->jobs), *next; any_running && work; work = next) {
        next = LIST_NEXT(work, link);
        if (work->is_collectable)
            free_job(work);
    }
    return any_running;
}

/* A job that waits for its command must not keep the daemon from ending. */
static void stop_jobs(daemon_state *self)
{
    eventfd_write(self->stop_fd, 1);
    pthread_mutex_lock(&self->lock);
    for (job *work = LIST_FIRST(&self->jobs); work; work = LIST_NEXT(work, link))
        if (work->socket >= 0)
            shutdown(work->socket, work->answers_at_stop ? SHUT_RD : SHUT_RDWR);
    pthread_mutex_unlock(&self->lock);
}

static void serve(daemon_state *self, int listener, int signals)
{
    struct pollfd events[] = {
        {self->finished_fd, POLLIN, 0}, {listener, POLLIN, 0}, {signals, POLLIN, 0}};
    for (nfds_t watched = COUNT_OF(events); collect_jobs(self);) {
        if (poll(events, watched, -1) <= 0 || watched == 1)
            continue;
        int socket = events[1].revents ? accept4(listener, NULL, NULL, SOCK_CLOEXEC) : -1;
        if (socket >= 0)
            start_job(self, socket);
        if (events[2].revents) {
            stop_jobs(self);
            watched = 1;
        }
    }
}

static cfs_status listen_and_serve(daemon_state *self, int *first_socket, cfs_error *err)
{
    sigset_t handled = daemon_signals();
    bool listens = !cfs_is_cluster(self->store); /* There each command has a daemon of its own. */
    int signals = signalfd(-1, &handled, SFD_CLOEXEC),
        listener = listens ? channel_listen(self->store_path) : -1;
    cfs_status status = listens && listener < 0
                            ? fail_errno(err, errno, "cannot listen in %s", self->store_path)
                            : CFS_OK;
    self->stop_fd = eventfd(0, EFD_CLOEXEC);
    self->finished_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (signals < 0 || self->stop_fd < 0 || self->finished_fd < 0)
        status = fail_errno(err, errno, "starting the daemon");
    if (status == CFS_OK) {
        start_job(self, *first_socket);
        *first_socket = -1;
        serve(self, listener, signals);
    }
    if (listens) {
        channel_remove(self->store_path);
        close(listener);
    }
    close(signals);
    return status;
}

int daemon_run(const char *store_path, const cfs_options *options, int first_socket)
{
    daemon_state self = {.store_path = store_path,
                         .errors = ERROR_LOG_INIT,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .stop_fd = -1,
                         .finished_fd = -1};
    delay_init_condition(&self.changed);
    bool created = false;
    cfs_options reporting = *options;
    reporting.created = &created;
    cfs_error err, close_err;
    cfs_status status = cfs_open(store_path, &reporting, &self.store, &err);
    if (status == CFS_OK && created)
        channel_note(first_socket, "made a new store in %s", store_path);
    if (status == CFS_OK)
        status = listen_and_serve(&self, &first_socket, &err);
    bool closed = cfs_close(self.store, &close_err) == CFS_OK;

    if (first_socket >= 0) {
        if (status != CFS_BUSY)
            channel_note(first_socket, "%s", err.message);
        send_goodbye(first_socket);
        send_exit(first_socket, status == CFS_BUSY ? EXIT_STORE_IS_HELD : EXIT_FAILURE);
        close(first_socket);
    }
    for (job *work = LIST_FIRST(&self.jobs), *next; work; work = next) {
        next = LIST_NEXT(work, link);
        worker_join(&work->thread);
        send_goodbye(work->socket);
        if (!closed) {
            channel_note(work->socket, "%s", close_err.message);
            work->exit_status = EXIT_FAILURE;
        }
        free_job(work);
    }
    close(self.stop_fd);
    close(self.finished_fd);
    error_log_free(&self.errors);
    return status == CFS_OK && closed ? EXIT_SUCCESS : EXIT_FAILURE;
}
