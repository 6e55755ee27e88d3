#include "store/lsm/scan.h"

#include <stdlib.h>

#include "store/lsm/rows.h"

typedef struct {
    cfs_scan base;
    cfs_query query;
    snapshot pinned;
    uint64_t rows_left;
    int64_t versions_left;
    bool in_row, row_is_fresh;
    rows source;
} scan;

static cfs_status next_in_row(scan *self, cfs_cell *cell, cfs_error *err)
{
    TRY(rows_next_cell(&self->source, cell, err));
    if (cell->starts_column)
        self->versions_left = MAX(self->query.max_versions, 1);
    if (--self->versions_left == 0)
        rows_skip_column(&self->source);
    cell->starts_row = self->row_is_fresh;
    self->rows_left -= self->row_is_fresh;
    self->row_is_fresh = false;
    self->in_row = !self->query.rows_only;
    return self->query.keys_only ? CFS_OK : rows_load_value(&self->source, cell, err);
}

static cfs_status next(cfs_scan *base, cfs_cell *cell, cfs_error *err)
{
    scan *self = (scan *)base;
    for (;;) {
        cfs_status status = self->in_row ? next_in_row(self, cell, err) : CFS_END;
        if (status != CFS_END)
            return status;
        self->in_row = false;
        if (self->rows_left == 0)
            return CFS_END;
        TRY(rows_next_row(&self->source, err));
        self->in_row = self->row_is_fresh = true;
    }
}

static void close_scan(cfs_scan *base)
{
    scan *self = (scan *)base;
    rows_close(&self->source);
    snapshot_release(&self->pinned);
    free(self);
}

cfs_status scan_open(backend *base, const cfs_query *query, cfs_scan **out, cfs_error *err)
{
    snapshot pinned;
    TRY(state_snapshot((lsm *)base, query->table, &pinned, NULL, err));
    scan *self = malloc(sizeof *self);
    if (!self) {
        snapshot_release(&pinned);
        return fail_no_memory(err);
    }
    self->base = (cfs_scan){next, close_scan, pinned.sequence};
    self->query = *query;
    self->pinned = pinned;
    self->rows_left = query->row_limit ? query->row_limit : UINT64_MAX;
    self->in_row = false;

    cfs_status status = rows_open(&self->source, &self->pinned, &self->query, err);
    if (!pinned.table->settings.enabled)
        status = backend_disabled(pinned.table->name, err);
    if (status == CFS_OK)
        *out = &self->base;
    else
        close_scan(&self->base);
    return status;
}
