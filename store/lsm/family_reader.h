/* Reads one family for a scan: merges its sources, judges each record, and
 * keeps to the query's columns and times. Private to rows.c. */
#ifndef CFS_LSM_FAMILY_READER_H
#define CFS_LSM_FAMILY_READER_H

#include "store/lsm/merge.h"
#include "store/lsm/sst_cursor.h"
#include "store/lsm/state.h"
#include "store/model/visibility.h"

enum { STEPS_PER_DELAY_CHECK = 8192 };

/* What the readers of one scan share. */
typedef struct {
    const snapshot *pinned;
    const cfs_query *query;
    bool with_surplus;
    cfs_bytes row; /* The current one; it borrows from no source. */
    cfs_buffer qualifier;
    uint32_t steps; /* Records read, to pace the delay hook. */
} read_context;

/* The move that is put off until the next call, so that the record stays readable. */
typedef enum { MOVE_NONE, MOVE_NEXT, MOVE_NEXT_COLUMN, MOVE_TO_FLOOR } reader_move;

typedef struct {
    const view_family *family;
    int64_t since, until;
    merge records;
    visibility judge;
    const cfs_bytes *wanted; /* Sorted qualifiers; none means all. */
    size_t wanted_count, wanted_at;
    cfs_bytes floor; /* No column before it is wanted in this row. */

    bool entered; /* It had records in the current row. */
    bool on_row;  /* And has not yet moved past them. */
    bool column_is_fresh;
    reader_move move;
    fate verdict;
    int64_t last_timestamp;

    stack files;
    sst_cursor *file_cursors; /* Room for the tallest stack that it will meet. */
    memtable_cursor memtable_cursors[2];
} family_reader;

/* Opens the cursors for one region, closing any others. */
cfs_status reader_enter_region(family_reader *self, read_context *context, size_t region_index,
                               cfs_error *err);
/* Call with the records at the start of context->row. */
void reader_enter_row(family_reader *self);
/* To the row's next version to show, which is merge_top's; or CFS_END. */
cfs_status reader_next(family_reader *self, read_context *context, cfs_error *err);
cfs_status reader_leave_row(family_reader *self, read_context *context, cfs_error *err);

#endif
