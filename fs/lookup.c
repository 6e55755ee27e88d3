/* The requests that find names, and read or set their attributes. */
#include <errno.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "fs/attributes.h"
#include "fs/cell_file.h"
#include "fs/open_cell.h"
#include "fs/operations.h"
#include "fs/reply.h"
#include "fs/session.h"
#include "store/query/path_name.h"

enum { DIGITS_OF_SECONDS = 10 };

static cfs_status find(filesystem *fs, node *parent, const place *at, attributes *found,
                       cfs_error *err)
{
    cfs_status status = attributes_read(fs, at, NULL, found, err);
    if (status != CFS_END || !kind_is_stored(at->last.kind))
        return status;
    pthread_mutex_lock(&fs->lock);
    const node *known = node_find(fs, parent, at->last.kind, at->last.name);
    bool is_being_made = known && open_cell_has_writer(known);
    pthread_mutex_unlock(&fs->lock);
    if (is_being_made)
        return CFS_OK;
    if (at->last.kind == NODE_VERSION && at->last.name.len == DIGITS_OF_SECONDS && !at->deleted)
        return fail(err, CFS_INVALID,
                    "ten digits are surely seconds, and timestamps are milliseconds; add 000");
    return CFS_END;
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent_id, const char *name)
{
    filesystem *fs = fs_of(request);
    node *parent = node_of(fs, parent_id);
    place at;
    attributes found;
    struct fuse_entry_param entry;
    cfs_error err;
    session_allow_interrupt(request);
    cfs_status status = place_in(fs, parent, name, TO_FIND, &at, &err);
    if (status == CFS_OK)
        status = find(fs, parent, &at, &found, &err);
    if (status == CFS_OK &&
        !attributes_publish_entry(fs, parent, &at.last, at.is_alias, &found, &entry))
        status = fail_no_memory(&err);
    if (status == CFS_OK)
        fuse_reply_entry(request, &entry);
    else
        reply_status(request, parent, name, status, &err);
    place_free(&at);
}

static void on_forget_multi(fuse_req_t request, size_t count, struct fuse_forget_data *forgotten)
{
    filesystem *fs = fs_of(request);
    pthread_mutex_lock(&fs->lock);
    for (size_t i = 0; i < count; i++)
        node_forget(fs, node_of(fs, forgotten[i].ino), forgotten[i].nlookup);
    pthread_mutex_unlock(&fs->lock);
    fuse_reply_none(request);
}

static void on_forget(fuse_req_t request, fuse_ino_t id, uint64_t lookups)
{
    on_forget_multi(request, 1, &(struct fuse_forget_data){id, lookups});
}

/* An open file has attributes even when its name is gone. */
static cfs_status read_node(filesystem *fs, node *self, const struct fuse_file_info *info,
                            attributes *found, cfs_error *err)
{
    place at;
    *found = attributes_blank(fs);
    cfs_status status = place_of(fs, self, &at, err);
    bool is_detached = status == CFS_NOT_FOUND;
    if (status == CFS_OK)
        status = attributes_read(fs, &at, self, found, err);
    bool is_loose = at.last.kind == NODE_LOOSE, is_stored = kind_is_stored(at.last.kind);
    place_free(&at);

    uint64_t size;
    if (is_detached && open_cell_size(fs, self, NULL, &found->size))
        return CFS_OK;
    bool shows_copy = is_stored && (info || (is_loose && open_cell_is_awaited(fs, self)));
    if (shows_copy && status <= CFS_END &&
        open_cell_size(fs, self, info ? handle_of(info) : NULL, &size)) {
        found->in_store &= size == found->size;
        found->size = size;
        return CFS_OK;
    }
    return status;
}

/* Fills in a stat, and how long the kernel may keep it. If it cannot, it replies. */
static bool stat_node(fuse_req_t request, fuse_ino_t id, const struct fuse_file_info *info,
                      struct stat *about, double *seconds)
{
    filesystem *fs = fs_of(request);
    node *self = node_of(fs, id);
    attributes found;
    cfs_error err;
    cfs_status status = read_node(fs, self, info, &found, &err);
    if (status == CFS_OK)
        *seconds = attributes_publish(fs, self, &found, about);
    else
        reply_about_node(request, self, status, &err);
    return status == CFS_OK;
}

static void on_getattr(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info)
{
    struct stat about;
    double seconds;
    if (stat_node(request, id, info, &about, &seconds))
        fuse_reply_attr(request, &about, seconds);
}

static void on_access(fuse_req_t request, fuse_ino_t id, int wanted)
{
    struct stat about;
    if (!stat_node(request, id, NULL, &about, &(double){0}))
        return;
    bool is_denied = (unsigned)wanted & ~(about.st_mode >> 6) & (R_OK | W_OK | X_OK);
    fuse_reply_err(request, is_denied ? EACCES : 0);
}

/* Modes and owners are fixed, and changing them succeeds so that cp -a and tar do. */
static void on_setattr(fuse_req_t request, fuse_ino_t id, struct stat *wanted, int which,
                       struct fuse_file_info *info)
{
    filesystem *fs = fs_of(request);
    node *self = node_of(fs, id);
    int64_t mtime_ns = timespec_ns(wanted->st_mtim);
    bool sets_mtime =
        which & (FUSE_SET_ATTR_MTIME | FUSE_SET_ATTR_MTIME_NOW) && !(which & FUSE_SET_ATTR_SIZE);
    pthread_mutex_lock(&fs->lock);
    node_kind kind = self->step.kind;
    bool is_deleted = node_is_deleted_version(self);
    if (sets_mtime && kind_is_directory(kind)) {
        self->has_mtime = true;
        self->mtime_ns = mtime_ns;
    }
    pthread_mutex_unlock(&fs->lock);

    cfs_error err;
    cfs_status status = CFS_OK;
    if (is_deleted && which & FUSE_SET_ATTR_SIZE)
        status = cell_file_refuse_deleted(&err);
    else if (kind_is_stored(kind) && which & FUSE_SET_ATTR_SIZE)
        status = cell_file_truncate(fs, self, info ? handle_of(info) : NULL,
                                    (uint64_t)wanted->st_size, &err);
    else if (kind_is_stored(kind) && sets_mtime)
        status =
            open_cell_set_mtime(fs, self, which & FUSE_SET_ATTR_MTIME_NOW ? NULL : &mtime_ns, &err);
    if (status == CFS_OK)
        on_getattr(request, id, info);
    else
        reply_status(request, self, NULL, status, &err);
}

static void on_statfs(fuse_req_t request, fuse_ino_t id)
{
    struct statvfs disk;
    if (statvfs(fs_of(request)->store_path, &disk) != 0)
        disk = (struct statvfs){.f_bsize = 512};
    disk.f_namemax = PATH_NAME_MAX;
    fuse_reply_statfs(request, &disk);
}

void lookup_operations(struct fuse_lowlevel_ops *table)
{
    table->lookup = on_lookup;
    table->forget = on_forget;
    table->forget_multi = on_forget_multi;
    table->getattr = on_getattr;
    table->access = on_access;
    table->setattr = on_setattr;
    table->statfs = on_statfs;
}
