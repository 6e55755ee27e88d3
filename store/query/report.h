/* A query's answer as text, made a piece at a time from one snapshot.
 * Threads: one at a time per report. */
#ifndef CFS_QUERY_REPORT_H
#define CFS_QUERY_REPORT_H

#include "store/base/buffer.h"

typedef struct report report;
typedef struct report_type report_type;

extern const report_type report_count, report_sum, report_min, report_max, report_average;
extern const report_type report_keys, report_csv, report_jsonl, report_cells, report_explain;
/* The change feed, whose `column` is where it starts, if not now; and its latest position. */
extern const report_type report_changes, report_position;
/* The cells format with kept deleted versions and every tag. */
extern const report_type report_full_cells;

/* Takes the snapshot, and reads nothing yet. `column` is for the four reports
 * on numbers. It, and what *query points to, are borrowed until the close. */
cfs_status report_open(cfs_store *store, const cfs_query *query, const report_type *type,
                       cfs_bytes column, report **out, cfs_error *err);
/* For keys, jsonl and cells: reports on a scan, which it then owns, also on failure. */
cfs_status report_open_scan(cfs_scan *scan, const report_type *type, report **out, cfs_error *err);
/* Appends some, aiming for `wanted` bytes in `out`, whose memory it may exchange; CFS_END once all
 * is there. After CFS_INTERRUPTED it can go on; after another failure, only close. */
cfs_status report_read(report *self, cfs_buffer *out, size_t wanted, cfs_error *err);
void report_close(report *self); /* Accepts NULL. */

#endif
