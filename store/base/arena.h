/* Memory that is freed all at once. Start zeroed. Threads: one at a time. */
#ifndef CFS_BASE_ARENA_H
#define CFS_BASE_ARENA_H

#include "store/cellfs.h"

typedef struct {
    struct arena_chunk *chunks;
    uint8_t *next;
    size_t left;
    size_t used_bytes;
    bool failed; /* Stays set once an allocation has failed. */
} arena;

/* Aligned to 8 bytes and not zeroed; NULL when out of memory. */
void *arena_alloc(arena *pool, size_t size);
/* The copy is followed by a zero byte. When out of memory it is "". */
cfs_bytes arena_copy(arena *pool, cfs_bytes bytes);
void arena_free(arena *pool); /* Leaves it zeroed. */

#endif
