/* Reads many plain rows (plain_row.h) in one loop, which takes a third of the time that a call for
 * each cell does. Threads: one at a time. */
#ifndef CFS_LSM_BURST_H
#define CFS_LSM_BURST_H

#include "store/lsm/rows.h"

enum { BURST_CELLS = 256, BURST_COLUMNS = 64 };

typedef struct {
    cfs_cell *next, *end; /* Those not yet taken. They last until the source moves. */
    cfs_cell cells[BURST_CELLS];
} burst;

typedef struct {
    bool keys_only, rows_only, columns_only; /* As in a query. */
    uint64_t row_limit;
} burst_options;

/* NULL when out of memory. free() frees it. */
burst *burst_new(void);
/* Instead of reading the row that `source` has just entered: takes its cells and those of further
 * rows, and leaves it in the last of them. CFS_END if it cannot take even one, and then nothing has
 * moved. */
cfs_status burst_read(burst *self, rows *source, burst_options options, cfs_error *err);

/* Accepts NULL. */
static inline bool burst_has_more(const burst *self)
{
    return self && self->next < self->end;
}

static inline bool burst_may_read(const rows *source)
{
    return source->lone && source->lone->plain.source;
}

#endif
