/* A cursor over a slice, which the caller keeps alive. */
#ifndef CFS_LSM_SST_CURSOR_H
#define CFS_LSM_SST_CURSOR_H

#include "store/lsm/cursor.h"
#include "store/lsm/slice.h"

typedef struct {
    uint64_t top_sequence; /* Given to its newest records, to rank it among other files. */
    cache_use use;         /* A long run of steps stops filling the cache by itself. */
    bool reads_all_values; /* So reading ahead pays. */
} sst_cursor_options;

typedef struct {
    cursor base;
    const slice *part;
    sst_cursor_options options;
    uint32_t blocks_stepped; /* Since the last seek. */

    index_block *section;
    data_block *block;
    uint32_t section_number, block_number;
    key_place place;
    uint32_t row_end, qualifier_id;

    const uint32_t *addresses;
    uint32_t loaded_pages; /* A bit for each of `pages`. */
    sst_window window;
    value_page *pages[BLOCK_MAX_PAGES];
} sst_cursor;

void sst_cursor_init(sst_cursor *self, const slice *part, sst_cursor_options options);
/* For salvage: moves to a block without the index. Step only within it. */
cfs_status sst_cursor_enter_block(sst_cursor *self, frame_place place, uint32_t *record_count,
                                  cfs_error *err);
/* Asks the Bloom filter about a row, or some of its columns. `row_hash` is bloom_hash_row's. */
cfs_status sst_cursor_may_hold(sst_cursor *self, cfs_bytes row, uint64_t row_hash,
                               const cfs_bytes *qualifiers, size_t qualifier_count, bool *may,
                               cfs_error *err);

#endif
