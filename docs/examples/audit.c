/* An observer. It refuses writes to a row that has f:locked, stores f:email in small letters, and
 * counts each row's writes in the table that its argument names:
 *
 *     alter 'people', METHOD => 'table_att', 'coprocessor' => '|audit||people_log' */
#include <ctype.h>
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

static cfs_status make_small(cfs_host *host, cfs_bytes *value)
{
    uint8_t *small = host->allocate(host, value->len);
    if (!small)
        return CFS_NO_MEMORY;
    for (size_t i = 0; i < value->len; i++)
        small[i] = (uint8_t)tolower(value->ptr[i]);
    value->ptr = small;
    return CFS_OK;
}

static cfs_status before_write(cfs_host *host, cfs_bytes row, cfs_op *op)
{
    if (is(op->family, "f") && is(op->qualifier, "locked"))
        return CFS_OK;
    cfs_bytes lock;
    cfs_status status = host->get(host, host->table, row, text("f"), text("locked"), &lock);
    if (status != CFS_END)
        return status == CFS_OK ? host->refuse(host, "the row is locked; delete f:locked") : status;
    bool is_email = op->kind == CFS_PUT && is(op->family, "f") && is(op->qualifier, "email");
    return is_email ? make_small(host, &op->value) : CFS_OK;
}

static cfs_status after_write(cfs_host *host, cfs_bytes row, const cfs_op *op)
{
    cfs_op count = {
        .kind = CFS_INCREMENT, .family = text("f"), .qualifier = text("writes"), .amount = 1};
    return host->write(host, host->argument, row, &count);
}

const cfs_coprocessor cfs_coprocessor_entry = {
    .version = CFS_COPROCESSOR_VERSION,
    .before_write = before_write,
    .after_write = after_write,
};
