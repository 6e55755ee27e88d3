/* A query's answer as text, made a piece at a time from one snapshot.
 * Threads: one at a time per report. */
#ifndef CFS_QUERY_REPORT_H
#define CFS_QUERY_REPORT_H

#include "store/base/buffer.h"

typedef enum { REPORT_COUNT, REPORT_KEYS, REPORT_JSONL } report_kind;

typedef struct report report;

/* Takes the snapshot, and reads nothing yet. What *query points to is borrowed
 * until the report is closed. */
cfs_status report_open(cfs_store *store, const cfs_query *query, report_kind kind, report **out,
                       cfs_error *err);
/* Appends until `out` has `wanted` bytes, or more; CFS_END once all is there.
 * After CFS_INTERRUPTED it can go on; after another failure, only close. */
cfs_status report_read(report *self, cfs_buffer *out, size_t wanted, cfs_error *err);
void report_close(report *self); /* Accepts NULL. */

#endif
