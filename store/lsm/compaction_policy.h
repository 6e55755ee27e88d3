/* Which files to merge. Files of like size are merged in fours or more, so a
 * stack's height, and the times that a record is rewritten, both grow with the
 * logarithm of its size. A whole stack is merged once a third of it is dead.
 * Threads: no shared state. */
#ifndef CFS_LSM_COMPACTION_POLICY_H
#define CFS_LSM_COMPACTION_POLICY_H

#include "store/lsm/view.h"

/* Writers wait while a stack is this tall. */
enum { COMPACTION_STALL_FILES = 20 };

typedef struct {
    size_t family_index, region_index;
    stack inputs; /* The stack's newest slices. */
    size_t height;
} compaction_plan;

/* The most urgent merge in the table, if any is due. */
bool compaction_plan_table(const view *table, int64_t now, compaction_plan *out);
/* The bytes that due merges would read. */
uint64_t compaction_backlog_bytes(const view *table, int64_t now);

#endif
