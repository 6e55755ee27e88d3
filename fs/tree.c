#include "fs/tree.h"

#include "fs/attributes.h"
#include "fs/open_cell.h"
#include "fs/operations.h"
#include "fs/reply.h"

node *tree_node_at(filesystem *fs, node *parent, const place *at)
{
    pthread_mutex_lock(&fs->lock);
    node *found = node_find(fs, parent, at->last.kind, at->last.name);
    if (found)
        found->lookups++;
    pthread_mutex_unlock(&fs->lock);
    return found;
}

void tree_let_go(filesystem *fs, node *known)
{
    pthread_mutex_lock(&fs->lock);
    if (known)
        node_forget(fs, known, 1);
    pthread_mutex_unlock(&fs->lock);
}

void tree_detach(filesystem *fs, node *removed)
{
    if (!removed)
        return;
    attributes_revoke(fs, removed); /* It may live on in the kernel under another spelling. */
    pthread_mutex_lock(&fs->lock);
    node_detach(fs, removed);
    pthread_mutex_unlock(&fs->lock);
}

bool tree_has_new_file(filesystem *fs, const node *dir)
{
    bool found = false;
    pthread_mutex_lock(&fs->lock);
    for (const node *child = dir ? LIST_FIRST(&dir->children) : NULL; child && !found;
         child = LIST_NEXT(child, siblings))
        found = open_cell_has_writer(child);
    pthread_mutex_unlock(&fs->lock);
    return found;
}

static cfs_status take_snapshot(filesystem *fs, const place *at, cfs_error *err)
{
    if (!at->snapshots_of)
        return fail(err, CFS_REFUSED,
                    "a snapshot is of one table; make it in that table's " CFS_SNAPSHOTS);
    cfs_command command = {CFS_SNAPSHOT, at->snapshots_of,
                           .argument = (const char *)at->last.name.ptr};
    return cfs_admin(fs->store, &command, err);
}

static cfs_status make_directory(filesystem *fs, const place *at, cfs_error *err)
{
    static const cfs_setting open_table = {.name = "OPEN", .value = "TRUE"};
    cfs_op marker = place_row_marker(CFS_PUT);
    switch (at->last.kind) {
    case NODE_NAMESPACE:
        return cfs_admin(fs->store,
                         &(cfs_command){.verb = CFS_CREATE_NAMESPACE, .target = at->space}, err);
    case NODE_TABLE:
        if (at->in_snapshots)
            return take_snapshot(fs, at, err);
        return cfs_admin(
            fs->store,
            &(cfs_command){CFS_CREATE_TABLE, at->table, NULL, &open_table, .setting_count = 1},
            err);
    case NODE_ROW:
        return place_mutate(fs, at, &marker, 1, err);
    default:
        return fail(err, CFS_REFUSED,
                    "a row holds cells, not directories; the tree is "
                    "/NAMESPACE/TABLE/ROW/FAMILY:QUALIFIER");
    }
}

static void on_mkdir(fuse_req_t request, fuse_ino_t parent_id, const char *name, mode_t mode)
{
    filesystem *fs = fs_of(request);
    node *parent = node_of(fs, parent_id);
    place at;
    struct fuse_entry_param entry;
    cfs_error err;
    cfs_status status = place_in(fs, parent, name, TO_CREATE, &at, &err);
    if (status == CFS_OK)
        status = make_directory(fs, &at, &err);
    attributes made = attributes_blank(fs);
    made.in_store = true;
    if (status == CFS_OK &&
        !attributes_publish_entry(fs, parent, &at.last, at.is_alias, &made, &entry))
        status = fail_no_memory(&err);
    if (status == CFS_OK)
        fuse_reply_entry(request, &entry);
    else
        reply_status(request, parent, name, status, &err);
    place_free(&at);
}

cfs_status tree_drop(filesystem *fs, const place *at, cfs_error *err)
{
    bool is_table = at->last.kind == NODE_TABLE;
    return cfs_admin(fs->store,
                     &(cfs_command){.verb = is_table ? CFS_DROP_EMPTY_TABLE : CFS_DROP_NAMESPACE,
                                    .target = is_table ? at->table : at->space},
                     err);
}

/* A cell that arrives meanwhile is not lost: it keeps the row in being. */
static cfs_status remove_row(filesystem *fs, const place *at, cfs_error *err)
{
    cfs_query query = place_query(at);
    query.keys_only = true;
    cfs_op marker = place_row_marker(CFS_DELETE_COLUMN);
    cfs_scan *scan;
    cfs_cell cell;
    cfs_status status = cfs_scan_open(fs->store, &query, &scan, err);
    while (status == CFS_OK && (status = cfs_scan_next(scan, &cell, err)) == CFS_OK)
        if (cell.qualifier.len || !bytes_equal(cell.family, marker.family))
            status = fail(err, CFS_NOT_EMPTY, "the row has cells");
    cfs_scan_close(scan);
    return status == CFS_END ? place_mutate(fs, at, &marker, 1, err) : status;
}

static cfs_status remove_directory(filesystem *fs, const place *at, node *known, cfs_error *err)
{
    if (at->last.kind > NODE_ROW || at->last.control)
        return fail(err, CFS_REFUSED,
                    "this is a control, not data; to delete a column, remove its file in the row");
    if (at->last.kind != NODE_ROW)
        return tree_drop(fs, at, err);
    return tree_has_new_file(fs, known) ? fail(err, CFS_NOT_EMPTY, "a cell is being written")
                                        : remove_row(fs, at, err);
}

static cfs_status remove_file(filesystem *fs, const place *at, node *known, cfs_error *err)
{
    if (at->deleted)
        return fail(
            err, CFS_REFUSED,
            "this version is deleted already; write 'purge' to the table's .ctl to erase all such");
    if (!kind_is_stored(at->last.kind))
        return fail(err, CFS_REFUSED, "this is a control, and cannot be removed");
    cfs_op ops[] = {
        place_op(at, at->last.kind == NODE_VERSION ? CFS_DELETE_VERSION : CFS_DELETE_COLUMN),
        place_row_marker(CFS_PUT)};
    return place_mutate(fs, at, ops, COUNT_OF(ops), err);
}

static void remove_name(fuse_req_t request, fuse_ino_t parent_id, const char *name)
{
    filesystem *fs = fs_of(request);
    node *parent = node_of(fs, parent_id);
    place at;
    cfs_error err;
    cfs_status status = place_in(fs, parent, name, TO_FIND, &at, &err);
    if (status == CFS_OK) {
        node *known = tree_node_at(fs, parent, &at);
        open_cell *held = open_cell_hold(fs, known);
        open_cell_preserve(held);
        attributes found;
        status = place_check_writable(&at, &err);
        if (status == CFS_OK)
            status = attributes_read(fs, &at, known, &found, &err);
        if (status == CFS_OK)
            status = kind_is_directory(at.last.kind) ? remove_directory(fs, &at, known, &err)
                                                     : remove_file(fs, &at, known, &err);
        if (status == CFS_OK)
            tree_detach(fs, known);
        open_cell_let_go(held);
        tree_let_go(fs, known);
    }
    reply_status(request, parent, name, status, &err);
    place_free(&at);
}

static void refuse_special(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    cfs_error err;
    error_set(&err, CFS_REFUSED,
              "a row holds only ordinary files, with no links, pipes or devices; copy the contents "
              "instead");
    reply_status(request, node_of(fs_of(request), parent), name, err.status, &err);
}

static void on_mknod(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode,
                     dev_t device)
{
    refuse_special(request, parent, name);
}

static void on_symlink(fuse_req_t request, const char *target, fuse_ino_t parent, const char *name)
{
    refuse_special(request, parent, name);
}

static void on_link(fuse_req_t request, fuse_ino_t id, fuse_ino_t parent, const char *name)
{
    refuse_special(request, parent, name);
}

void tree_operations(struct fuse_lowlevel_ops *table)
{
    table->mkdir = on_mkdir;
    table->rmdir = remove_name;
    table->unlink = remove_name;
    table->mknod = on_mknod;
    table->symlink = on_symlink;
    table->link = on_link;
}
