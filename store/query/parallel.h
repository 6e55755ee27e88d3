/* Runs a query in parts, on as many threads as there are cores.
 * Threads: one at a time makes these calls. */
#ifndef CFS_QUERY_PARALLEL_H
#define CFS_QUERY_PARALLEL_H

#include "store/cellfs.h"

typedef struct parallel parallel;

/* Reads the scan to its end, into a state that starts zeroed and belongs to its
 * thread. CFS_INTERRUPTED must leave it able to go on. */
typedef cfs_status part_reader(const void *context, void *state, cfs_scan *scan, cfs_error *err);

/* `query` must have `same_as`, and with `context` is borrowed until the close. */
cfs_status parallel_open(cfs_store *store, const cfs_query *query, part_reader *read,
                         const void *context, size_t state_bytes, parallel **out, cfs_error *err);
/* After CFS_INTERRUPTED it can be called again. Of several failures, it gives
 * the one that a single scan would have met first. */
cfs_status parallel_run(parallel *self, cfs_error *err);
/* Instead of that, for output that must be in order. The reader may return CFS_OK before the end,
 * and is called again once its state has been given here. CFS_END after the last. */
cfs_status parallel_next(parallel *self, void **state, cfs_error *err);
/* Whether more than one thread has work. */
bool parallel_has_parts(const parallel *self);
/* Each thread's state in turn, then NULL. */
void *parallel_state(const parallel *self, size_t index);
void parallel_close(parallel *self); /* Accepts NULL. */

#endif
