/* What the parts of the cluster's back end share. Private to this directory.
 * Threads: any; `lock` guards all that follows it, and is never held over a call. */
#ifndef CFS_HBASE_CLUSTER_H
#define CFS_HBASE_CLUSTER_H

#include <pthread.h>

#include "store/base/text.h"
#include "store/hbase/hbase.h"
#include "store/wire/message.h"

enum { RECENT_WRITES = 4096, MAX_CELL_BYTES = 10 << 20, CELL_OVERHEAD_BYTES = 256 };

typedef struct {
    char text[280]; /* HOST:PORT */
} address;

typedef struct {
    backend base;
    address given;

    pthread_mutex_t lock;
    cfs_buffer contacts;   /* Of address: those that can name the master. */
    size_t contact;        /* The one that answered last. */
    address master;        /* Empty until it is known. */
    cfs_buffer idle_links; /* link.c */
    cfs_buffer maps;       /* region_map.c */
    cfs_buffer schemas;    /* catalog.c */
    uint64_t schema_changes;
    cfs_buffer loose;                  /* overlay.c */
    int64_t written_us[RECENT_WRITES]; /* batch.c: by a hash of the row. */
    uint64_t saved[RECENT_WRITES];     /* translate.c: a value's hash, by that of its cell. */
} cluster;

#define refuse_on_cluster(what, instead, err) fail(err, CFS_REFUSED, what " on a cluster; " instead)

#define refuse_large_cell(err)                                                                    \
    fail(err, CFS_TOO_LARGE,                                                                      \
         "a cell on a cluster holds up to %d MiB, so the old value stays; split it across cells", \
         MAX_CELL_BYTES >> 20)

static inline bool cell_fits(cfs_bytes row, cfs_bytes qualifier, cfs_bytes value)
{
    return row.len + qualifier.len + value.len <= MAX_CELL_BYTES - CELL_OVERHEAD_BYTES;
}

#endif
