/* Copying what is sound in a store, without opening it. Threads: any. */
#ifndef CFS_LSM_SALVAGE_H
#define CFS_LSM_SALVAGE_H

#include "store/lsm/backup.h"

cfs_status salvage_closed(const char *source_path, const char *path, cfs_inspection *inspection,
                          cfs_error *err);

/* In salvage_rebuild.c, for a store whose catalog is lost. */

/* Fills the backup's contents from its source's files, going by their labels. */
cfs_status salvage_rebuild(backup *self, sst_pool *source_pool, cfs_error *err);
/* Gives the log's records of an unknown family a place in the table `salvaged`. */
cfs_status salvage_adopt(backup *self, uint32_t family_id, cfs_error *err);
/* Ends both. */
cfs_status salvage_seal(backup *self, cfs_error *err);

#endif
