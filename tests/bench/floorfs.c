/* floorfs: a FUSE file system that does no work, to show what FUSE itself costs.
 *
 * Run:   floorfs [-n ROWS] [-t THREADS] [-p MICROSECONDS] [-k] MOUNTPOINT
 * Stop:  fusermount3 -u MOUNTPOINT
 *
 * Every NAMESPACE/TABLE/ROW/CELL path exists and holds the same 100 bytes. Only
 * names that start with "new", and the names below them, are missing, so that
 * mkdir and create reach the daemon. Whatever is written is dropped.
 *
 *   -n  rows that a table lists (100000)
 *   -t  request threads (1)
 *   -p  poll for the next request this long before sleeping (0)
 *   -k  read through the page cache: faster, but unsafe beside a writer */
#define FUSE_USE_VERSION 314
#include <errno.h>
#include <fuse_lowlevel.h>
#include <linux/fuse.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* A node id is its depth (low 3 bits), a "missing" flag and a hash of its path. */
enum { ROOT = 1, TABLE = 3, CELL = 5, DEPTH = 7, MISSING = 8, TIMEOUT = 3600 };

static struct fuse_session *session;
static long rows = 100000, spin_us;
static bool page_cache;
static char value[100];

static struct stat attr_of(fuse_ino_t ino)
{
    struct stat st = {.st_ino = ino, .st_nlink = 1, .st_mode = S_IFDIR | 0755};
    if ((ino & DEPTH) == CELL) {
        st.st_mode = S_IFREG | 0644;
        st.st_size = sizeof value;
        st.st_blocks = 1;
    }
    return st;
}

static struct fuse_entry_param entry_of(fuse_ino_t parent, const char *name)
{
    uint64_t hash = parent * 0x9e3779b97f4a7c15u;
    for (const char *c = name; *c; c++)
        hash = (hash ^ (unsigned char)*c) * 0x100000001b3u;
    int missing = (parent & MISSING) || strncmp(name, "new", 3) == 0;
    fuse_ino_t ino = hash << 4 | (missing ? MISSING : 0) | ((parent & DEPTH) + 1);
    return (struct fuse_entry_param){
        .ino = ino, .attr = attr_of(ino), .attr_timeout = TIMEOUT, .entry_timeout = TIMEOUT};
}

static void do_init(void *data, struct fuse_conn_info *conn)
{
    conn->want &= ~(unsigned)(FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_SPLICE_READ);
    conn->want |= conn->capable & FUSE_CAP_PARALLEL_DIROPS;
    conn->max_background = 4096; /* keeps RELEASE ahead of later requests */
}

static void do_lookup(fuse_req_t req, fuse_ino_t parent, const char *name)
{
    struct fuse_entry_param e = entry_of(parent, name);
    if (e.ino & MISSING)
        fuse_reply_err(req, ENOENT);
    else
        fuse_reply_entry(req, &e);
}

static void do_getattr(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *fi)
{
    struct stat st = attr_of(ino);
    fuse_reply_attr(req, &st, TIMEOUT);
}

static void do_setattr(fuse_req_t req, fuse_ino_t ino, struct stat *st, int which,
                       struct fuse_file_info *fi)
{
    do_getattr(req, ino, fi);
}

static void do_mkdir(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode)
{
    struct fuse_entry_param e = entry_of(parent, name);
    fuse_reply_entry(req, &e);
}

static void do_create(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode,
                      struct fuse_file_info *fi)
{
    struct fuse_entry_param e = entry_of(parent, name);
    fi->direct_io = 1;
    if ((e.ino & DEPTH) == CELL)
        fuse_reply_create(req, &e, fi);
    else
        fuse_reply_err(req, EPERM);
}

static void do_open(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *fi)
{
    bool reader = (fi->flags & O_ACCMODE) == O_RDONLY;
    fi->noflush = reader; /* a writer needs FLUSH: it is the commit point */
    fi->keep_cache = reader && page_cache;
    fi->direct_io = !fi->keep_cache;
    fuse_reply_open(req, fi);
}

static void do_read(fuse_req_t req, fuse_ino_t ino, size_t size, off_t off,
                    struct fuse_file_info *fi)
{
    size_t left = (size_t)off < sizeof value ? sizeof value - (size_t)off : 0;
    fuse_reply_buf(req, value + sizeof value - left, left < size ? left : size);
}

static void do_write(fuse_req_t req, fuse_ino_t ino, const char *buf, size_t size, off_t off,
                     struct fuse_file_info *fi)
{
    fuse_reply_write(req, size);
}

static void do_nothing(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *fi)
{
    fuse_reply_err(req, 0);
}

static void do_readdir(fuse_req_t req, fuse_ino_t ino, size_t size, off_t off,
                       struct fuse_file_info *fi)
{
    static const char *const only_child[] = {"", "ns", "table", "", "cf:q"};
    char buf[32768], row[32];
    size_t used = 0, room = size < sizeof buf ? size : sizeof buf;
    int table = (ino & DEPTH) == TABLE;
    for (long i = off; i < (table ? rows : 1); i++) {
        snprintf(row, sizeof row, "row%08ld", i);
        const char *name = table ? row : only_child[ino & DEPTH];
        struct stat st = entry_of(ino, name).attr;
        size_t need = fuse_add_direntry(req, buf + used, room - used, name, &st, i + 1);
        if (need > room - used)
            break;
        used += need;
    }
    fuse_reply_buf(req, buf, used);
}

static long now_us(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000 + t.tv_nsec / 1000;
}

/* One thread receives at a time, and finishes a RELEASE before the next request is read. */
static void *serve(void *unused)
{
    static pthread_mutex_t receiving = PTHREAD_MUTEX_INITIALIZER;
    struct pollfd device = {.fd = fuse_session_fd(session), .events = POLLIN};
    struct fuse_buf buf = {0};
    for (int got = 1; got > 0;) {
        pthread_mutex_lock(&receiving);
        for (long end = now_us() + spin_us; now_us() < end && poll(&device, 1, 0) == 0;)
            continue;
        do
            got = fuse_session_receive_buf(session, &buf);
        while (got == -EINTR);
        int release = got > 0 && ((struct fuse_in_header *)buf.mem)->opcode == FUSE_RELEASE;
        if (release)
            fuse_session_process_buf(session, &buf);
        pthread_mutex_unlock(&receiving);
        if (got > 0 && !release)
            fuse_session_process_buf(session, &buf);
    }
    free(buf.mem);
    return NULL;
}

int main(int argc, char **argv)
{
    static const struct fuse_lowlevel_ops ops = {.init = do_init,
                                                 .lookup = do_lookup,
                                                 .getattr = do_getattr,
                                                 .setattr = do_setattr,
                                                 .mkdir = do_mkdir,
                                                 .create = do_create,
                                                 .open = do_open,
                                                 .read = do_read,
                                                 .write = do_write,
                                                 .flush = do_nothing,
                                                 .release = do_nothing,
                                                 .readdir = do_readdir};
    long threads = 1;
    for (int c; (c = getopt(argc, argv, "n:t:p:k")) != -1;) {
        if (c == 'n')
            rows = strtol(optarg, NULL, 10);
        else if (c == 't')
            threads = strtol(optarg, NULL, 10);
        else if (c == 'p')
            spin_us = strtol(optarg, NULL, 10);
        else if (c == 'k')
            page_cache = true;
        else
            return 2;
    }
    if (optind != argc - 1 || threads < 1 || threads > 64) {
        fputs("usage: floorfs [-n ROWS] [-t 1..64] [-p MICROSECONDS] [-k] MOUNTPOINT\n", stderr);
        return 2;
    }
    memset(value, 'v', sizeof value);
    struct fuse_args args = FUSE_ARGS_INIT(1, argv);
    session = fuse_session_new(&args, &ops, sizeof ops, NULL);
    if (!session || fuse_session_mount(session, argv[optind]) != 0)
        return 1;
    pthread_t ids[64];
    long started = 0;
    while (started < threads && pthread_create(&ids[started], NULL, serve, NULL) == 0)
        started++;
    for (long i = 0; i < started; i++)
        pthread_join(ids[i], NULL);
    fuse_session_unmount(session);
    fuse_session_destroy(session);
    fuse_opt_free_args(&args);
    return started != threads;
}
