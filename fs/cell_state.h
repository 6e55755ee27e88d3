/* What cell_file.c and open_cell.c share. Threads: hold the open_cell for a handle's
 * fields and calls. */
#ifndef CFS_FS_CELL_STATE_H
#define CFS_FS_CELL_STATE_H

#include "fs/open_cell.h"

typedef struct cell_handle cell_handle;

struct open_cell {
    filesystem *fs;
    node *node;
    size_t refs, writers, uncommitted; /* Under the mount's lock. */
    pthread_mutex_t lock;              /* Over the handles. */
    LIST_HEAD(, cell_handle) handles;
};

typedef enum {
    UNCHANGED,
    CREATED, /* These two wait for the last close. */
    EMPTIED,
    RESIZED,
    WRITTEN,
} change;

struct cell_handle {
    handle base;
    open_cell *file;
    LIST_ENTRY(cell_handle) siblings;
    bool is_writer, appends, is_loose;

    bool has_copy;
    cfs_buffer copy;
    bool holds_suffix; /* Only `suffix` is to be committed. */
    cfs_buffer suffix;
    int64_t size_before_suffix; /* Negative until known. */

    change pending;
    uint64_t last_writer;
    bool has_version;
    int64_t timestamp;      /* Of the version that it committed. */
    uint32_t versions_seen; /* The node's count when it opened, copied or committed. */
    cfs_error refusal;      /* After a write was refused, nothing is committed. */
};

/* As open_cell_hold, but makes one if there is none. NULL when out of memory. */
open_cell *open_cell_make(filesystem *fs, node *file);

/* Takes the handle's copy of the file, unless it has one. */
cfs_status cell_file_need_copy(cell_handle *self, cfs_error *err);
/* Stores what the handle has changed, if anything. */
cfs_status cell_file_commit(cell_handle *self, cfs_error *err);

#endif
