/* cfs_scan over the embedded store. */
#ifndef CFS_LSM_SCAN_H
#define CFS_LSM_SCAN_H

#include "store/model/backend.h"

cfs_status scan_open(backend *base, const cfs_query *query, cfs_scan **out, cfs_error *err);

#endif
