/* The hooks that the examples leave out. It adds its argument to each value that is put or read,
 * counts reads in the table "reads", and misbehaves for the rows that ask it to. */
#include <string.h>

#include "coprocessor.h"

static cfs_bytes text(const char *string)
{
    return (cfs_bytes){(const uint8_t *)string, strlen(string)};
}

static bool is(cfs_bytes bytes, const char *string)
{
    return bytes.len == strlen(string) && memcmp(bytes.ptr, string, bytes.len) == 0;
}

static cfs_status add_argument(cfs_host *host, cfs_bytes *value)
{
    cfs_bytes argument = text(host->argument);
    uint8_t *longer = host->allocate(host, value->len + argument.len);
    if (!longer)
        return CFS_NO_MEMORY;
    memcpy(longer, value->ptr, value->len);
    memcpy(longer + value->len, argument.ptr, argument.len);
    *value = (cfs_bytes){longer, value->len + argument.len};
    return CFS_OK;
}

static cfs_status before_write(cfs_host *host, cfs_bytes row, cfs_op *op)
{
    if (is(row, "mute"))
        return CFS_IO;
    if (is(row, "absent"))
        return host->get(host, host->table, row, op->family, op->qualifier, &op->value);
    if (is(row, "endless"))
        return host->write(host, host->table, row, op);
    op->amount *= 10;
    return op->kind == CFS_PUT && is(op->qualifier, "in") ? add_argument(host, &op->value) : CFS_OK;
}

static cfs_status before_get(cfs_host *host, cfs_bytes row)
{
    cfs_op mark = {.family = text("f"), .qualifier = text("read"), .value = text("yes")};
    if (is(row, "watched"))
        return host->write(host, "reads", row, &mark);
    return is(row, "secret") ? host->refuse(host, "that is a secret") : CFS_OK;
}

static cfs_status after_get(cfs_host *host, cfs_bytes row, const cfs_cell *cell, cfs_bytes *value)
{
    return is(cell->qualifier, "out") ? add_argument(host, value) : CFS_OK;
}

static cfs_status first_row(cfs_host *host)
{
    cfs_cell cell;
    cfs_status status = host->next(host, &cell);
    host->answer(host, status == CFS_OK ? cell.row : text("none"));
    host->answer(host, text("\n"));
    return status == CFS_END ? CFS_OK : status;
}

const cfs_coprocessor cfs_coprocessor_entry = {
    .version = CFS_COPROCESSOR_VERSION,
    .before_write = before_write,
    .before_get = before_get,
    .after_get = after_get,
    .endpoint = first_row,
};
