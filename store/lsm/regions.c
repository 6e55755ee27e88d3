#include "store/lsm/regions.h"

#include "store/base/text.h"
#include "store/model/names.h"

/* Sets `row` to where a sealed view's region would split; empty if it cannot. */
static cfs_status find_middle(const view *table, size_t index, cfs_buffer *row, cfs_error *err)
{
    const slice *largest = view_largest_slice(table, index);
    row->len = 0;
    return largest ? slice_middle(largest, row, err) : CFS_OK;
}

static cfs_status split_at(edit *change, view *table, cfs_bytes key, cfs_error *err)
{
    TRY(names_check_row(key, err));
    if (bytes_equal(view_region_at(table, view_find_region(table, key))->start, key))
        return CFS_OK;
    if (view_region_count(table) == MAX_REGIONS)
        return fail(err, CFS_INVALID, "table %s has the limit of %d regions; merge some first",
                    table->name, MAX_REGIONS);
    return edit_add_region(change, table, key, err);
}

static bool is_oversized(const view *table, size_t index)
{
    uint64_t bytes = view_region_bytes(table, index);
    return bytes > (uint64_t)table->settings.max_region_bytes &&
           bytes != view_region_at(table, index)->indivisible_bytes;
}

bool regions_any_is_oversized(const view *table)
{
    for (size_t i = 0; i < view_region_count(table) && view_region_count(table) < MAX_REGIONS; i++)
        if (is_oversized(table, i))
            return true;
    return false;
}

/* `table` is the copy of `old`. CFS_END if no region has a middle. */
static cfs_status halve(edit *change, const view *old, view *table, bool only_oversized,
                        cfs_error *err)
{
    cfs_buffer middle = {0};
    cfs_status status = CFS_OK;
    for (size_t i = 0;
         i < view_region_count(old) && view_region_count(table) < MAX_REGIONS && status == CFS_OK;
         i++) {
        if (only_oversized && !is_oversized(old, i))
            continue;
        size_t count = view_region_count(table);
        status = find_middle(old, i, &middle, err);
        if (status == CFS_OK && middle.len)
            status = split_at(change, table, buffer_bytes(&middle), err);
        if (status == CFS_OK && view_region_count(table) == count)
            view_region_at(old, i)->indivisible_bytes = view_region_bytes(old, i);
    }
    cfs_buffer_free(&middle);
    return status == CFS_OK && view_region_count(table) == view_region_count(old) ? CFS_END
                                                                                  : status;
}

cfs_status regions_split_oversized(edit *change, table_state *table, cfs_error *err)
{
    view *changed;
    TRY(edit_table(change, table, &changed, err));
    return halve(change, table->view, changed, true, err);
}

static cfs_status halve_all(edit *change, view *table, cfs_error *err)
{
    table_state *state;
    TRY(state_find_table(change->store, table->name, &state, err));
    cfs_status status = halve(change, state->view, table, false, err);
    if (status == CFS_END)
        return fail(err, CFS_INVALID,
                    "no region of table %s has a file with two rows to split between; give the KEY "
                    "to split at",
                    table->name);
    return status;
}

cfs_status regions_split(edit *change, view *table, const cfs_bytes *keys, size_t count,
                         cfs_error *err)
{
    for (size_t i = 0; i < count; i++)
        TRY(split_at(change, table, keys[i], err));
    return count ? CFS_OK : halve_all(change, table, err);
}

cfs_status regions_halve(edit *change, view *table, cfs_bytes key, cfs_error *err)
{
    table_state *state;
    cfs_buffer middle = {0};
    TRY(state_find_table(change->store, table->name, &state, err));
    cfs_status status = find_middle(state->view, view_find_region(state->view, key), &middle, err);
    if (status == CFS_OK)
        status = middle.len ? split_at(change, table, buffer_bytes(&middle), err)
                            : fail(err, CFS_INVALID,
                                   "that region of table %s has no file with two rows to split "
                                   "between; give the key to split at",
                                   table->name);
    cfs_buffer_free(&middle);
    return status;
}

cfs_status regions_merge(view *table, const cfs_bytes *keys, size_t count, cfs_error *err)
{
    for (size_t i = 0; i < count; i++) {
        size_t index = view_find_region(table, keys[i]);
        if (index == 0 || !bytes_equal(view_region_at(table, index)->start, keys[i]))
            return fail(err, CFS_INVALID,
                        "no region of table %s starts at '%s'; its .regions lists those that do",
                        table->name, SHOWN(keys[i]));
        view_remove_region(table, index);
    }
    return CFS_OK;
}
