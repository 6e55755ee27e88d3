/* A cfs_mutation as HBase's puts and deletes. One with conditions, appends or increments reads its
 * cells first, and is guarded by what it read. Threads: any. */
#ifndef CFS_HBASE_TRANSLATE_H
#define CFS_HBASE_TRANSLATE_H

#include "store/hbase/batch.h"

/* Whether its outcome rests on what the row holds. */
bool translate_needs_row(const cfs_mutation *change);
/* *out lives in `memory`, and may have no cells. Sets the ops' results. CFS_UNMET if a condition
 * does not hold. */
cfs_status translate(cluster *self, const cfs_schema *schema, const cfs_mutation *change,
                     arena *memory, row_change *out, cfs_error *err);

#endif
