#include "fs/attributes.h"

#include <stdlib.h>

#include "fs/control.h"
#include "fs/open_cell.h"
#include "fs/result.h"
#include "store/model/names.h"
#include "store/query/path_name.h"

enum {
    ENTRY_SECONDS = 3600,
    FILE_SECONDS = 60,
    DIRECTORY_SECONDS = 1, /* A row can go by expiry, which nothing announces. */
    CLUSTER_MS = 500,      /* Nor does anything announce other clients' changes. */
    IO_BLOCK_BYTES = 64 << 10,
    NS_PER_MS = 1000000,
};

void attributes_from_cell(const cfs_cell *cell, attributes *out)
{
    out->size = cell->value.len + cell->tags.newline;
    out->ctime_ns = MIN(cell->timestamp, INT64_MAX / NS_PER_MS) * NS_PER_MS;
    out->mtime_ns = cell->tags.has_mtime ? cell->tags.mtime_ns : out->ctime_ns;
    out->expires = cell->expires_at != CFS_UNLIMITED;
    out->in_store = true;
}

attributes attributes_blank(const filesystem *fs)
{
    return (attributes){
        .mtime_ns = fs->mounted_ns, .ctime_ns = fs->mounted_ns, .changes = fs->changes};
}

cfs_status attributes_read_file(filesystem *fs, const place *at, attributes *out,
                                cfs_buffer *contents, cfs_error *err)
{
    cfs_query query = place_query(at);
    query.keys_only = !contents;
    *out = attributes_blank(fs);
    cfs_scan *scan;
    cfs_cell cell;
    cfs_status status = result_scan(fs, at, &query, &scan, err);
    if (status == CFS_INVALID) /* No such family. */
        return CFS_END;
    while (status == CFS_OK && (status = cfs_scan_next(scan, &cell, err)) == CFS_OK &&
           at->last.kind == NODE_VERSION && (cell.deleted_at != 0) != at->deleted)
        continue;
    if (status == CFS_OK)
        attributes_from_cell(&cell, out);
    if (status == CFS_OK && contents) {
        buffer_set(contents, cell.value);
        buffer_add(contents, bytes_at("\n", cell.tags.newline));
        status = buffer_status(contents, err);
    }
    cfs_scan_close(scan);
    return status;
}

static cfs_status find_directory(filesystem *fs, const place *at, cfs_error *err)
{
    cfs_status status = CFS_OK;
    if (at->last.kind == NODE_NAMESPACE) {
        cfs_buffer names = {0};
        status = cfs_list(fs->store, at->space, &names, err);
        cfs_buffer_free(&names);
    } else if (at->last.kind == NODE_TABLE) {
        cfs_schema *schema;
        status = cfs_describe(fs->store, at->table, &schema, err);
        free(schema);
    } else if (at->last.kind == NODE_ROW) {
        cfs_query query = place_query(at);
        query.keys_only = query.rows_only = true;
        cfs_scan *scan;
        cfs_cell cell;
        status = result_scan(fs, at, &query, &scan, err);
        if (status == CFS_OK)
            status = cfs_scan_next(scan, &cell, err);
        cfs_scan_close(scan);
    } else if (at->last.kind == NODE_RESULT ||
               (at->last.kind == NODE_CONTROL && at->last.control->takes_column &&
                at->last.control->report)) {
        report *trial; /* Opening reads nothing, and finds what is wrong with the query. */
        status = result_report(
            fs, at, at->last.control ? at->last.control->report : &report_explain, &trial, err);
        report_close(trial);
    }
    return status;
}

cfs_status attributes_read(filesystem *fs, const place *at, const node *known, attributes *out,
                           cfs_error *err)
{
    *out = attributes_blank(fs);
    cfs_status status;
    if (at->last.kind == NODE_LOOSE && place_is_in_result(at)) {
        status = CFS_END;
    } else if (kind_is_stored(at->last.kind)) {
        status = attributes_read_file(fs, at, out, NULL, err);
    } else {
        status = find_directory(fs, at, err);
        out->in_store = status == CFS_OK;
    }
    if (status == CFS_END && known && open_cell_is_awaited(fs, known))
        return CFS_OK;
    return status == CFS_NOT_FOUND ? CFS_END : status;
}

cfs_status attributes_confirm(filesystem *fs, node *self, cfs_error *err)
{
    pthread_mutex_lock(&fs->lock);
    bool is_known = self->known_to_exist;
    pthread_mutex_unlock(&fs->lock);
    if (is_known)
        return CFS_OK;
    place at;
    attributes found;
    cfs_status status = place_of(fs, self, &at, err);
    if (status == CFS_OK)
        status = attributes_read(fs, &at, NULL, &found, err);
    place_free(&at);
    return status;
}

static mode_t mode_of(const node *self)
{
    const path_step *step = &self->step;
    if (kind_is_directory(step->kind))
        return S_IFDIR | 0755;
    if (step->kind == NODE_CONTROL)
        return S_IFREG | (control_is_readable(step->control) ? 0444U : 0) |
               (step->control->write ? 0200U : 0);
    /* Finding that it cannot give a new file the cell's mode, vim writes in place. */
    return S_IFREG | (step->kind == NODE_LOOSE        ? 0600
                      : node_is_deleted_version(self) ? 0444
                                                      : 0644);
}

static struct timespec timespec_of(int64_t ns)
{
    int64_t rest = ns % NS_PER_SECOND;
    return (struct timespec){ns / NS_PER_SECOND - (rest < 0),
                             rest < 0 ? rest + NS_PER_SECOND : rest};
}

/* Versions, snapshots and the contents of results: too many changes bear on them to follow. */
static bool is_computed(const node *self)
{
    return self->step.kind == NODE_VERSION || self->in_snapshots || node_is_in_result(self);
}

static double publish_locked(filesystem *fs, node *self, const attributes *found, struct stat *out)
{
    struct timespec mtime = timespec_of(self->has_mtime ? self->mtime_ns : found->mtime_ns);
    *out = (struct stat){
        .st_ino = self->inode,
        .st_mode = mode_of(self),
        .st_nlink = self->parent || self == fs->root,
        .st_uid = fs->uid,
        .st_gid = fs->gid,
        .st_size = (off_t)found->size,
        .st_blksize = IO_BLOCK_BYTES,
        .st_blocks = (blkcnt_t)((found->size + 511) / 512),
        .st_atim = mtime,
        .st_mtim = mtime,
        .st_ctim = timespec_of(found->ctime_ns),
    };
    self->known_to_exist =
        found->in_store && !found->expires && found->changes == fs->changes && !is_computed(self);
    bool lasts = self->known_to_exist && !open_cell_has_writer(self);
    self->kernel_has_attributes |= lasts;
    if (cfs_is_cluster(fs->store)) {
        self->known_to_exist = false;
        return lasts ? CLUSTER_MS / 1000.0 : 0;
    }
    return !lasts ? 0 : kind_is_directory(self->step.kind) ? DIRECTORY_SECONDS : FILE_SECONDS;
}

double attributes_publish(filesystem *fs, node *self, const attributes *found, struct stat *out)
{
    pthread_mutex_lock(&fs->lock);
    double seconds = publish_locked(fs, self, found, out);
    pthread_mutex_unlock(&fs->lock);
    return seconds;
}

node *attributes_publish_entry(filesystem *fs, node *parent, const path_step *step, bool is_alias,
                               const attributes *found, struct fuse_entry_param *out)
{
    pthread_mutex_lock(&fs->lock);
    node *self = node_look_up(fs, parent, step);
    if (self) {
        self->in_snapshots =
            parent->in_snapshots || (step->kind == NODE_NAMESPACE && step->control);
        out->ino = node_id(fs, self);
        out->generation = self->inode;
        out->attr_timeout = publish_locked(fs, self, found, &out->attr);
        out->entry_timeout = is_alias || is_computed(self) ? 0 : ENTRY_SECONDS;
    }
    pthread_mutex_unlock(&fs->lock);
    return self;
}

/* Adds the node to those that the kernel must be told of. */
static void outdate(const filesystem *fs, node *self, cfs_buffer *ids)
{
    if (self->kernel_has_attributes)
        BUFFER_PUSH(ids, fuse_ino_t, node_id(fs, self));
    self->kernel_has_attributes = false;
}

static void outdate_tree(const filesystem *fs, node *self, cfs_buffer *ids)
{
    if (!self)
        return;
    outdate(fs, self, ids);
    self->known_to_exist = false;
    for (node *child = LIST_FIRST(&self->children); child; child = LIST_NEXT(child, siblings))
        outdate_tree(fs, child, ids);
}

static void tell_kernel_and_unlock(filesystem *fs, cfs_buffer *ids)
{
    pthread_mutex_unlock(&fs->lock);
    for (size_t i = 0; i < BUFFER_COUNT(ids, fuse_ino_t); i++)
        fuse_lowlevel_notify_inval_inode(fs->fuse, BUFFER_ITEMS(ids, fuse_ino_t)[i], -1, 0);
    cfs_buffer_free(ids);
}

void attributes_revoke(filesystem *fs, node *self)
{
    cfs_buffer ids = {0};
    pthread_mutex_lock(&fs->lock);
    outdate(fs, self, &ids);
    tell_kernel_and_unlock(fs, &ids);
}

static void count_family_delete(node *row, const cfs_op *op)
{
    for (node *file = LIST_FIRST(&row->children); file; file = LIST_NEXT(file, siblings)) {
        cfs_column column;
        bool is_cell = file->step.kind == NODE_CELL && column_split(file->step.name, &column);
        file->versions_added +=
            is_cell && (op->kind >= CFS_DELETE_ROW || bytes_equal(column.family, op->family));
    }
}

static void outdate_row(const filesystem *fs, node *row, const cfs_mutation *mutation,
                        cfs_buffer *ids)
{
    cfs_buffer name = {0};
    bool may_be_gone = false;
    for (size_t i = 0; i < mutation->op_count; i++) {
        const cfs_op *op = &mutation->ops[i];
        may_be_gone = op->kind >= CFS_DELETE_VERSION || op->deleted_at;
        bool is_loose = bytes_equal(op->family, BYTES(CFS_HIDDEN_FAMILY));
        name.len = 0;
        column_join(&name, op->family, op->qualifier);
        if (op->kind >= CFS_DELETE_FAMILY || name.failed) {
            outdate_tree(fs, row, ids);
            count_family_delete(row, op);
            continue;
        }
        node *file = is_loose ? node_find(fs, row, NODE_LOOSE, op->qualifier)
                              : node_find(fs, row, NODE_CELL, buffer_bytes(&name));
        if (file) {
            outdate(fs, file, ids);
            file->known_to_exist &= !may_be_gone;
            file->versions_added += op->kind != CFS_SET_MTIME;
        }
    }
    if (may_be_gone) {
        outdate(fs, row, ids);
        row->known_to_exist = false;
    }
    cfs_buffer_free(&name);
}

void attributes_watch(void *context, const char *table, const cfs_mutation *mutation)
{
    filesystem *fs = context;
    cfs_buffer ids = {0};
    table_name parts = names_split_table(table);

    pthread_mutex_lock(&fs->lock);
    fs->changes++;
    node *space = node_find(fs, fs->root, NODE_NAMESPACE, parts.space);
    node *changed = parts.name.len ? node_find(fs, space, NODE_TABLE, parts.name) : space;
    node *row = mutation ? node_find(fs, changed, NODE_ROW, mutation->row) : NULL;
    if (row)
        outdate_row(fs, row, mutation, &ids);
    else if (!mutation)
        outdate_tree(fs, changed, &ids);
    tell_kernel_and_unlock(fs, &ids);
}
