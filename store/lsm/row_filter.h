/* Shows a filter the cells of one row at a time, and moves as it says.
 * Threads: one at a time. */
#ifndef CFS_LSM_ROW_FILTER_H
#define CFS_LSM_ROW_FILTER_H

#include "store/lsm/rows.h"
#include "store/model/filter_run.h"

typedef struct {
    filter_run run;
    rows *source;
    int64_t max_versions, versions_passed;
    filter_verdict owed; /* The move that the last cell asked for. */
    bool any_passed, row_is_over, row_is_judged, column_is_fresh;
    bool ended; /* The scan is over once this row is. */
} row_filter;

/* Close it even if this fails. */
cfs_status row_filter_open(row_filter *self, const cfs_query *query, rows *source, cfs_error *err);
void row_filter_close(row_filter *self);

/* Call with `source` at a new row. */
cfs_status row_filter_enter(row_filter *self, bool *may_show, cfs_error *err);
/* The row's next cell to show, or CFS_END. *has_value is false until it is loaded. */
cfs_status row_filter_next(row_filter *self, cfs_cell *cell, bool *has_value, cfs_error *err);
/* Call when done with a row that may show. */
cfs_status row_filter_leave(row_filter *self, cfs_error *err);

#endif
