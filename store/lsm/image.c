#include "store/lsm/image.h"

#include <stdlib.h>

#include "store/base/delay.h"

cfs_status image_take(lsm *store, image *out, cfs_error *err)
{
    delay_lock(&store->edit_lock);
    *out = (image){.counters = {0, store->counters.next_id, store->pool.next_number,
                                .next_change = store->counters.next_change}};
    cfs_status status = namespaces_copy(&out->namespaces, &store->namespaces, "", "", err);
    for (size_t i = 0; i < state_table_count(store) && buffer_room(&out->views, sizeof(view *));
         i++)
        buffer_push_pointer(&out->views, view_retain(state_table_at(store, i)->view));
    pthread_mutex_unlock(&store->edit_lock);
    TRY(status);
    return buffer_status(&out->views, err);
}

cfs_status image_save(const image *self, const directory *dir, cfs_error *err)
{
    catalog *made;
    TRY(directory_sync(dir, err));
    cfs_status status = catalog_create(dir, &made, err);
    if (status == CFS_OK) {
        catalog_save_namespaces(made, &self->namespaces);
        for (size_t i = 0; i < image_table_count(self); i++)
            catalog_add_table(made, image_table_at(self, i));
        status = catalog_commit(made, &self->counters, &(bool){false}, err);
    }
    catalog_close(made);
    return status == CFS_OK ? directory_sync(dir, err) : status;
}

void image_drop_loads(image *self)
{
    size_t kept = 0;
    for (size_t i = 0; i < image_table_count(self); i++) {
        if (view_is_load(image_table_at(self, i)))
            view_release(image_table_at(self, i));
        else
            BUFFER_ITEMS(&self->views, view *)[kept++] = image_table_at(self, i);
    }
    self->views.len = kept * sizeof(view *);
}

void image_free(image *self)
{
    for (size_t i = 0; i < image_table_count(self); i++)
        view_release(image_table_at(self, i));
    cfs_buffer_free(&self->views);
    namespaces_free(&self->namespaces);
}

/* A table comes before its snapshots. */
static int by_number(const void *a, const void *b)
{
    const image_file *left = a, *right = b;
    int order = order_u64(&left->sorted->facts.number, &right->sorted->facts.number);
    return order ? order : view_is_snapshot(left->table) - view_is_snapshot(right->table);
}

cfs_status image_files(const image *self, cfs_buffer *files, cfs_error *err)
{
    for (size_t i = 0; i < image_table_count(self); i++) {
        const view *table = image_table_at(self, i);
        for (size_t j = 0; j < view_family_count(table); j++) {
            stack all = view_all_slices(view_family_at(table, j));
            for (size_t k = 0; k < all.count; k++)
                BUFFER_PUSH(files, image_file, {all.slices[k]->sorted, table});
        }
    }
    image_file *listed = BUFFER_ITEMS(files, image_file);
    size_t count = BUFFER_COUNT(files, image_file), kept = 0;
    if (count)
        qsort(listed, count, sizeof *listed, by_number);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || listed[kept - 1].sorted != listed[i].sorted)
            listed[kept++] = listed[i];
    files->len = kept * sizeof *listed;
    return buffer_status(files, err);
}
