/* T/.put: the lines of each write go to the store as one commit. */
#include "fs/control.h"
#include "store/query/cells_format.h"

enum { BATCH_LINES = 4096, BATCH_BYTES = 4 << 20 };

typedef struct {
    arena memory;
    cfs_buffer ops, mutations;
    size_t bytes;
} batch;

static cfs_status add_line(batch *self, const place *at, cfs_bytes line, cfs_error *err)
{
    cfs_bytes row;
    cfs_op put;
    TRY(cells_parse_line(line, &self->memory, &row, &put, err));
    size_t count = BUFFER_COUNT(&self->mutations, cfs_mutation);
    if (count == 0 ||
        !bytes_equal(BUFFER_ITEMS(&self->mutations, cfs_mutation)[count - 1].row, row)) {
        BUFFER_PUSH(&self->mutations, cfs_mutation, {.table = at->table, .row = row});
        count++;
    }
    BUFFER_PUSH(&self->ops, cfs_op, put);
    if (self->mutations.failed || self->ops.failed)
        return fail_no_memory(err);
    BUFFER_ITEMS(&self->mutations, cfs_mutation)[count - 1].op_count++;
    self->bytes += line.len;
    return CFS_OK;
}

/* Takes up to `limit` lines, and applies all of them or none. */
static cfs_status apply_batch(filesystem *fs, const place *at, line_source *lines, size_t limit,
                              cfs_error *err)
{
    batch self = {0};
    cfs_status status = CFS_OK;
    for (cfs_bytes line; status == CFS_OK && limit-- > 0 && self.bytes < BATCH_BYTES &&
                         control_next_line(lines, &line);)
        status = add_line(&self, at, line, err);

    cfs_mutation *mutations = BUFFER_ITEMS(&self.mutations, cfs_mutation);
    size_t count = BUFFER_COUNT(&self.mutations, cfs_mutation);
    for (size_t i = 0, first = 0; status == CFS_OK && i < count; first += mutations[i++].op_count)
        mutations[i].ops = BUFFER_ITEMS(&self.ops, cfs_op) + first;
    if (status == CFS_OK && count > 0)
        status = cfs_mutate(fs->store, mutations, count, err);
    arena_free(&self.memory);
    cfs_buffer_free(&self.ops);
    cfs_buffer_free(&self.mutations);
    return status;
}

cfs_status control_write_cells(filesystem *fs, const place *at, line_source *lines,
                               cfs_buffer *answer, cfs_error *err)
{
    for (size_t limit = BATCH_LINES; lines->rest.len;) {
        line_source start = *lines;
        cfs_status status = apply_batch(fs, at, lines, limit, err);
        if (status == CFS_OK)
            continue;
        if (limit == 1 || (status != CFS_INVALID && status != CFS_TOO_LARGE)) {
            *lines = start; /* The batch's first line is the first not applied. */
            control_next_line(lines, &start.last);
            return status;
        }
        *lines = start; /* One at a time, so that all before the bad line are applied. */
        limit = 1;
    }
    return CFS_OK;
}
