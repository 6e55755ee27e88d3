/* Merging sorted files, in the background or on request. Threads: any. */
#ifndef CFS_LSM_COMPACTION_H
#define CFS_LSM_COMPACTION_H

#include "store/lsm/state.h"

/* The compactor thread. It ends once the store is closing. */
void *compaction_run(void *argument);
/* With `lock` held: whether writers should wait for that thread. */
bool compaction_is_far_behind(const lsm *store);

/* Merges the stacks that are too tall to leave: a store that is only ever open
 * for a moment gives the background no time to. */
void compaction_before_close(lsm *store);

/* For these two, hold the table's claim. */
cfs_status compaction_catch_up(lsm *store, table_state *table, cfs_error *err);
/* Flushes, then leaves one file a region in the family of that name, or (empty) in each. */
cfs_status compaction_major(lsm *store, table_state *table, cfs_bytes family, bool purges,
                            cfs_error *err);

#endif
