/* cfs_scan_open over the embedded store. Threads: any. */
#ifndef CFS_LSM_SCAN_H
#define CFS_LSM_SCAN_H

#include "store/lsm/state.h"

cfs_status scan_open(backend *base, const cfs_query *query, cfs_scan **out, cfs_error *err);
/* With no search, and past any coprocessors. */
cfs_status scan_open_at(lsm *store, const snapshot *moment, const cfs_query *query, cfs_scan **out,
                        cfs_error *err);

#endif
