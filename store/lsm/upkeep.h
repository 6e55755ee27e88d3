/* What the store does to its tables unasked: compactions, splits, and dropping
 * the snapshots that have expired. Threads: any. */
#ifndef CFS_LSM_UPKEEP_H
#define CFS_LSM_UPKEEP_H

#include "store/lsm/state.h"

/* The compactor thread. It ends once the store is closing. */
void *upkeep_run(void *argument);
/* With `lock` held: whether writers should wait for that thread. */
bool upkeep_is_far_behind(const lsm *store);
/* Waits for the stacks that are too tall to leave: a store that is only ever
 * open for a moment gives the background no time. */
void upkeep_before_close(lsm *store);

#endif
