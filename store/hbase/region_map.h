/* Where a table's regions are, as hbase:meta last said. Threads: any; a map never changes. */
#ifndef CFS_HBASE_REGION_MAP_H
#define CFS_HBASE_REGION_MAP_H

#include <stdatomic.h>

#include "store/hbase/link.h"

typedef struct {
    cfs_bytes name;
    cfs_range rows;
    address server;
    Wire__RegionInfo *info;
} region;

typedef struct {
    atomic_size_t refs;
    const char *table;
    size_t count;
    const region *regions; /* In order, and with no gap. */
    arena memory;
} region_map;

/* Waits out a split or a move. Release *out. */
cfs_status region_map_get(cluster *self, const char *table, patience *tries, region_map **out,
                          cfs_error *err);
void region_map_release(region_map *map); /* Accepts NULL. */
/* NULL forgets all. */
void region_map_forget(cluster *self, const char *table);
/* After a failure on one of a table's regions: pauses, unless the table is gone or disabled. */
cfs_status region_map_recover(cluster *self, const char *table, patience *tries, cfs_error *err);

size_t region_map_find(const region_map *map, cfs_bytes row);
/* It borrows from the region. */
Wire__RegionName region_specify(const region *self);

Wire__RegionName region_specify_by_hash(const region *self);

#endif
