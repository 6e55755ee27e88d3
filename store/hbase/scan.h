/* A cfs_scan over a cluster: the servers' rows, with what they could not do done here.
 * Threads: one at a time per scan. */
#ifndef CFS_HBASE_SCAN_H
#define CFS_HBASE_SCAN_H

#include "store/hbase/cluster.h"

cfs_status cluster_scan(backend *base, const cfs_query *query, cfs_scan **out, cfs_error *err);

#endif
