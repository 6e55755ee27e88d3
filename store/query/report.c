#include "store/query/report.h"

#include <inttypes.h>
#include <stdlib.h>

#include "store/query/json_format.h"
#include "store/query/path_name.h"

struct report {
    report_kind kind;
    cfs_scan *scan;
    uint64_t rows;
    cfs_buffer scratch;
};

cfs_status report_open(cfs_store *store, const cfs_query *query, report_kind kind, report **out,
                       cfs_error *err)
{
    report *self = *out = calloc(1, sizeof *self);
    if (!self)
        return fail_no_memory(err);
    cfs_query adjusted = *query;
    adjusted.keys_only = adjusted.rows_only = kind != REPORT_JSONL;
    self->kind = kind;
    cfs_status status = cfs_scan_open(store, &adjusted, &self->scan, err);
    if (status != CFS_OK) {
        report_close(self);
        *out = NULL;
    }
    return status;
}

static void add_cell(report *self, const cfs_cell *cell, cfs_buffer *out)
{
    if (self->kind == REPORT_KEYS) {
        path_name_encode(out, cell->row, PATH_ROW);
        buffer_add_byte(out, '\n');
    } else if (self->kind == REPORT_JSONL) {
        if (cell->starts_row && self->rows > 0)
            json_format_row_end(out);
        if (cell->starts_row)
            json_format_row_start(out, cell->row);
        json_format_cell(out, cell, &self->scratch);
    }
    self->rows += cell->starts_row;
}

cfs_status report_read(report *self, cfs_buffer *out, size_t wanted, cfs_error *err)
{
    cfs_cell cell;
    cfs_status status = CFS_OK;
    while (out->len < wanted && !out->failed &&
           (status = cfs_scan_next(self->scan, &cell, err)) == CFS_OK)
        add_cell(self, &cell, out);
    if (status == CFS_END && self->kind == REPORT_COUNT)
        buffer_printf(out, "%" PRIu64 "\n", self->rows);
    if (status == CFS_END && self->kind == REPORT_JSONL && self->rows > 0)
        json_format_row_end(out);
    return out->failed ? fail_no_memory(err) : status;
}

void report_close(report *self)
{
    if (!self)
        return;
    cfs_scan_close(self->scan);
    cfs_buffer_free(&self->scratch);
    free(self);
}
