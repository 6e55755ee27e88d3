/* Ops for rows of one table, gathered into one commit. Set `table`, and leave
 * the rest zeroed. Threads: one at a time. */
#ifndef CFS_QUERY_WRITE_BATCH_H
#define CFS_QUERY_WRITE_BATCH_H

#include "store/base/arena.h"
#include "store/base/buffer.h"

typedef struct {
    const char *table;
    cfs_buffer mutations, ops;
    size_t bytes;
    arena memory; /* For whatever the ops borrow; it is emptied with the batch. */
} write_batch;

bool write_batch_is_in_row(const write_batch *self, cfs_bytes row);
/* Drops the last ops, if they are for that row. */
void write_batch_forget_row(write_batch *self, cfs_bytes row);
/* Copies the row key, and borrows what the op points to. */
cfs_status write_batch_add(write_batch *self, cfs_bytes row, const cfs_op *op, cfs_error *err);
/* The same, but copies that too. */
cfs_status write_batch_add_copy(write_batch *self, cfs_bytes row, cfs_op op, cfs_error *err);
/* Gives the last op's row a condition, which is borrowed. */
void write_batch_require(write_batch *self, const cfs_condition *condition);
/* Applies all or none, and leaves the batch empty. */
cfs_status write_batch_commit(write_batch *self, cfs_store *store, cfs_error *err);
void write_batch_clear(write_batch *self);

#endif
