#include "store/wire/meta.h"

#include <stdlib.h>

#include "store/model/array_scan.h"
#include "store/model/backend.h"
#include "store/model/names.h"
#include "store/model/settings.h"
#include "store/query/listing.h"
#include "store/wire/region.h"

/* Old, since one client ends its time range at its own clock. */
enum { TIMESTAMP = 1 };

/* A filter tells families apart by their address. */
static const cfs_bytes info = BYTES("info"), table_family = BYTES("table");

typedef struct {
    cfs_store *store;
    const cfs_query *query;
    cfs_range rows;
    cfs_bytes server;
    cfs_buffer cells, regions, packed;
    arena memory;
} builder;

typedef struct {
    cfs_bytes table, start, id;
    int commas;
} meta_key;

static meta_key split_key(cfs_bytes key)
{
    meta_key parts = {.start = key};
    parts.commas = bytes_cut(&parts.start, ',', &parts.table);
    const uint8_t *last = parts.start.len ? memrchr(parts.start.ptr, ',', parts.start.len) : NULL;
    if (last) {
        parts.id = bytes_from(parts.start, (size_t)(last - parts.start.ptr) + 1);
        parts.start.len -= parts.id.len + 1;
        parts.commas++;
    }
    return parts;
}

static int compare_keys(cfs_bytes left, cfs_bytes right)
{
    meta_key a = split_key(left), b = split_key(right);
    int order = bytes_compare(a.table, b.table);
    order = order ? order : (a.commas > 0) - (b.commas > 0);
    order = order ? order : bytes_compare(a.start, b.start);
    order = order ? order : a.commas - b.commas;
    return order ? order : bytes_compare(a.id, b.id);
}

static bool is_wanted(const builder *self, cfs_bytes row)
{
    if (self->query->row.len)
        return bytes_equal(row, self->query->row);
    return compare_keys(self->rows.start, row) <= 0 &&
           (self->rows.stop.len == 0 || compare_keys(row, self->rows.stop) < 0);
}

static bool may_be_wanted(const builder *self, cfs_bytes table)
{
    return bytes_compare(split_key(self->rows.start).table, table) <= 0 &&
           (self->rows.stop.len == 0 ||
            bytes_compare(table, split_key(self->rows.stop).table) <= 0);
}

static void add_cell(builder *self, cfs_bytes row, cfs_bytes family, const char *qualifier,
                     cfs_bytes value)
{
    size_t count = BUFFER_COUNT(&self->cells, cfs_cell);
    bool starts_row =
        count == 0 || BUFFER_ITEMS(&self->cells, cfs_cell)[count - 1].row.ptr != row.ptr;
    BUFFER_PUSH(&self->cells, cfs_cell,
                {row, family, bytes_of(qualifier), arena_copy(&self->memory, value), TIMESTAMP,
                 .expires_at = CFS_UNLIMITED, .starts_row = starts_row, .starts_column = true});
}

static void add_region(builder *self, const named_region *region, bool is_enabled)
{
    const Wire__RegionInfo *message = region_describe(region, &self->memory);
    uint8_t start_code[sizeof(uint64_t)];
    store_big_u64(start_code, META_START_CODE);

    buffer_set(&self->packed, BYTES(META_MAGIC));
    if (message)
        wire_pack(message, &self->packed);
    add_cell(self, region->name, info, "regioninfo", buffer_bytes(&self->packed));
    add_cell(self, region->name, info, "server", self->server);
    add_cell(self, region->name, info, "serverstartcode", bytes_at(start_code, sizeof start_code));
    add_cell(self, region->name, info, "state", bytes_of(is_enabled ? "OPEN" : "CLOSED"));
}

static cfs_status add_table(builder *self, cfs_bytes table, cfs_error *err)
{
    cfs_schema *schema;
    TRY(cfs_describe(self->store, (const char *)table.ptr, &schema, err));
    bool is_enabled = schema->table.enabled;
    free(schema);
    TRY(region_list(self->store, (const char *)table.ptr, &self->memory, &self->regions, err));
    size_t count = BUFFER_COUNT(&self->regions, named_region);
    for (size_t i = 0; i <= count; i++) {
        size_t at = self->query->reverse ? count - i : i;
        const named_region *region =
            at ? &BUFFER_ITEMS(&self->regions, named_region)[at - 1] : NULL;
        if (region && is_wanted(self, region->name))
            add_region(self, region, is_enabled);
        else if (!region && is_wanted(self, table))
            add_cell(self, table, table_family, "state",
                     is_enabled ? BYTES("\x08\x00") : BYTES("\x08\x01"));
    }
    return buffer_status(&self->packed, err);
}

static cfs_status add_tables(builder *self, cfs_error *err)
{
    cfs_buffer tables = {0};
    cfs_status status = listing_tables(self->store, NULL, NULL, &self->memory, &tables, err);
    size_t count = BUFFER_COUNT(&tables, cfs_bytes);
    if (count)
        qsort(tables.ptr, count, sizeof(cfs_bytes), order_bytes);
    for (size_t i = 0; i < count && status == CFS_OK; i++) {
        cfs_bytes table =
            BUFFER_ITEMS(&tables, cfs_bytes)[self->query->reverse ? count - 1 - i : i];
        status = may_be_wanted(self, table) ? add_table(self, table, err) : CFS_OK;
        status = status == CFS_NOT_FOUND ? CFS_OK : status; /* It was dropped meanwhile. */
    }
    cfs_buffer_free(&tables);
    return status;
}

cfs_status meta_scan_open(cfs_store *store, const cfs_query *query, const char *server,
                          cfs_scan **out, cfs_error *err)
{
    if (query->predicate_count || query->range_count > 1)
        return fail(err, CFS_INVALID,
                    META_TABLE " takes one range of rows and a filter, and no other test");
    for (size_t i = 0; i < query->column_count; i++)
        if (!bytes_equal(query->columns[i].family, info) &&
            !bytes_equal(query->columns[i].family, table_family))
            return backend_no_family(META_TABLE, query->columns[i].family, err);
    builder self = {store, query, .server = bytes_of(server)};
    if (query->row.len)
        self.rows = (cfs_range){query->row, query->row};
    else if (query->range_count)
        self.rows = query->ranges[0];
    cfs_status status = add_tables(&self, err);
    cfs_buffer_free(&self.regions);
    cfs_buffer_free(&self.packed);
    if (status == CFS_OK)
        return array_scan_open(query, &self.cells, &self.memory, out, err);
    cfs_buffer_free(&self.cells);
    arena_free(&self.memory);
    return status;
}

cfs_status meta_describe(cfs_schema **out, cfs_error *err)
{
    cfs_schema *schema = *out = settings_new_schema(2, (cfs_bytes){0});
    if (!schema)
        return fail_no_memory(err);
    schema->table = settings_for_table();
    schema->table.read_only = true;
    schema->families[0] = settings_for_family(info, false);
    schema->families[1] = settings_for_family(table_family, false);
    return CFS_OK;
}
