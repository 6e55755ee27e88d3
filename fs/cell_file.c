#include "fs/cell_file.h"

#include <fcntl.h>
#include <stdlib.h>

#include "fs/attributes.h"
#include "fs/cell_state.h"
#include "store/base/delay.h"

static uint32_t count_versions(const open_cell *file)
{
    pthread_mutex_lock(&file->fs->lock);
    uint32_t count = file->node->versions_added;
    pthread_mutex_unlock(&file->fs->lock);
    return count;
}

/* Any change, and any commit, also ends an mtime that was waiting. */
static void set_pending(cell_handle *self, change pending)
{
    open_cell *file = self->file;
    pthread_mutex_lock(&file->fs->lock);
    file->uncommitted += (size_t)(pending != UNCHANGED) - (self->pending != UNCHANGED);
    file->node->has_mtime = false;
    if (pending == EMPTIED || pending == WRITTEN) /* The kernel drops them itself. */
        file->node->kernel_has_attributes = false;
    pthread_mutex_unlock(&file->fs->lock);
    self->pending = pending;
}

/* As attributes_read_file, wherever the handle's node now is. */
static cfs_status read_stored(const cell_handle *self, attributes *found, cfs_buffer *contents,
                              cfs_error *err)
{
    place at;
    cfs_status status = place_of(self->base.fs, self->base.node, &at, err);
    if (status == CFS_OK)
        status = attributes_read_file(self->base.fs, &at, found, contents, err);
    place_free(&at);
    return status;
}

cfs_status cell_file_need_copy(cell_handle *self, cfs_error *err)
{
    if (self->has_copy)
        return CFS_OK;
    attributes found;
    uint32_t versions = count_versions(self->file);
    self->copy.len = 0;
    cfs_status status = read_stored(self, &found, &self->copy, err);
    if (status == CFS_END && !self->is_writer && self->pending == UNCHANGED)
        return fail(err, CFS_NOT_FOUND, "it has been removed");
    TRY(ok_at_end(status));
    buffer_add(&self->copy, buffer_bytes(&self->suffix));
    self->has_copy = !self->copy.failed;
    if (self->pending == UNCHANGED) {
        self->has_version &= versions == self->versions_seen;
        self->versions_seen = versions;
    }
    return buffer_status(&self->copy, err);
}

static cfs_status store_version(cell_handle *self, const place *at, cfs_error *err)
{
    filesystem *fs = self->base.fs;
    cfs_op op = place_op(at, self->holds_suffix ? CFS_APPEND : CFS_PUT);
    op.value = buffer_bytes(self->holds_suffix ? &self->suffix : &self->copy);
    pthread_mutex_lock(&fs->lock);
    bool overtaken = self->base.node->versions_added != self->versions_seen;
    op.tags =
        (cfs_tags){.has_mtime = self->base.node->has_mtime, .mtime_ns = self->base.node->mtime_ns};
    pthread_mutex_unlock(&fs->lock);
    if (overtaken && self->pending <= EMPTIED && !self->is_loose)
        return CFS_OK;
    if (self->has_version && !overtaken && at->last.kind == NODE_CELL) {
        op.stamped = op.refreshes = true;
        op.timestamp = self->timestamp;
    }

    cfs_condition absent = {.kind = CFS_IF_ABSENT, .family = op.family, .qualifier = op.qualifier};
    bool only_creates = self->pending == CREATED && at->last.kind == NODE_CELL;
    cfs_mutation mutation = {at->table,           at->row, &absent, only_creates, &op, 1,
                             CFS_TABLE_DURABILITY};
    cfs_status status = cfs_mutate(fs->store, &mutation, 1, err);
    if (status != CFS_OK)
        return status == CFS_UNMET ? CFS_OK : status;
    self->has_version = true;
    self->timestamp = op.written_at;
    self->versions_seen = count_versions(self->file);
    self->size_before_suffix = -1;
    self->suffix.len = 0;
    return CFS_OK;
}

cfs_status cell_file_commit(cell_handle *self, cfs_error *err)
{
    if (self->pending == UNCHANGED)
        return CFS_OK;
    place at;
    cfs_status status = place_of(self->base.fs, self->base.node, &at, err);
    if (status == CFS_OK)
        status = store_version(self, &at, err);
    else if (status == CFS_NOT_FOUND) /* As on any disk, writes to a removed file go nowhere. */
        status = CFS_OK;
    place_free(&at);
    if (status == CFS_OK)
        set_pending(self, UNCHANGED);
    return status;
}

/* Drops the handle's changes, since they would make a value with a part missing. */
static cfs_status refuse(cell_handle *self, cfs_error *err)
{
    self->refusal = *err;
    set_pending(self, UNCHANGED);
    return error_nonzero(err->status);
}

static cfs_status check_size(uint64_t offset, uint64_t len, cfs_error *err)
{
    if (offset <= CFS_MAX_VALUE && len <= CFS_MAX_VALUE - offset)
        return CFS_OK;
    return fail(
        err, CFS_TOO_LARGE,
        "the value would be over the limit of %d MiB, so the old one stays; split it across cells",
        CFS_MAX_VALUE >> 20);
}

static cfs_status add_to_suffix(cell_handle *self, cfs_bytes bytes, cfs_error *err)
{
    if (self->size_before_suffix < 0) {
        attributes found = {0};
        cfs_status status = read_stored(self, &found, NULL, err);
        if (status > CFS_NOT_FOUND)
            return status;
        self->size_before_suffix = (int64_t)found.size;
    }
    TRY(check_size((uint64_t)self->size_before_suffix + self->suffix.len, bytes.len, err));
    buffer_add(&self->suffix, bytes);
    if (self->has_copy)
        buffer_add(&self->copy, bytes);
    return self->copy.failed ? fail_no_memory(err) : buffer_status(&self->suffix, err);
}

static cfs_status write_to_copy(cell_handle *self, cfs_bytes bytes, uint64_t offset, cfs_error *err)
{
    TRY(cell_file_need_copy(self, err));
    if (self->appends)
        offset = self->copy.len;
    TRY(check_size(offset, bytes.len, err));
    buffer_resize(&self->copy, MAX(self->copy.len, offset));
    size_t overwritten = self->copy.failed ? 0 : MIN(bytes.len, self->copy.len - offset);
    if (overwritten)
        memcpy(self->copy.ptr + offset, bytes.ptr, overwritten);
    buffer_add(&self->copy, bytes_from(bytes, overwritten));
    return buffer_status(&self->copy, err);
}

/* A writer with nothing pending builds on the newest version, as one that takes a
 * lock expects. A loose file is an ordinary one, so its handles see even more. */
static cfs_status catch_up(cell_handle *self, cfs_error *err)
{
    if (!self->is_loose && !self->is_writer)
        return CFS_OK;
    for (cell_handle *other = LIST_FIRST(&self->file->handles); other && self->is_loose;
         other = LIST_NEXT(other, siblings))
        if (other != self)
            TRY(cell_file_commit(other, err));
    pthread_mutex_lock(&self->base.fs->lock);
    if (self->base.node->parent && self->pending == UNCHANGED &&
        self->base.node->versions_added != self->versions_seen)
        self->has_copy = false;
    pthread_mutex_unlock(&self->base.fs->lock);
    return CFS_OK;
}

static cfs_status write_file(handle *base, fuse_req_t request, cfs_bytes bytes, uint64_t offset,
                             uint64_t owner, cfs_error *err)
{
    cell_handle *self = (cell_handle *)base;
    delay_lock(&self->file->lock);
    cfs_status status = handle_repeat_failure(&self->refusal, err);
    if (status == CFS_OK)
        status = catch_up(self, err);
    if (status == CFS_OK) /* Now, since a shell ignores what close says. */
        status = cfs_check_room(
            base->fs->store, (self->holds_suffix ? self->suffix.len : self->copy.len) + bytes.len,
            err);
    if (status == CFS_OK)
        status = self->holds_suffix ? add_to_suffix(self, bytes, err)
                                    : write_to_copy(self, bytes, offset, err);
    if (status == CFS_OK) {
        self->last_writer = owner;
        set_pending(self, WRITTEN);
    } else {
        refuse(self, err);
    }
    pthread_mutex_unlock(&self->file->lock);
    return status;
}

static cfs_status read_file(handle *base, fuse_req_t request, size_t size, uint64_t offset,
                            cfs_error *err)
{
    cell_handle *self = (cell_handle *)base;
    open_cell *file = self->file;
    delay_lock(&file->lock);
    cfs_status status = catch_up(self, err);
    if (status == CFS_OK)
        status = cell_file_need_copy(self, err);
    if (status == CFS_OK) {
        cfs_bytes part =
            bytes_first(bytes_from(buffer_bytes(&self->copy), MIN(offset, self->copy.len)), size);
        fuse_reply_buf(request, (const char *)part.ptr, part.len);
    }
    pthread_mutex_unlock(&file->lock);
    return status;
}

static cfs_status flush_file(handle *base, const uint64_t *owner, cfs_error *err)
{
    cell_handle *self = (cell_handle *)base;
    delay_lock(&self->file->lock);
    bool is_due = !owner || self->pending == RESIZED ||
                  (self->pending == WRITTEN && *owner == self->last_writer);
    cfs_status status = handle_repeat_failure(&self->refusal, err);
    if (status == CFS_OK && is_due)
        status = cell_file_commit(self, err);
    pthread_mutex_unlock(&self->file->lock);
    return status;
}

static cfs_status close_file(handle *base, bool cut_off, cfs_error *err)
{
    cell_handle *self = (cell_handle *)base;
    open_cell *file = self->file;
    delay_lock(&file->lock);
    /* A save that was cut off must not replace a whole value with part of one. */
    bool is_whole = !cut_off || self->holds_suffix || self->is_loose;
    cfs_status status = is_whole ? cell_file_commit(self, err) : CFS_OK;
    if (self->pending != UNCHANGED)
        set_pending(self, UNCHANGED);
    LIST_REMOVE(self, siblings);
    pthread_mutex_lock(&base->fs->lock);
    file->writers -= self->is_writer;
    pthread_mutex_unlock(&base->fs->lock);
    open_cell_let_go(file);

    cfs_buffer_free(&self->copy);
    cfs_buffer_free(&self->suffix);
    free(self);
    return status;
}

cfs_status cell_file_open(filesystem *fs, node *opened, int flags, bool is_new, handle **out,
                          cfs_error *err)
{
    static const handle_calls calls = {read_file, write_file, flush_file, close_file};
    pthread_mutex_lock(&fs->lock);
    bool is_in_result = node_is_in_result(opened), in_snapshots = opened->in_snapshots;
    pthread_mutex_unlock(&fs->lock);
    if ((is_in_result || in_snapshots) && (flags & O_ACCMODE) != O_RDONLY)
        return error_nonzero(in_snapshots ? place_refuse_snapshot(err) : place_refuse_result(err));
    cell_handle *self = calloc(1, sizeof *self);
    open_cell *file = self ? open_cell_make(fs, opened) : NULL;
    if (!file) {
        free(self);
        return fail_no_memory(err);
    }
    handle_register(&self->base, &calls, fs, opened);
    LIST_INSERT_HEAD(&file->handles, self, siblings);
    self->file = file;
    self->is_writer = (flags & O_ACCMODE) != O_RDONLY;
    self->appends = flags & O_APPEND;
    self->size_before_suffix = -1;
    self->has_copy = self->is_writer && (flags & O_TRUNC);

    pthread_mutex_lock(&fs->lock);
    file->writers += self->is_writer;
    self->versions_seen = opened->versions_added;
    self->is_loose = opened->step.kind == NODE_LOOSE;
    self->holds_suffix = self->appends && !self->has_copy && opened->step.kind != NODE_VERSION;
    pthread_mutex_unlock(&fs->lock);
    if (is_new || self->has_copy)
        set_pending(self, self->has_copy ? EMPTIED : CREATED);
    pthread_mutex_unlock(&file->lock);
    *out = &self->base;
    return CFS_OK;
}

cfs_status cell_file_refuse_deleted(cfs_error *err)
{
    return fail(err, CFS_REFUSED,
                "a deleted version cannot be changed; copy it to the cell to bring it back");
}

static cfs_status resize(cell_handle *self, uint64_t size, cfs_error *err)
{
    TRY(handle_repeat_failure(&self->refusal, err));
    TRY(catch_up(self, err));
    if (check_size(size, 0, err) != CFS_OK)
        return refuse(self, err);
    TRY(cell_file_need_copy(self, err));
    if (size == self->copy.len)
        return CFS_OK;
    buffer_resize(&self->copy, size);
    if (buffer_status(&self->copy, err) != CFS_OK)
        return refuse(self, err);
    self->holds_suffix = false;
    self->suffix.len = 0;
    if (self->pending != WRITTEN)
        set_pending(self, RESIZED);
    if (self->pending == RESIZED && size == 0) {
        self->versions_seen = self->has_version ? self->versions_seen : count_versions(self->file);
        set_pending(self, EMPTIED);
    }
    return CFS_OK;
}

cfs_status cell_file_truncate(filesystem *fs, node *file, handle *through, uint64_t size,
                              cfs_error *err)
{
    handle *used = through;
    if (!through)
        TRY(cell_file_open(fs, file, O_WRONLY, false, &used, err));
    cell_handle *self = (cell_handle *)used;
    delay_lock(&self->file->lock);
    cfs_status status = resize(self, size, err);
    if (status == CFS_OK && !through)
        status = cell_file_commit(self, err);
    pthread_mutex_unlock(&self->file->lock);
    if (!through)
        handle_close(used, true);
    return status;
}
