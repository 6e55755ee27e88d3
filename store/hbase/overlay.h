/* The hidden family, in memory. A cluster has no place for empty rows or an editor's loose files,
 * so they last only while the store is open. Threads: any. */
#ifndef CFS_HBASE_OVERLAY_H
#define CFS_HBASE_OVERLAY_H

#include "store/hbase/cluster.h"

static inline bool overlay_owns(cfs_bytes family)
{
    return bytes_equal(family, BYTES(CFS_HIDDEN_FAMILY));
}

/* Applies those of the ops that are the hidden family's. */
cfs_status overlay_apply(cluster *self, const cfs_mutation *change, cfs_error *err);
/* Appends the cfs_cell in these rows, in order. They live in `memory`. */
void overlay_read(cluster *self, const char *table, cfs_range rows, arena *memory,
                  cfs_buffer *cells);
/* NULL forgets all. */
void overlay_forget(cluster *self, const char *table);

#endif
