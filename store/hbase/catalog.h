/* The cluster's namespaces, tables and snapshots, as the master describes them. A table's schema is
 * kept for a moment. Threads: any. */
#ifndef CFS_HBASE_CATALOG_H
#define CFS_HBASE_CATALOG_H

#include "store/hbase/link.h"

/* Refuses a table in HBase's own namespace, or that namespace. `name` may be NULL. */
cfs_status catalog_check_changeable(const char *name, bool is_namespace, cfs_error *err);

cfs_status catalog_list(backend *base, const char *space, cfs_buffer *names, cfs_error *err);
cfs_status catalog_describe(backend *base, const char *table, cfs_schema **out, cfs_error *err);
cfs_status catalog_describe_namespace(backend *base, const char *space, cfs_buffer *properties,
                                      cfs_error *err);
/* Asks the master afresh. */
cfs_status catalog_is_enabled(cluster *self, const char *table, bool *out, cfs_error *err);
/* NULL forgets all. */
void catalog_forget(cluster *self, const char *table);

/* These two set *out to part of the question's reply. The caller frees the question. */
cfs_status catalog_fetch_table(cluster *self, const char *table, call *question,
                               Wire__TableSchema **out, cfs_error *err);
cfs_status catalog_fetch_namespace(cluster *self, const char *space, call *question,
                                   Wire__Namespace **out, cfs_error *err);

#endif
