#include "store/lsm/front.h"

static bool reads_the_present(const cfs_query *query)
{
    return query->row.len == 0 && !query->with_deleted && !query->raw && !query->has_until &&
           query->family_time_count == 0 && !query->no_shortcuts;
}

/* With `lock` held. NULL if the table is gone. */
static table_state *table_of(const lsm *store, const snapshot *pinned)
{
    cfs_error ignored;
    table_state *table;
    state_find_table(store, pinned->table->name, &table, &ignored);
    return table && table->view->id == pinned->table->id ? table : NULL;
}

void front_find(lsm *store, const snapshot *pinned, const cfs_query *query, cfs_buffer *start)
{
    if (!store->has_fronts || !reads_the_present(query))
        return;
    bool may_see_hidden = query->with_hidden;
    for (size_t i = 0; i < query->column_count; i++)
        may_see_hidden |= bytes_equal(query->columns[i].family, BYTES(CFS_HIDDEN_FAMILY));
    pthread_mutex_lock(&store->lock);
    const table_state *table = table_of(store, pinned);
    if (table && table->fronts[may_see_hidden].proven_at <= pinned->sequence)
        buffer_set(start, buffer_bytes(&table->fronts[may_see_hidden].start));
    pthread_mutex_unlock(&store->lock);
}

bool front_is_seen_by(const cfs_query *query)
{
    return reads_the_present(query) && !query->reverse && query->since == 0 &&
           query->column_count == 0 && !query->from_column && !query->filter &&
           query->predicate_count == 0 &&
           (query->range_count == 0 ||
            (query->range_count == 1 && query->ranges[0].start.len == 0));
}

/* The first report only starts the watch: puts may have come during its scan. */
static void advance(table_front *front, uint64_t scanned_at, uint64_t latest, cfs_bytes row)
{
    if (front->watched_since > scanned_at)
        return;
    if (front->watched_since && !front->lowest_put.failed) {
        cfs_bytes put = buffer_bytes(&front->lowest_put);
        buffer_set(&front->start, put.len && bytes_compare(put, row) < 0 ? put : row);
        front->proven_at = scanned_at;
    }
    cfs_buffer_free(&front->lowest_put);
    front->watched_since = latest;
}

void front_report(lsm *store, const snapshot *pinned, const cfs_query *query, cfs_bytes row)
{
    if (pthread_mutex_trylock(&store->write_lock) != 0) /* A read waits for no write. */
        return;
    pthread_mutex_lock(&store->lock);
    table_state *table = table_of(store, pinned);
    if (table)
        advance(&table->fronts[query->with_hidden], pinned->sequence, store->last_sequence, row);
    store->has_fronts = true;
    pthread_mutex_unlock(&store->lock);
    pthread_mutex_unlock(&store->write_lock);
}

void front_note_put(lsm *store, table_state *table, cfs_bytes row, bool is_hidden)
{
    for (size_t i = is_hidden; i < COUNT_OF(table->fronts); i++) {
        table_front *front = &table->fronts[i];
        if (!front->watched_since ||
            (front->lowest_put.len && bytes_compare(row, buffer_bytes(&front->lowest_put)) >= 0))
            continue;
        pthread_mutex_lock(&store->lock);
        buffer_set(&front->lowest_put, row);
        if (bytes_compare(row, buffer_bytes(&front->start)) < 0)
            buffer_set(&front->start, row);
        pthread_mutex_unlock(&store->lock);
    }
}

void front_forget(lsm *store, table_state *table)
{
    pthread_mutex_lock(&store->lock);
    for (size_t i = 0; i < COUNT_OF(table->fronts); i++) {
        cfs_buffer_free(&table->fronts[i].start);
        table->fronts[i].watched_since = 0;
    }
    pthread_mutex_unlock(&store->lock);
}
