/* The rows of a sorted file that count for one region. After a split, two
 * slices share a file. Immutable and counted. Threads: any. */
#ifndef CFS_LSM_SLICE_H
#define CFS_LSM_SLICE_H

#include "store/lsm/sst.h"

typedef struct {
    atomic_uint refs;
    sst *sorted;
    cfs_range rows; /* Neither end is open. */
    uint64_t bytes; /* Its share of the file; less than all of it if `partial`. */
    bool partial;
    uint8_t keys[];
} slice;

/* Takes a reference to the file and copies the range. NULL when out of memory. */
slice *slice_new(sst *sorted, cfs_range rows, uint64_t bytes);
slice *slice_retain(slice *part);
void slice_release(slice *part); /* Accepts NULL. */

/* Makes a slice of the rows that also lie in `rows`; NULL if there are none. */
cfs_status slice_narrow(slice *part, cfs_range rows, slice **out, cfs_error *err);

static inline bool range_is_before(cfs_bytes row, cfs_bytes stop)
{
    return stop.len == 0 || bytes_compare(row, stop) < 0;
}

static inline bool range_holds(cfs_range rows, cfs_bytes row)
{
    return bytes_compare(rows.start, row) <= 0 && range_is_before(row, rows.stop);
}

static inline bool range_is_empty(cfs_range rows)
{
    return !range_is_before(rows.start, rows.stop);
}

static inline cfs_range range_overlap(cfs_range a, cfs_range b)
{
    return (cfs_range){bytes_compare(a.start, b.start) > 0 ? a.start : b.start,
                       a.stop.len && range_is_before(a.stop, b.stop) ? a.stop : b.stop};
}

#endif
