#include <errno.h>
#include <stdio.h>

#include "fs/attributes.h"
#include "fs/open_cell.h"
#include "fs/operations.h"
#include "fs/reply.h"
#include "fs/tree.h"

typedef struct {
    node *parent, *known;
    place at;
} rename_end;

static bool is_row_file(node_kind kind)
{
    return kind == NODE_CELL || kind == NODE_LOOSE;
}

/* The target gains one version, and the source is deleted, in one commit. */
static cfs_status move_file(filesystem *fs, const place *from, const place *to, int64_t *timestamp,
                            cfs_error *err)
{
    cfs_query query = place_query(from);
    cfs_condition unchanged = {.kind = CFS_IF_VALUE,
                               .family = from->column.family,
                               .qualifier = from->column.qualifier,
                               .relation = CFS_EQUAL};
    cfs_op removal[] = {place_op(from, CFS_DELETE_COLUMN), place_row_marker(CFS_PUT)},
           put = place_op(to, CFS_PUT);
    cfs_mutation both[] = {
        {from->table, from->row, &unchanged, 1, removal, COUNT_OF(removal), CFS_TABLE_DURABILITY},
        {to->table, to->row, NULL, 0, &put, 1, CFS_TABLE_DURABILITY}};
    cfs_buffer contents = {0};
    cfs_status status;
    do {
        cfs_cell cell;
        status = cfs_get(fs->store, &query, &cell, &contents, err);
        if (status != CFS_OK)
            break;
        buffer_add(&contents, bytes_at("\n", cell.tags.newline));
        put.value = buffer_bytes(&contents);
        put.tags = cell.tags;
        unchanged.value = bytes_first(put.value, cell.value.len);
        status = contents.failed ? fail_no_memory(err)
                                 : cfs_mutate(fs->store, both, COUNT_OF(both), err);
    } while (status == CFS_UNMET);
    *timestamp = put.written_at;
    cfs_buffer_free(&contents);
    return status;
}

static cfs_status move_directory(filesystem *fs, const rename_end *from, const rename_end *to,
                                 cfs_error *err)
{
    const place *old = &from->at, *new = &to->at;
    if (old->last.kind == NODE_ROW) {
        if (tree_has_new_file(fs, to->known))
            return fail(err, CFS_NOT_EMPTY, "a cell is being written");
        return cfs_move_row(fs->store, old->table, old->row, new->table, new->row, err);
    }
    cfs_command command = {
        .verb = CFS_RENAME_NAMESPACE, .target = old->space, .argument = new->space};
    if (old->last.kind == NODE_TABLE)
        command =
            (cfs_command){.verb = CFS_RENAME_TABLE, .target = old->table, .argument = new->table};
    cfs_status status = cfs_admin(fs->store, &command, err);
    if (status != CFS_EXISTS)
        return status;
    TRY(tree_drop(fs, new, err));
    return cfs_admin(fs->store, &command, err);
}

static cfs_status check_kinds(node_kind from, node_kind to, cfs_error *err)
{
    if ((is_row_file(from) && is_row_file(to)) || (from == to && from <= NODE_ROW))
        return CFS_OK;
    if (from > NODE_ROW && !is_row_file(from))
        return fail(err, CFS_REFUSED, "versions and controls cannot be moved; copy instead");
    return fail(err, CFS_REFUSED,
                "a name must stay at its level of /NAMESPACE/TABLE/ROW/FAMILY:QUALIFIER; move it "
                "there instead");
}

static void move_node(filesystem *fs, const rename_end *from, const rename_end *to)
{
    tree_detach(fs, to->known);
    /* The kernel may have a file under two spellings, and would move only one. */
    if (is_row_file(from->at.last.kind) && (from->at.is_alias || to->at.is_alias)) {
        tree_detach(fs, from->known);
    } else if (from->known) {
        pthread_mutex_lock(&fs->lock);
        node_move(fs, from->known, to->parent, &to->at.last);
        pthread_mutex_unlock(&fs->lock);
    }
}

static cfs_status move(filesystem *fs, rename_end *from, rename_end *to, cfs_error *err)
{
    TRY(place_check_writable(&from->at, err));
    TRY(check_kinds(from->at.last.kind, to->at.last.kind, err));
    from->known = tree_node_at(fs, from->parent, &from->at);
    to->known = tree_node_at(fs, to->parent, &to->at);
    if (from->known && from->known == to->known)
        return CFS_OK;

    int64_t timestamp = 0;
    open_cell *source = open_cell_hold(fs, from->known), *target = open_cell_hold(fs, to->known);
    node *directory = kind_is_directory(from->at.last.kind) ? from->known : NULL;
    if (directory)
        place_exclude(fs, directory);
    open_cell_preserve(target);
    cfs_status status = open_cell_settle(source, err);
    if (status == CFS_OK)
        status = is_row_file(from->at.last.kind)
                     ? move_file(fs, &from->at, &to->at, &timestamp, err)
                     : move_directory(fs, from, to, err);
    if (status == CFS_OK) {
        move_node(fs, from, to);
        open_cell_adopt(source, timestamp);
    }
    if (directory)
        place_admit(fs, directory);
    open_cell_let_go(source);
    open_cell_let_go(target);
    return status;
}

static void on_rename(fuse_req_t request, fuse_ino_t parent, const char *name,
                      fuse_ino_t new_parent, const char *new_name, unsigned flags)
{
    /* For RENAME_NOREPLACE the kernel has just looked the target up. */
    if (flags & ~(unsigned)RENAME_NOREPLACE) {
        fuse_reply_err(request, EINVAL);
        return;
    }
    filesystem *fs = fs_of(request);
    rename_end from = {.parent = node_of(fs, parent)}, to = {.parent = node_of(fs, new_parent)};
    cfs_error err;
    cfs_status status = place_in(fs, from.parent, name, TO_FIND, &from.at, &err);
    if (status == CFS_OK)
        status = place_in(fs, to.parent, new_name, TO_CREATE, &to.at, &err);
    if (status == CFS_OK)
        status = move(fs, &from, &to, &err);
    /* mv reads EINVAL as a move of a directory into itself, and says so. */
    reply_status(request, to.parent, new_name, status == CFS_INVALID ? CFS_REFUSED : status, &err);
    tree_let_go(fs, from.known);
    tree_let_go(fs, to.known);
    place_free(&from.at);
    place_free(&to.at);
}

void rename_operations(struct fuse_lowlevel_ops *table)
{
    table->rename = on_rename;
}
