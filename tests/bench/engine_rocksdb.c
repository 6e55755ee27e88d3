#include <err.h>
#include <pthread.h>
#include <rocksdb/c.h>
#include <stdatomic.h>
#include <unistd.h>

#include "tests/bench/engine.h"

enum { MEMTABLE_SHARE = 5, BLOOM_BITS = 10, SYNC_EVERY_US = 500000 };

static rocksdb_t *db;
static rocksdb_readoptions_t *reading;
static rocksdb_writeoptions_t *writing;
static pthread_t syncer;
static atomic_bool closing;

static void check(const char *failure)
{
    if (failure)
        errx(1, "rocksdb: %s", failure);
}

/* Like cellfs: every put is written to the log, which is synced within a second. */
static void *sync_log(void *unused)
{
    char *failure = NULL;
    while (!closing) {
        usleep(SYNC_EVERY_US);
        rocksdb_flush_wal(db, true, &failure);
        check(failure);
    }
    return NULL;
}

static void open_store(const char *path, size_t memory_bytes)
{
    /* Its indexes and filters come on top of this, which favours it. */
    rocksdb_cache_t *cache = rocksdb_cache_create_lru(memory_bytes - memory_bytes / MEMTABLE_SHARE);
    rocksdb_block_based_table_options_t *files = rocksdb_block_based_options_create();
    rocksdb_block_based_options_set_block_cache(files, cache);
    rocksdb_block_based_options_set_filter_policy(
        files, rocksdb_filterpolicy_create_bloom_full(BLOOM_BITS));
    rocksdb_options_t *options = rocksdb_options_create();
    rocksdb_options_set_create_if_missing(options, true);
    rocksdb_options_set_compression(options, rocksdb_lz4_compression);
    rocksdb_options_set_write_buffer_size(options, memory_bytes / MEMTABLE_SHARE);
    rocksdb_options_set_block_based_table_factory(options, files);

    char *failure = NULL;
    db = rocksdb_open(options, path, &failure);
    check(failure);
    rocksdb_options_destroy(options);
    rocksdb_block_based_options_destroy(files);
    rocksdb_cache_destroy(cache);
    reading = rocksdb_readoptions_create();
    writing = rocksdb_writeoptions_create();
    closing = false;
    if (pthread_create(&syncer, NULL, sync_log, NULL) != 0)
        errx(1, "cannot start a thread");
}

static void put(cfs_bytes key, cfs_bytes value)
{
    char *failure = NULL;
    rocksdb_put(db, writing, (const char *)key.ptr, key.len, (const char *)value.ptr, value.len,
                &failure);
    check(failure);
}

static void erase(cfs_bytes key)
{
    char *failure = NULL;
    rocksdb_delete(db, writing, (const char *)key.ptr, key.len, &failure);
    check(failure);
}

static uint64_t property(const char *name)
{
    uint64_t value = 0;
    rocksdb_property_int(db, name, &value);
    return value;
}

static void settle(void)
{
    char *failure = NULL;
    rocksdb_flushoptions_t *options = rocksdb_flushoptions_create();
    rocksdb_flush(db, options, &failure);
    check(failure);
    rocksdb_flushoptions_destroy(options);
    while (property("rocksdb.compaction-pending") || property("rocksdb.num-running-compactions"))
        usleep(1000);
}

static void get(cfs_bytes key, tally *seen)
{
    char *failure = NULL;
    rocksdb_pinnableslice_t *found =
        rocksdb_get_pinned(db, reading, (const char *)key.ptr, key.len, &failure);
    check(failure);
    if (found) {
        size_t len;
        const char *value = rocksdb_pinnableslice_value(found, &len);
        tally_add(seen, bytes_at(value, len));
        rocksdb_pinnableslice_destroy(found);
    }
}

static void scan(cfs_bytes from, bool backwards, uint64_t limit, tally *seen)
{
    rocksdb_iterator_t *entries = rocksdb_create_iterator(db, reading);
    if (backwards)
        rocksdb_iter_seek_to_last(entries);
    else
        rocksdb_iter_seek(entries, (const char *)from.ptr, from.len);
    for (; rocksdb_iter_valid(entries);
         (backwards ? rocksdb_iter_prev : rocksdb_iter_next)(entries)) {
        size_t len;
        const char *value = rocksdb_iter_value(entries, &len);
        tally_add(seen, bytes_at(value, len));
        if (--limit == 0)
            break;
    }
    rocksdb_iter_destroy(entries);
}

static void close_store(void)
{
    closing = true;
    pthread_join(syncer, NULL);
    rocksdb_close(db);
    rocksdb_readoptions_destroy(reading);
    rocksdb_writeoptions_destroy(writing);
}

const engine rocksdb_engine = {open_store, put, erase, settle, get, scan, close_store};
