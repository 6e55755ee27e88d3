/* A look at the newest version of one cell, for a write that depends on it.
 * Threads: one at a time. */
#ifndef CFS_LSM_PROBE_H
#define CFS_LSM_PROBE_H

#include "store/lsm/rows.h"

/* It must not move once open. */
typedef struct {
    bool found;
    cfs_cell cell; /* Lasts until the close. With none found, it is empty and stamped -1. */
    cfs_column column;
    cfs_query query;
    rows source;
} probe;

typedef enum { PROBE_KEY, PROBE_VALUE, PROBE_KEY_EVEN_DELETED } probe_kind;

/* Borrows the snapshot and the keys. Close it even if this fails. */
cfs_status probe_open(probe *self, const snapshot *pinned, cfs_bytes row, cfs_column column,
                      probe_kind kind, cfs_error *err);

static inline void probe_close(probe *self)
{
    rows_close(&self->source);
}

/* Raises *timestamp above those of the cell's versions, kept deleted ones too. */
cfs_status probe_pass_newest(const snapshot *pinned, cfs_bytes row, cfs_column column,
                             int64_t *timestamp, cfs_error *err);

#endif
