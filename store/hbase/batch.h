/* Sending puts and deletes to the servers of their rows. Threads: one at a time per batch. */
#ifndef CFS_HBASE_BATCH_H
#define CFS_HBASE_BATCH_H

#include "store/hbase/link.h"

/* One row's change, in what HBase can take: cells that it applies together. */
typedef struct {
    cfs_bytes row;
    cfs_bytes puts, deletes; /* Blocks of cells. */
    uint32_t put_count, delete_count;
    cfs_durability durability;
    Wire__Condition *condition; /* Or NULL. */
    bool goes_once; /* It has a condition, or a second time would do more than the first. */
} row_change;

/* Applies them in order for each row, and to all servers at once. CFS_UNMET if a condition
 * fails. After a failure some may be applied. */
cfs_status batch_apply(cluster *self, const char *table, const row_change *changes, size_t count,
                       cfs_error *err);

#endif
