/* What stat says of a place, and how long the kernel may keep it.
 *
 * Names are kept for long, and attributes until the watcher revokes them. A
 * name that went by another path is therefore still in the kernel, but using it
 * reaches us, and ESTALE makes the kernel look it up again. So no directory
 * entry is ever invalidated, which could deadlock. Threads: any. */
#ifndef CFS_FS_ATTRIBUTES_H
#define CFS_FS_ATTRIBUTES_H

#include "fs/place.h"

typedef struct {
    uint64_t size;
    int64_t mtime_ns, ctime_ns;
    bool expires;
    bool in_store;    /* Else only an open file makes it exist. */
    uint64_t changes; /* The mount's count before the store was read. */
} attributes;

/* Those of something empty that is not in the store, as of now. */
attributes attributes_blank(const filesystem *fs);
/* The version that a stored file shows, or CFS_END. With `contents`, replaces
 * that by the file's bytes. */
cfs_status attributes_read_file(filesystem *fs, const place *at, attributes *out,
                                cfs_buffer *contents, cfs_error *err);
/* CFS_END if there is nothing at the place. `known` is its node, or NULL. */
cfs_status attributes_read(filesystem *fs, const place *at, const node *known, attributes *out,
                           cfs_error *err);
/* Whether the store still has what a node names; CFS_END if not. */
cfs_status attributes_confirm(filesystem *fs, node *self, cfs_error *err);
void attributes_from_cell(const cfs_cell *cell, attributes *out);

/* Fills in a stat, and returns how many seconds the kernel may keep it. */
double attributes_publish(filesystem *fs, node *self, const attributes *found, struct stat *out);
/* The same for a directory entry, counting a look-up. NULL when out of memory. */
node *attributes_publish_entry(filesystem *fs, node *parent, const path_step *step, bool is_alias,
                               const attributes *found, struct fuse_entry_param *out);
/* Makes the kernel ask again. */
void attributes_revoke(filesystem *fs, node *self);

/* The store's watcher: revokes what a change has outdated. */
cfs_watcher attributes_watch;

#endif
