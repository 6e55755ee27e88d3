/* cfs_mutate and cfs_load on a cluster, where only one row changes atomically. Threads: any. */
#ifndef CFS_HBASE_WRITES_H
#define CFS_HBASE_WRITES_H

#include "store/hbase/cluster.h"

cfs_status cluster_mutate(backend *base, const cfs_mutation *mutations, size_t count,
                          cfs_error *err);
/* It gathers all the input in a local store first, so that bad input changes nothing. */
cfs_status cluster_load(backend *base, const cfs_load_options *options, cfs_load **out,
                        cfs_error *err);

#endif
