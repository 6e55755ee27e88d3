/* The requests on files, which go on to a cell's or a control's handle. */
#include <errno.h>

#include "fs/attributes.h"
#include "fs/cell_file.h"
#include "fs/control_file.h"
#include "fs/open_cell.h"
#include "fs/operations.h"
#include "fs/reply.h"
#include "store/base/text.h"

/* The page cache would mix versions, so reads go past it. */
static void set_open_flags(struct fuse_file_info *info)
{
    info->direct_io = true;
    info->noflush = (info->flags & O_ACCMODE) == O_RDONLY;
}

static void open_stored(fuse_req_t request, node *opened, bool is_deleted,
                        struct fuse_file_info *info)
{
    filesystem *fs = fs_of(request);
    bool writes = (info->flags & O_ACCMODE) != O_RDONLY;
    handle *made;
    cfs_error err;
    if (is_deleted && writes) {
        cell_file_refuse_deleted(&err);
        reply_errno(request, opened, NULL, EACCES, &err);
        return;
    }
    cfs_status status = attributes_confirm(fs, opened, &err);
    if (status == CFS_END && open_cell_is_awaited(fs, opened)) {
        if (!writes) {
            fuse_reply_err(request, ENOENT);
            return;
        }
        status = CFS_OK;
    }
    if (status == CFS_OK)
        status = cell_file_open(fs, opened, info->flags, false, &made, &err);
    if (status == CFS_OK)
        handle_reply_open(request, made, NULL, info);
    else
        reply_about_node(request, opened, status, &err);
}

static void on_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info)
{
    filesystem *fs = fs_of(request);
    node *opened = node_of(fs, id);
    pthread_mutex_lock(&fs->lock);
    bool is_control = opened->step.kind == NODE_CONTROL,
         is_deleted = node_is_deleted_version(opened);
    pthread_mutex_unlock(&fs->lock);
    set_open_flags(info);
    if (is_control)
        control_file_open(request, opened, info);
    else
        open_stored(request, opened, is_deleted, info);
}

static cfs_status check_creatable(filesystem *fs, const place *at, int flags, cfs_error *err)
{
    cfs_bytes name = at->last.name;
    if (!kind_is_stored(at->last.kind))
        return fail(err, CFS_REFUSED,
                    "files belong in a row; the tree is /NAMESPACE/TABLE/ROW/FAMILY:QUALIFIER, and "
                    "mkdir makes the first three (to change a control, use echo)");
    if (at->deleted)
        return fail(err, CFS_REFUSED,
                    "a deleted version cannot be written; leave out " DELETED_SUFFIX);
    if (at->last.kind == NODE_LOOSE && name.ptr[0] != '.' && !bytes_end_in(name, '~') &&
        !(flags & O_EXCL))
        return fail(err, CFS_INVALID,
                    "this name has no family; a cell is FAMILY:QUALIFIER, such as f:%s",
                    SHOWN(name));
    return cfs_check_column(fs->store, at->table, at->column.family, at->column.qualifier, err);
}

static cfs_status create(filesystem *fs, node *parent, const place *at, int flags,
                         struct fuse_entry_param *entry, handle **out, cfs_error *err)
{
    TRY(check_creatable(fs, at, flags, err));
    /* An ordinary file exists at once, and so does one that nobody will write, as flock makes. */
    bool exists_now = at->last.kind == NODE_LOOSE || (flags & O_ACCMODE) == O_RDONLY;
    if (exists_now) {
        cfs_op empty = place_op(at, CFS_PUT);
        TRY(place_mutate(fs, at, &empty, 1, err));
    }
    attributes blank = attributes_blank(fs);
    node *made = attributes_publish_entry(fs, parent, &at->last, at->is_alias, &blank, entry);
    if (!made)
        return fail_no_memory(err);
    return cell_file_open(fs, made, flags, !exists_now, out, err);
}

static void on_create(fuse_req_t request, fuse_ino_t parent_id, const char *name, mode_t mode,
                      struct fuse_file_info *info)
{
    filesystem *fs = fs_of(request);
    node *parent = node_of(fs, parent_id);
    place at;
    struct fuse_entry_param entry;
    handle *made;
    cfs_error err;
    cfs_status status = place_in(fs, parent, name, TO_CREATE, &at, &err);
    if (status == CFS_OK)
        status = create(fs, parent, &at, info->flags, &entry, &made, &err);
    set_open_flags(info);
    if (status == CFS_OK)
        handle_reply_open(request, made, &entry, info);
    else
        reply_status(request, parent, name, status, &err);
    place_free(&at);
}

static void on_read(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                    struct fuse_file_info *info)
{
    handle *self = handle_of(info);
    cfs_error err;
    cfs_status status = self->calls->read(self, request, size, (uint64_t)offset, &err);
    if (status != CFS_OK)
        reply_status(request, self->node, NULL, status, &err);
}

/* On an open file no failure is routine, so all are logged. */
static void reply_to_writer(fuse_req_t request, const handle *self, cfs_status status,
                            const cfs_error *err)
{
    if (status == CFS_OK)
        fuse_reply_err(request, 0);
    else
        reply_errno(request, self->node, NULL, cfs_errno(status), err);
}

static void on_write(fuse_req_t request, fuse_ino_t id, const char *bytes, size_t size,
                     off_t offset, struct fuse_file_info *info)
{
    handle *self = handle_of(info);
    cfs_error err;
    cfs_status status = self->calls->write(self, request, bytes_at(bytes, size), (uint64_t)offset,
                                           info->lock_owner, &err);
    if (status == CFS_OK)
        fuse_reply_write(request, size);
    else
        reply_to_writer(request, self, status, &err);
}

static void on_flush(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info)
{
    handle *self = handle_of(info);
    cfs_error err;
    reply_to_writer(request, self, self->calls->flush(self, &info->lock_owner, &err), &err);
}

static void on_fsync(fuse_req_t request, fuse_ino_t id, int data_only, struct fuse_file_info *info)
{
    handle *self = handle_of(info);
    cfs_error err;
    cfs_status status = self->calls->flush ? self->calls->flush(self, NULL, &err) : CFS_OK;
    reply_to_writer(request, self, status == CFS_OK ? cfs_sync(self->fs->store, &err) : status,
                    &err);
}

static void on_release(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info)
{
    handle_close(handle_of(info), false);
    fuse_reply_err(request, 0);
}

/* With EINVAL, cp and cat go on with read(). With ENOSYS the kernel would copy
 * through the page cache, by a size that may be another version's. */
static void on_copy_file_range(fuse_req_t request, fuse_ino_t from, off_t from_offset,
                               struct fuse_file_info *from_info, fuse_ino_t to, off_t to_offset,
                               struct fuse_file_info *to_info, size_t len, int flags)
{
    fuse_reply_err(request, EINVAL);
}

void file_operations(struct fuse_lowlevel_ops *table)
{
    table->open = on_open;
    table->create = on_create;
    table->read = on_read;
    table->write = on_write;
    table->flush = on_flush;
    table->fsync = table->fsyncdir = on_fsync;
    table->release = table->releasedir = on_release;
    table->copy_file_range = on_copy_file_range;
}
