/* Splitting and merging regions. Neither rewrites a file: the halves of a split
 * share theirs until a compaction parts them. Threads: within an edit. */
#ifndef CFS_LSM_REGIONS_H
#define CFS_LSM_REGIONS_H

#include "store/lsm/edit.h"

enum { MAX_REGIONS = 100000 };

/* `table` is the edit's copy. With no keys, halves each region that has two rows in files. */
cfs_status regions_split(edit *change, view *table, const cfs_bytes *keys, size_t count,
                         cfs_error *err);
cfs_status regions_halve(edit *change, view *table, cfs_bytes key, cfs_error *err);
cfs_status regions_merge(view *table, const cfs_bytes *keys, size_t count, cfs_error *err);

/* Past MAX_FILESIZE, in a sealed view. */
bool regions_any_is_oversized(const view *table);
/* Halves each such region of a claimed table. CFS_END if none can be. */
cfs_status regions_split_oversized(edit *change, table_state *table, cfs_error *err);

#endif
