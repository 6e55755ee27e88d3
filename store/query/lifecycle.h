/* HBase's order of things: a table is disabled before it is dropped or restored. Where it is
 * not, these fail with the cause CFS_NOT_DISABLED. Threads: any. */
#ifndef CFS_QUERY_LIFECYCLE_H
#define CFS_QUERY_LIFECYCLE_H

#include "store/cellfs.h"

cfs_status lifecycle_is_enabled(cfs_store *store, const char *table, bool *out, cfs_error *err);
cfs_status lifecycle_need_disabled(cfs_store *store, const char *table, cfs_error *err);
/* If `must_change`, a table that is so already fails with CFS_DISABLED or CFS_NOT_DISABLED. */
cfs_status lifecycle_enable(cfs_store *store, const char *table, bool enabled, bool must_change,
                            cfs_error *err);
cfs_status lifecycle_drop(cfs_store *store, const char *table, cfs_error *err);
/* Leaves the table disabled; one that is absent is made, and enabled. */
cfs_status lifecycle_restore(cfs_store *store, const char *snapshot, const char *table,
                             cfs_error *err);

#endif
