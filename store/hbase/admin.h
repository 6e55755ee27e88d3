/* cfs_admin on a cluster. Threads: any. */
#ifndef CFS_HBASE_ADMIN_H
#define CFS_HBASE_ADMIN_H

#include "store/hbase/link.h"

cfs_status cluster_admin(backend *base, const cfs_command *command, cfs_error *err);
/* Its part for the verbs on regions. */
cfs_status cluster_admin_regions(cluster *self, const cfs_command *command, cfs_error *err);
cfs_status cluster_regions(backend *base, const char *table, cfs_region_visitor *visit,
                           void *context, cfs_error *err);

/* Changes a descriptor as the command's settings say, and leaves all else in it as it is. */
cfs_status descriptor_edit(Wire__TableSchema *table, const cfs_command *command, arena *memory,
                           cfs_error *err);
/* A NULL value removes it. */
void descriptor_set_pair(Wire__Pair ***pairs, size_t *count, const char *name, const char *value,
                         arena *memory);

#endif
