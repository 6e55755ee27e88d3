#include "store/lsm/salvage.h"

#include <inttypes.h>

#include "store/lsm/log_entry.h"
#include "store/lsm/salvage_rebuild.h"

enum { REPLAY_BYTES = 64 << 20 };

typedef struct {
    log_replay replayed; /* To tell which records can be applied. */
    wal *log;
    cfs_buffer framed;
    uint64_t gaps;
} log_copier;

static cfs_status copy_record(void *context, uint64_t position, cfs_bytes payload, cfs_error *err)
{
    log_copier *self = context;
    cfs_status status = log_entry_replay(payload, &self->replayed, err);
    self->gaps += status == CFS_CORRUPT; /* An append to a lost write. */
    if (status != CFS_OK || payload.len == 0)
        return status == CFS_CORRUPT ? CFS_OK : status;
    buffer_resize(&self->framed, WAL_RECORD_HEADER_BYTES);
    buffer_add(&self->framed, payload);
    TRY(buffer_status(&self->framed, err));
    return wal_append(self->log, &self->framed, true, &(uint64_t){0}, err);
}

static cfs_status copy_records(backup *self, log_copier *copier, cfs_error *err)
{
    cfs_buffer numbers = {0};
    uint64_t start = self->contents.counters.log_start, first = 0;
    cfs_status status = directory_numbers(self->source, WAL_SUFFIX, &numbers, err);
    for (size_t i = BUFFER_COUNT(&numbers, uint64_t); i-- > 0;)
        if (BUFFER_ITEMS(&numbers, uint64_t)[i] >= start)
            first = BUFFER_ITEMS(&numbers, uint64_t)[i];
    cfs_buffer_free(&numbers);
    TRY(status);
    copier->gaps = start && first != start;
    self->contents.counters.log_start = 1;
    TRY(wal_open(&self->dir, 1, false, &copier->log, err));
    if (first)
        TRY(wal_replay(self->source, first,
                       &(wal_replayer){copy_record, copier, .gaps = &copier->gaps}, err));
    if (copier->gaps)
        backup_report(self->inspection,
                      "the log has %" PRIu64
                      " holes: some of the last writes are lost, and later ones kept",
                      copier->gaps);
    buffer_resize(&copier->framed,
                  WAL_RECORD_HEADER_BYTES); /* So that even an empty log is synced. */
    TRY(buffer_status(&copier->framed, err));
    TRY(wal_append(copier->log, &copier->framed, false, &(uint64_t){0}, err));
    return wal_sync(copier->log, UINT64_MAX, err);
}

static cfs_status adopt_families(backup *self, const log_replay *replayed, uint64_t first_unknown,
                                 cfs_error *err)
{
    record_key start = key_row_start((cfs_bytes){0});
    catalog_counters *counters = &self->contents.counters;
    counters->next_id = MAX(counters->next_id, replayed->highest_family + UINT64_C(1));
    for (uint64_t id = first_unknown; id <= replayed->highest_family; id++) {
        memtable_cursor records;
        memtable_cursor_init(&records, replayed->records, (uint32_t)id, UINT64_MAX);
        records.base.calls->seek(&records.base, &start, err);
        if (records.base.valid)
            TRY(salvage_adopt(self, (uint32_t)id, err));
    }
    return CFS_OK;
}

static cfs_status copy_log(backup *self, uint64_t first_unknown_id, cfs_error *err)
{
    cache *budget = cache_new(REPLAY_BYTES);
    log_copier copier = {.replayed = {budget ? memtable_new(budget, REPLAY_BYTES, 1) : NULL, 0, 0}};
    cfs_status status =
        copier.replayed.records ? copy_records(self, &copier, err) : fail_no_memory(err);
    if (status == CFS_OK)
        status = adopt_families(self, &copier.replayed, first_unknown_id, err);
    wal_close(copier.log);
    cfs_buffer_free(&copier.framed);
    memtable_release(copier.replayed.records);
    cache_free(budget);
    return status;
}

static cfs_status copy_store(backup *self, sst_pool *source_pool, cfs_error *err)
{
    image *contents = &self->contents;
    catalog *old;
    cfs_status status = catalog_open(self->source, false, &old, err);
    if (status == CFS_OK)
        status = catalog_load(old, source_pool, &contents->counters, &contents->namespaces,
                              &contents->views, err);
    catalog_close(old);
    uint64_t first_unknown_id = status == CFS_OK ? contents->counters.next_id : 1;
    if (status == CFS_OK) {
        TRY(backup_files(self, err));
    } else if (status == CFS_CORRUPT || status == CFS_IO || status == CFS_INVALID) {
        image_free(contents);
        TRY(salvage_rebuild(self, source_pool, err));
    } else {
        return status;
    }
    TRY(copy_log(self, first_unknown_id, err));
    return salvage_seal(self, err);
}

cfs_status salvage_closed(const char *source_path, const char *path, cfs_inspection *inspection,
                          cfs_error *err)
{
    directory source;
    sst_pool source_pool;
    backup self;
    TRY(directory_open(&env_system, source_path, false, &source, err));
    sst_pool_init(&source_pool, &source, NULL);
    source_pool.keep_files = true;
    cfs_status status = backup_begin(&self, &source, path, inspection, err);
    if (status == CFS_OK)
        status = copy_store(&self, &source_pool, err);
    status = backup_end(&self, status, err);
    sst_pool_destroy(&source_pool);
    directory_close(&source);
    return status;
}
