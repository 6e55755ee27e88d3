/* The names that the kernel knows, as a tree. A node holds no data: it says
 * where to look, and remembers what the kernel was told.
 * Threads: hold the mount's `lock` for every field and function here. */
#ifndef CFS_FS_NODE_H
#define CFS_FS_NODE_H

#include "fs/state.h"
#include "store/query/selection.h"

typedef enum {
    NODE_ROOT,
    NODE_NAMESPACE,
    NODE_TABLE,
    NODE_ROW,
    NODE_VERSIONS,    /* R/.versions */
    NODE_HISTORY,     /* R/.versions/COL */
    NODE_CONTROL_DIR, /* A control name that takes an argument, such as R/.incr */
    NODE_STEP,        /* A query step that takes one, such as T/.where */
    NODE_RESULT,      /* The rows that a step and those before it select. */
    NODE_CELL,        /* This and the rest are files. */
    NODE_LOOSE,
    NODE_VERSION,
    NODE_CONTROL,
} node_kind;

/* One step of a path. `name` is decoded, so every spelling gives the same step. */
typedef struct {
    node_kind kind;
    const struct control *control;
    const selection_step *query_step;
    cfs_bytes name;
} path_step;

struct node {
    node *parent; /* NULL for the root, and once the name is gone. */
    node *same_bucket;
    LIST_HEAD(, node) children;
    LIST_ENTRY(node) siblings;
    path_step step;

    uint64_t inode, lookups;
    struct open_cell *opened; /* While it has handles. */
    uint32_t versions_added;  /* Counts the puts and deletes of its column. */
    uint32_t places;          /* In use below it; see place_exclude. */
    enum { NOT_MOVING, WAITING_TO_MOVE, MOVING } __attribute__((packed)) motion;
    bool kernel_has_attributes;
    bool known_to_exist;
    bool in_snapshots; /* So it has other paths, by which it may be dropped. */
    /* A directory's, or one that waits for a file's next commit. */
    bool has_mtime;
    int64_t mtime_ns;
    uint8_t first_name[];
};

static inline bool kind_is_directory(node_kind kind)
{
    return kind < NODE_CELL;
}

/* Whether it is a file whose contents are a value in the store. */
static inline bool kind_is_stored(node_kind kind)
{
    return kind == NODE_CELL || kind == NODE_LOOSE || kind == NODE_VERSION;
}

static inline bool node_is_deleted_version(const node *self)
{
    return self->step.kind == NODE_VERSION && memchr(self->step.name.ptr, '.', self->step.name.len);
}

/* Whether it is a row or a cell of a query's result. */
static inline bool node_is_in_result(const node *self)
{
    const node *row = self->step.kind == NODE_CELL ? self->parent : self;
    return row && row->step.kind == NODE_ROW && row->parent &&
           row->parent->step.kind == NODE_RESULT;
}

/* These two need no lock. */
static inline node *node_of(const filesystem *fs, fuse_ino_t id)
{
    return id == FUSE_ROOT_ID ? fs->root
                              : (node *)(uintptr_t)id; // NOLINT(performance-no-int-to-ptr)
}

static inline fuse_ino_t node_id(const filesystem *fs, const node *self)
{
    return self == fs->root ? FUSE_ROOT_ID : (uintptr_t)self;
}

cfs_status nodes_init(filesystem *fs, cfs_error *err);
void nodes_free(filesystem *fs);

/* NULL if the kernel does not know it, or `parent` is NULL. */
node *node_find(const filesystem *fs, const node *parent, node_kind kind, cfs_bytes name);
/* Finds or makes it, and counts one look-up. NULL when out of memory. */
node *node_look_up(filesystem *fs, node *parent, const path_step *step);
/* Frees it once it has no look-ups and no children. */
void node_forget(filesystem *fs, node *self, uint64_t lookups);
/* Takes it out of the tree; the kernel may still hold it. */
void node_detach(filesystem *fs, node *self);
/* The new place must be free. When out of memory, it is detached instead. */
void node_move(filesystem *fs, node *self, node *parent, const path_step *step);

#endif
