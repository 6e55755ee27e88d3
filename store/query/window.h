/* Reading part of a query's result, as a listing or a cat within it does.
 * Narrowing the query itself would change what its limit and filter see.
 * Threads: as for any scan. */
#ifndef CFS_QUERY_WINDOW_H
#define CFS_QUERY_WINDOW_H

#include "store/base/buffer.h"

/* Whether window_open gains from being told the result's last row. Without it,
 * such a result is read from its start each time. */
bool window_wants_last_row(const cfs_query *result);
/* Replaces *row by it; empty if the result is. */
cfs_status window_find_last_row(cfs_store *store, const cfs_query *result, cfs_buffer *row,
                                cfs_error *err);

/* The newest cells of `result` that lie within `window`, of which these count:
 * `row`, at most one range, at most one column, `from_column`, `keys_only` and
 * `rows_only`. `last_row` may be NULL. What the two queries point to is borrowed
 * until the scan is closed. */
cfs_status window_open(cfs_store *store, const cfs_query *result, const cfs_query *window,
                       const cfs_bytes *last_row, cfs_scan **out, cfs_error *err);

#endif
