/* cfs_mutate over the embedded store: turns conditions and ops into records. */
#ifndef CFS_LSM_MUTATE_H
#define CFS_LSM_MUTATE_H

#include "store/model/backend.h"

cfs_status mutate_rows(backend *base, const cfs_mutation *mutations, size_t count, cfs_error *err);

#endif
