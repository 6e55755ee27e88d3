/* Cuts a table into parts that are worth a thread each. Threads: any. */
#ifndef CFS_LSM_BOUNDARIES_H
#define CFS_LSM_BOUNDARIES_H

#include "store/lsm/view.h"

/* Appends ascending row keys within `span`, as cfs_bytes that lie in the view or in `memory`. */
cfs_status boundaries_find(const view *table, cfs_range span, arena *memory, cfs_buffer *keys,
                           cfs_error *err);

#endif
