#include "store/lsm/slice.h"

#include <stdlib.h>

slice *slice_new(sst *sorted, cfs_range rows, uint64_t bytes)
{
    slice *part = malloc(sizeof *part + rows.start.len + rows.stop.len);
    if (!part)
        return NULL;
    *part = (slice){.refs = 1,
                    .sorted = sst_retain(sorted),
                    .bytes = bytes,
                    .partial = bytes < sorted->facts.bytes};
    uint8_t *stop = bytes_copy(part->keys, rows.start);
    bytes_copy(stop, rows.stop);
    part->rows = (cfs_range){{part->keys, rows.start.len}, {stop, rows.stop.len}};
    return part;
}

slice *slice_retain(slice *part)
{
    atomic_fetch_add_explicit(&part->refs, 1, memory_order_relaxed);
    return part;
}

void slice_release(slice *part)
{
    if (part && atomic_fetch_sub_explicit(&part->refs, 1, memory_order_acq_rel) == 1) {
        sst_release(part->sorted);
        free(part);
    }
}

/* About where in the file a row starts: the end of the block that holds it. */
static cfs_status offset_of(sst *sorted, cfs_bytes row, uint64_t *offset, cfs_error *err)
{
    const index_block *root;
    TRY(sst_root(sorted, &root, err));
    record_key key = key_row_start(row);
    uint32_t child = keys_find(&root->keys, &key).index;
    *offset = sorted->facts.bytes;
    if (child == root->keys.count)
        return CFS_OK;

    sst_window window = {0};
    cache_item *item;
    cfs_status status = sst_load(sorted, &index_block_type, block_child_place(root, child),
                                 CACHE_FILL, &window, NULL, &item, err);
    cfs_buffer_free(&window.bytes);
    TRY(status);
    const index_block *section = (index_block *)item;
    child = MIN(keys_find(&section->keys, &key).index, section->keys.count - 1);
    *offset =
        child ? block_child_place(section, child - 1).offset : block_child_place(section, 0).offset;
    cache_release(item);
    return CFS_OK;
}

cfs_status slice_narrow(slice *part, cfs_range rows, slice **out, cfs_error *err)
{
    *out = NULL;
    rows = range_overlap(part->rows, rows);
    if (range_is_empty(rows))
        return CFS_OK;
    if (bytes_equal(rows.start, part->rows.start) && bytes_equal(rows.stop, part->rows.stop)) {
        *out = slice_retain(part);
        return CFS_OK;
    }
    uint64_t from, to;
    TRY(offset_of(part->sorted, rows.start, &from, err));
    TRY(offset_of(part->sorted, rows.stop, &to, err));
    *out = slice_new(part->sorted, rows,
                     MIN(to > from ? to - from : 0, part->sorted->facts.bytes - 1));
    return *out ? CFS_OK : fail_no_memory(err);
}
