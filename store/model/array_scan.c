#include "store/model/array_scan.h"

#include <stdlib.h>

#include "store/model/backend.h"
#include "store/model/plan.h"
#include "store/model/row_filter.h"

typedef struct {
    cfs_scan base;
    cfs_query query;
    cfs_buffer cells;
    arena memory;
    row_filter filter;
    size_t row_start, at, row_end;
    uint64_t rows_shown;
    bool in_row, row_is_fresh;
} array_scan;

static const cfs_cell *cell_at(const array_scan *self, size_t index)
{
    return &BUFFER_ITEMS(&self->cells, cfs_cell)[index];
}

static cfs_status next_in_row(void *source, cfs_cell *cell, cfs_error *err)
{
    array_scan *self = source;
    const cfs_query *query = &self->query;
    while (self->at < self->row_end) {
        *cell = *cell_at(self, self->at++);
        if (plan_selects(query, &(cfs_column){cell->family, cell->qualifier, false}) &&
            cell->timestamp >= query->since &&
            (!query->has_until || cell->timestamp <= query->until))
            return CFS_OK;
    }
    return CFS_END;
}

static cfs_status load(void *source, cfs_cell *cell, cfs_error *err)
{
    return CFS_OK;
}

static void skip(void *source, const filter_verdict *move)
{
    array_scan *self = source;
    cfs_bytes family = cell_at(self, self->at - 1)->family;
    while (self->at < self->row_end && bytes_equal(cell_at(self, self->at)->family, family) &&
           (move->step == STEP_FAMILY || move->seeks_past_family ||
            bytes_compare(cell_at(self, self->at)->qualifier, move->qualifier) < 0))
        self->at++;
}

static cfs_status rewind_row(void *source, cfs_error *err)
{
    array_scan *self = source;
    self->at = self->row_start;
    return CFS_OK;
}

static cfs_status enter_next_row(array_scan *self, cfs_error *err)
{
    size_t count = BUFFER_COUNT(&self->cells, cfs_cell);
    if (self->row_end == count || self->filter.ended ||
        (self->query.row_limit && self->rows_shown == self->query.row_limit))
        return CFS_END;
    self->at = self->row_start = self->row_end++;
    while (self->row_end < count && !cell_at(self, self->row_end)->starts_row)
        self->row_end++;
    self->in_row = self->row_is_fresh = true;
    return self->query.filter
               ? row_filter_enter(&self->filter, cell_at(self, self->at)->row, &self->in_row, err)
               : CFS_OK;
}

static cfs_status next(cfs_scan *base, cfs_cell *cell, cfs_error *err)
{
    array_scan *self = (array_scan *)base;
    for (;;) {
        while (!self->in_row)
            TRY(enter_next_row(self, err));
        cfs_status status = CFS_END;
        if (self->row_is_fresh || !self->query.rows_only)
            status = self->query.filter ? row_filter_next(&self->filter, cell, &(bool){false}, err)
                                        : next_in_row(self, cell, err);
        if (status != CFS_END) {
            cell->starts_row = self->row_is_fresh;
            self->rows_shown += self->row_is_fresh;
            self->row_is_fresh = false;
            return status;
        }
        self->in_row = false;
        if (self->query.filter)
            TRY(row_filter_leave(&self->filter, err));
    }
}

static void close_scan(cfs_scan *base)
{
    array_scan *self = (array_scan *)base;
    row_filter_close(&self->filter);
    cfs_buffer_free(&self->cells);
    arena_free(&self->memory);
    free(self);
}

cfs_status array_scan_open(const cfs_query *query, cfs_buffer *cells, arena *memory, cfs_scan **out,
                           cfs_error *err)
{
    static const row_source_calls calls = {next_in_row, load, skip, rewind_row};
    array_scan *self = cells->failed || memory->failed ? NULL : malloc(sizeof *self);
    if (!self) {
        cfs_buffer_free(cells);
        arena_free(memory);
        return fail_no_memory(err);
    }
    *self = (array_scan){{.next = next, .close = close_scan}, *query, *cells, .memory = *memory};
    cfs_status status =
        query->filter ? row_filter_open(&self->filter, query, &calls, self, err) : CFS_OK;
    if (status == CFS_OK)
        *out = &self->base;
    else
        close_scan(&self->base);
    return status;
}
