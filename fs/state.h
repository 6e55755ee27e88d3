/* The state of a mount, which the request handlers share.
 *
 * Locks, in the order in which they are taken:
 *
 *     the turn          see session.h
 *     a handle's lock   for cells, one for all the handles of a node
 *     lock              brief: the nodes. No store call is made under it. */
#ifndef CFS_FS_STATE_H
#define CFS_FS_STATE_H

#define FUSE_USE_VERSION 314
#include <fuse_lowlevel.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "fs/fs.h"
#include "store/base/buffer.h"

typedef struct node node;
typedef struct handle handle;

struct filesystem {
    cfs_store *store;
    error_log *errors;
    const char *store_path;
    struct fuse_session *fuse;
    struct session *session;
    struct long_names *long_names;
    struct result_ends *result_ends;
    uid_t uid;
    gid_t gid;
    int64_t mounted_ns;

    pthread_mutex_t lock;
    pthread_cond_t motion_changed;
    node *root;
    node *detached; /* Lists the nodes whose names are gone. */
    node **buckets;
    size_t bucket_count, node_count;
    uint64_t last_inode;
    LIST_HEAD(, handle) handles;
    /* Counts changes to the store, so that a handler can tell whether what it
     * read is still fit for the kernel to keep. */
    atomic_uint_fast64_t changes;
};

enum { NS_PER_SECOND = 1000000000 };

/* Times beyond the years 1678 to 2262 stop there. */
static inline int64_t timespec_ns(struct timespec time)
{
    int64_t limit = INT64_MAX / NS_PER_SECOND - 1;
    return MAX(MIN(time.tv_sec, limit), -limit) * NS_PER_SECOND + time.tv_nsec;
}

static inline filesystem *fs_of(fuse_req_t request)
{
    return fuse_req_userdata(request);
}

#endif
