/* Hands rows to a load on a second thread, while the next are parsed. Set `load`, and leave the
 * rest zeroed. Threads: one at a time. */
#ifndef CFS_IMPORT_LOAD_QUEUE_H
#define CFS_IMPORT_LOAD_QUEUE_H

#include "store/base/buffer.h"
#include "store/base/helper.h"

typedef struct {
    cfs_buffer rows, puts, bytes;
} queued_rows;

typedef struct {
    cfs_load *load;
    helper second_thread;
    queued_rows filling, full;
    cfs_error failure;
} load_queue;

/* As cfs_load_add, but it may fail for an earlier row, whose message queue_finish gives. The puts'
 * columns are copied unless they are `lasting`. */
cfs_status queue_add(load_queue *self, cfs_bytes row, const cfs_op *puts, size_t count,
                     bool lasting, uint64_t line, cfs_error *err);
/* Adds all that is queued. Its failure comes before `status`, which is of a later line. */
cfs_status queue_finish(load_queue *self, cfs_status status, cfs_error *err);
void queue_close(load_queue *self); /* Leaves the load open. */

#endif
