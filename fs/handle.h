/* An open file or directory. Each kind has one as its first member.
 * Threads: its calls lock what they need; close comes last and alone. */
#ifndef CFS_FS_HANDLE_H
#define CFS_FS_HANDLE_H

#include "fs/node.h"

typedef struct {
    /* Replies itself on success. */
    cfs_status (*read)(handle *self, fuse_req_t request, size_t size, uint64_t offset,
                       cfs_error *err);
    cfs_status (*write)(handle *self, fuse_req_t request, cfs_bytes bytes, uint64_t offset,
                        uint64_t owner, cfs_error *err);
    /* `owner` is the process that closes a descriptor; NULL for fsync. */
    cfs_status (*flush)(handle *self, const uint64_t *owner, cfs_error *err);
    /* Frees it. `cut_off` means that the mount is ending while it is open. */
    cfs_status (*close)(handle *self, bool cut_off, cfs_error *err);
} handle_calls;

struct handle {
    const handle_calls *calls;
    filesystem *fs;
    node *node;
    LIST_ENTRY(handle) all; /* Under the mount's lock. */
};

static inline handle *handle_of(const struct fuse_file_info *info)
{
    return (handle *)(uintptr_t)info->fh; // NOLINT(performance-no-int-to-ptr)
}

/* For a handle that keeps its first failure: gives that again, if there was one. */
static inline cfs_status handle_repeat_failure(const cfs_error *kept, cfs_error *err)
{
    if (kept->status != CFS_OK)
        *err = *kept;
    return kept->status;
}

/* Lists a new handle with the mount, and keeps its node alive. */
void handle_register(handle *self, const handle_calls *calls, filesystem *fs, node *opened);
/* Closes it, logging any failure. */
void handle_close(handle *self, bool cut_off);
/* Sends the reply to an open, or closes the handle if nobody waits for it any more. */
void handle_reply_open(fuse_req_t request, handle *self, const struct fuse_entry_param *created,
                       struct fuse_file_info *info);

#endif
