/* Regions as HBase names them: "TABLE,START,ID.HASH.". Clients take a name to fix both ends
 * of the region, so the ID changes with its stop. Threads: no shared state. */
#ifndef CFS_WIRE_REGION_H
#define CFS_WIRE_REGION_H

#include "store/wire/message.h"

enum { REGION_HASH_BYTES = 32 };

typedef struct {
    const char *table;
    cfs_region facts; /* With the ID of its name. */
    cfs_bytes name;
} named_region;

/* Makes `regions` the table's named_region, in order. They live in `memory`, and borrow `table`. */
cfs_status region_list(cfs_store *store, const char *table, arena *memory, cfs_buffer *regions,
                       cfs_error *err);
/* Gives one of cfs_regions' its name and ID. It borrows `table` and the region's ends. */
named_region region_identify(const char *table, const cfs_region *region, arena *memory);
/* Finds a region by its name, or by the hash alone. CFS_END if there is none such. */
cfs_status region_find(cfs_store *store, cfs_bytes name, arena *memory, named_region *out,
                       cfs_error *err);

/* Sets the command's keys to where the table's regions start. They live in `memory`. */
cfs_status region_splits(cfs_store *store, const char *table, arena *memory, cfs_command *command,
                         cfs_error *err);

/* Joins two or more neighbours, given in any order. */
cfs_status region_merge(cfs_store *store, named_region *regions, size_t count, arena *memory,
                        cfs_error *err);

/* The longest start that leaves a region's name short enough for a row key. */
size_t region_max_start(const char *table);
cfs_status region_check_start(const char *table, cfs_bytes start, cfs_error *err);

cfs_bytes region_name(const char *table, cfs_bytes start, uint64_t id, arena *memory);
/* The hash in a name, which HBase calls the encoded name. */
cfs_bytes region_hash(cfs_bytes name);
/* It borrows from the region. NULL when out of memory. */
Wire__RegionInfo *region_describe(const named_region *region, arena *memory);

#endif
