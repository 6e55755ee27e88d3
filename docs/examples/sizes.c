/* An endpoint. Each region measures itself, and `combine` adds the answers up:
 *
 *     $ cat people/.call/sizes
 *     3 rows, 5 cells, 31 bytes of values, 2 regions */
#include <stdio.h>
#include <string.h>

#include "coprocessor.h"

typedef struct {
    size_t rows, cells, bytes;
} sizes;

static cfs_status measure(cfs_host *host)
{
    sizes sum = {0};
    cfs_cell cell;
    cfs_status status;
    while ((status = host->next(host, &cell)) == CFS_OK) {
        sum.rows += cell.starts_row;
        sum.cells++;
        sum.bytes += cell.value.len;
    }
    host->answer(host, (cfs_bytes){(const uint8_t *)&sum, sizeof sum});
    return status == CFS_END ? CFS_OK : status;
}

static cfs_status add_up(cfs_host *host, const cfs_bytes *answers, size_t count)
{
    sizes sum = {0}, region;
    for (size_t i = 0; i < count; i++) {
        memcpy(&region, answers[i].ptr, sizeof region);
        sum.rows += region.rows;
        sum.cells += region.cells;
        sum.bytes += region.bytes;
    }
    char line[160];
    snprintf(line, sizeof line, "%zu rows, %zu cells, %zu bytes of values, %zu regions\n", sum.rows,
             sum.cells, sum.bytes, count);
    host->answer(host, (cfs_bytes){(const uint8_t *)line, strlen(line)});
    return CFS_OK;
}

const cfs_coprocessor cfs_coprocessor_entry = {
    .version = CFS_COPROCESSOR_VERSION,
    .endpoint = measure,
    .combine = add_up,
};
