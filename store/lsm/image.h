/* All that a catalog says, at one moment, apart from any open store.
 * Threads: one at a time. */
#ifndef CFS_LSM_IMAGE_H
#define CFS_LSM_IMAGE_H

#include "store/lsm/state.h"

/* Zeroed, it is empty. */
typedef struct {
    catalog_counters counters;
    namespace_list namespaces;
    cfs_buffer views; /* Of view *, sealed; it owns them. */
} image;

static inline size_t image_table_count(const image *self)
{
    return BUFFER_COUNT(&self->views, view *);
}

static inline view *image_table_at(const image *self, size_t index)
{
    return BUFFER_ITEMS(&self->views, view *)[index];
}

/* Pins the store's files. What is only in memory is left out. */
cfs_status image_take(lsm *store, image *out, cfs_error *err);
/* Makes it the catalog of a directory that has none. */
cfs_status image_save(const image *self, const directory *dir, cfs_error *err);
/* Leaves out the views that only change feeds need. */
void image_drop_loads(image *self);
void image_free(image *self);

typedef struct {
    const sst *sorted;
    const view *table; /* One of those that use it. */
} image_file;

/* Appends an image_file for each file, once, by number. */
cfs_status image_files(const image *self, cfs_buffer *files, cfs_error *err);

#endif
