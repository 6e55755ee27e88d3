/* Whole rows from the servers, region after region. After any trouble it asks again from its last
 * row, so none is missed or repeated. Threads: one at a time. */
#ifndef CFS_HBASE_SCANNER_H
#define CFS_HBASE_SCANNER_H

#include "store/hbase/region_map.h"

typedef struct {
    cluster *owner;
    const char *table;
    cfs_bytes row; /* Not empty: it is a Get. */
    const cfs_range *ranges;
    size_t range_count, ranges_done;
    uint64_t rows_left;
    Wire__Scan scan;
    arena memory;

    cfs_buffer edge; /* Where the rows yet to come begin, in the scan's direction. */
    bool has_edge, edge_is_read;
    cfs_buffer region_end;
    address server;
    bool is_open, has_batch, leaves_region;
    uint64_t id, sequence, batches;
    call link;
    size_t results_taken, result_count;

    cfs_buffer begun; /* Of cfs_cell, in `copies`: a row that may go on in the next result. */
    arena copies;
    cfs_buffer cells; /* Of cfs_cell: the row, until the next call. */
} scanner;

/* It takes the query's table, row, columns, times, versions, direction and row limit, and borrows
 * those, the ranges and the filter. Free it even if this fails. */
cfs_status scanner_start(scanner *self, cluster *owner, const cfs_query *query,
                         const cfs_range *ranges, size_t range_count, Wire__Pair *filter,
                         cfs_error *err);
/* After CFS_INTERRUPTED it can go on. */
cfs_status scanner_next(scanner *self, cfs_error *err);
void scanner_free(scanner *self);

#endif
