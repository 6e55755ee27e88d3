#include "fs/open_cell.h"

#include <stdlib.h>

#include "fs/cell_state.h"
#include "fs/place.h"
#include "store/base/delay.h"

static open_cell *hold(filesystem *fs, node *opened, bool create)
{
    pthread_mutex_lock(&fs->lock);
    if (!opened->opened && create && (opened->opened = malloc(sizeof(open_cell))))
        *opened->opened = (open_cell){.fs = fs, .node = opened, .lock = PTHREAD_MUTEX_INITIALIZER};
    open_cell *file = opened->opened;
    if (file)
        file->refs++;
    pthread_mutex_unlock(&fs->lock);
    if (file)
        delay_lock(&file->lock);
    return file;
}

open_cell *open_cell_make(filesystem *fs, node *file)
{
    return hold(fs, file, true);
}

open_cell *open_cell_hold(filesystem *fs, node *file)
{
    return file ? hold(fs, file, false) : NULL;
}

void open_cell_let_go(open_cell *held)
{
    if (!held)
        return;
    filesystem *fs = held->fs;
    pthread_mutex_unlock(&held->lock);
    pthread_mutex_lock(&fs->lock);
    if (--held->refs == 0) {
        held->node->opened = NULL;
        free(held);
    }
    pthread_mutex_unlock(&fs->lock);
}

cfs_status open_cell_set_mtime(filesystem *fs, node *file, const int64_t *mtime_ns, cfs_error *err)
{
    open_cell *held = open_cell_hold(fs, file);
    pthread_mutex_lock(&fs->lock);
    bool waits = held && held->uncommitted > 0; /* cp -a and tar set it before they close. */
    if (waits) {
        file->has_mtime = mtime_ns != NULL;
        file->mtime_ns = mtime_ns ? *mtime_ns : 0;
    }
    pthread_mutex_unlock(&fs->lock);
    open_cell_let_go(held);
    if (waits)
        return CFS_OK;

    place at;
    cfs_status status = place_of(fs, file, &at, err);
    if (status == CFS_OK && at.last.kind != NODE_VERSION) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        cfs_op op = place_op(&at, CFS_SET_MTIME);
        op.tags.mtime_ns = mtime_ns ? *mtime_ns : timespec_ns(now);
        status = place_mutate(fs, &at, &op, 1, err);
    }
    place_free(&at);
    return status == CFS_NOT_FOUND ? CFS_OK : status;
}

bool open_cell_size(filesystem *fs, node *file, handle *through, uint64_t *size)
{
    open_cell *held = open_cell_hold(fs, file);
    bool found = false;
    for (cell_handle *self = held ? LIST_FIRST(&held->handles) : NULL; self;
         self = LIST_NEXT(self, siblings)) {
        if ((through && through != &self->base) || (found && self->pending == UNCHANGED))
            continue;
        if (self->has_copy)
            *size = self->copy.len;
        else if (self->suffix.len)
            *size = (uint64_t)self->size_before_suffix + self->suffix.len;
        found |= self->has_copy || self->suffix.len;
    }
    open_cell_let_go(held);
    return found;
}

bool open_cell_is_awaited(filesystem *fs, const node *file)
{
    pthread_mutex_lock(&fs->lock);
    bool awaited = file->opened && file->opened->uncommitted > 0;
    pthread_mutex_unlock(&fs->lock);
    return awaited;
}

bool open_cell_has_writer(const node *file)
{
    return file->opened && (file->opened->writers > 0 || file->opened->uncommitted > 0);
}

cfs_status open_cell_settle(open_cell *held, cfs_error *err)
{
    for (cell_handle *self = held ? LIST_FIRST(&held->handles) : NULL; self;
         self = LIST_NEXT(self, siblings))
        TRY(cell_file_commit(self, err));
    return CFS_OK;
}

void open_cell_preserve(open_cell *held)
{
    cfs_error ignored; /* The handle's first read reports it. */
    for (cell_handle *self = held ? LIST_FIRST(&held->handles) : NULL; self;
         self = LIST_NEXT(self, siblings))
        cell_file_need_copy(self, &ignored);
}

void open_cell_adopt(open_cell *held, int64_t timestamp)
{
    for (cell_handle *self = held ? LIST_FIRST(&held->handles) : NULL; self;
         self = LIST_NEXT(self, siblings)) {
        self->has_version = true;
        self->timestamp = timestamp;
        pthread_mutex_lock(&held->fs->lock);
        self->versions_seen = held->node->versions_added;
        self->is_loose = held->node->step.kind == NODE_LOOSE;
        pthread_mutex_unlock(&held->fs->lock);
    }
}
