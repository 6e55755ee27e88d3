#include "store/lsm/family_reader.h"

#include "store/base/delay.h"
#include "store/lsm/bloom.h"

/* Whether a file can neither show nor hide a version in the query's time range. */
static bool is_out_of_time(const family_reader *self, const read_context *context,
                           const sst_facts *facts)
{
    bool too_new =
        facts->min_timestamp > self->until && !visibility_counts_versions(&self->family->settings);
    return !context->query->no_shortcuts && facts->markers == 0 &&
           (facts->max_timestamp < self->since || too_new);
}

static bool gets_newest_cell(const family_reader *self, const read_context *context)
{
    const cfs_query *query = context->query;
    return context->wants_newest && query->row.len && self->wanted_count == 1 &&
           self->until == INT64_MAX && !query->no_shortcuts;
}

/* In a get of one cell: sets *timestamp to that of the source's newest version, if that is a plain
 * put, and else to -1. */
static cfs_status find_newest_put(const family_reader *self, const read_context *context,
                                  cursor *source, int64_t *timestamp, cfs_error *err)
{
    cfs_bytes row = context->query->row;
    record_key start = key_row_start(row), column = key_column_start(row, self->wanted[0]);
    const record *at = &source->at;
    *timestamp = -1;
    TRY(source->calls->seek(source, &start, err));
    if (!source->valid || !bytes_equal(at->key.row, row) || at->key.part != PART_COLUMNS)
        return CFS_OK;
    if (key_compare_in_row(&at->key, &column) < 0)
        TRY(source->calls->skip(source, &column, err));
    if (source->valid && bytes_equal(at->key.row, row) &&
        bytes_equal(at->key.qualifier, self->wanted[0]) && kind_of(at->flags) == KIND_PUT &&
        !at->ttl_ms && at->key.timestamp >= self->judge.expired_before)
        *timestamp = at->key.timestamp;
    return CFS_OK;
}

static void open_memtables(family_reader *self, const read_context *context, uint64_t row_hash)
{
    for (size_t i = 0; i < COUNT_OF(self->memtable_cursors); i++) {
        memtable *source = context->pinned->memtables[i];
        if (!source ||
            (context->query->row.len && !memtable_may_hold(source, self->family->id, row_hash)))
            continue;
        memtable_cursor_init(&self->memtable_cursors[i], source, self->family->id,
                             context->pinned->sequence);
        self->records.sources[self->records.count++] = &self->memtable_cursors[i].base;
    }
}

static cfs_status open_file(family_reader *self, const read_context *context, size_t index,
                            sst_cursor_options options, uint64_t row_hash, cfs_error *err)
{
    const slice *part = self->files.slices[index];
    const sst_facts *facts = &part->sorted->facts;
    cfs_bytes row = context->query->row;
    if ((row.len && !range_holds(part->rows, row)) || is_out_of_time(self, context, facts))
        return CFS_OK;
    self->files_are_current &=
        facts->min_timestamp >= MAX(self->since, self->judge.expired_before) &&
        facts->max_timestamp <= self->until;
    sst_cursor *source = &self->file_cursors[index];
    sst_cursor_init(source, part, options);
    bool may_hold = true;
    cfs_status status = row.len ? sst_cursor_may_hold(source, row, row_hash, self->wanted,
                                                      self->wanted_count, &may_hold, err)
                                : CFS_OK;
    if (status == CFS_OK && may_hold)
        self->records.sources[self->records.count++] = &source->base;
    else
        source->base.calls->close(&source->base);
    return status;
}

cfs_status reader_enter_region(family_reader *self, read_context *context, size_t region_index,
                               cfs_error *err)
{
    const cfs_query *query = context->query;
    merge *records = &self->records;
    merge_close(records);
    self->on_row = false;
    self->files = view_stack(self->family, region_index);
    uint64_t row_hash = query->row.len ? bloom_hash_row(query->row) : 0;
    open_memtables(self, context, row_hash);

    const cfs_family *settings = &self->family->settings;
    sst_cursor_options options = {.use = !settings->block_cache ? CACHE_PEEK
                                         : settings->in_memory  ? CACHE_FAVOUR
                                                                : CACHE_FILL,
                                  .reads_all_values = self->wanted_count == 0};
    self->files_are_current = !query->no_shortcuts;
    for (size_t i = 0; i < self->files.count; i++)
        options.top_sequence += self->files.slices[i]->sorted->facts.age_span;

    /* Only later writes delete, so a put in the latest source with the row outranks a file with
     * nothing newer. Its family markers may still hide what another file has. */
    bool may_outrank = gets_newest_cell(self, context);
    int64_t newest = -1;
    for (size_t i = self->files.count; i-- > 0;) {
        const sst_facts *facts = &self->files.slices[i]->sorted->facts;
        if (may_outrank && records->count == 1)
            TRY(find_newest_put(self, context, records->sources[0], &newest, err));
        may_outrank &= records->count == 0;
        if (newest < 0 || facts->max_timestamp >= newest || facts->row_markers)
            TRY(open_file(self, context, i, options, row_hash, err));
        options.top_sequence -= facts->age_span;
    }
    return CFS_OK;
}

void reader_enter_row(family_reader *self)
{
    cursor *top = merge_top(&self->records);
    bool is_plain = self->files_are_current && self->records.lead == OTHER_ROW &&
                    top->calls == &sst_cursor_calls &&
                    sst_cursor_is_in_plain_row((sst_cursor *)top);
    self->plain.source = is_plain ? (sst_cursor *)top : NULL;
    self->verdict = FATE_LIVE;
    reader_restart_row(self);
    if (is_plain)
        return;
    self->records.gap = OTHER_COLUMN;
    visibility_cross(&self->judge, OTHER_ROW);
}

cfs_status reader_leave_row(family_reader *self, read_context *context, cfs_error *err)
{
    record_key end = key_row_end(context->row);
    self->on_row = false;
    if (reader_steps_plain(self))
        return CFS_OK;
    if (self->plain.source) {
        sst_cursor_leave_plain_row(self->plain.source);
        merge_moved(&self->records);
        return CFS_OK;
    }
    return merge_skip(&self->records, &end, err);
}

/* Skips to `timestamp` in the current column. */
static cfs_status skip_versions(family_reader *self, read_context *context, int64_t timestamp,
                                cfs_error *err)
{
    buffer_set(&context->qualifier, merge_top(&self->records)->at.key.qualifier);
    TRY(buffer_status(&context->qualifier, err));
    record_key key = key_version(context->row, buffer_bytes(&context->qualifier), timestamp);
    return merge_skip(&self->records, &key, err);
}

static cfs_status skip_to_column(family_reader *self, read_context *context, cfs_bytes qualifier,
                                 cfs_error *err)
{
    record_key key = key_column_start(context->row, qualifier);
    return merge_skip(&self->records, &key, err);
}

/* CFS_END if no later column of the row is wanted. */
static cfs_status leave_column(family_reader *self, read_context *context, cfs_error *err)
{
    if (self->wanted_count)
        return ++self->wanted_at < self->wanted_count
                   ? skip_to_column(self, context, self->wanted[self->wanted_at], err)
                   : CFS_END;
    TRY(merge_next(&self->records, err));
    return self->records.gap < OTHER_COLUMN ? skip_versions(self, context, -1, err) : CFS_OK;
}

/* Skips from the start of a column to the start of one that is wanted. */
static cfs_status find_wanted_column(family_reader *self, read_context *context, cfs_error *err)
{
    while (self->records.gap != OTHER_ROW) {
        cfs_bytes qualifier = merge_top(&self->records)->at.key.qualifier, target = self->floor;
        if (bytes_compare(qualifier, target) >= 0) {
            if (self->wanted_count == 0)
                return CFS_OK;
            int order = -1;
            while (self->wanted_at < self->wanted_count &&
                   (order = bytes_compare(self->wanted[self->wanted_at], qualifier)) < 0)
                self->wanted_at++;
            if (order <= 0)
                return order == 0 ? CFS_OK : CFS_END;
            target = self->wanted[self->wanted_at];
        }
        TRY(skip_to_column(self, context, target, err));
    }
    return CFS_OK;
}

/* Whether versions above the time range can be passed over without judging them. */
static bool can_skip_newer(const family_reader *self, const read_context *context)
{
    if (visibility_counts_versions(&self->family->settings) || context->query->no_shortcuts)
        return false;
    for (size_t i = 0; i < self->files.count; i++)
        if (self->files.slices[i]->sorted->facts.markers)
            return false;
    uint64_t row_hash = bloom_hash_row(context->row);
    for (size_t i = 0; i < COUNT_OF(context->pinned->memtables); i++)
        if (context->pinned->memtables[i] &&
            memtable_may_hold_marker(context->pinned->memtables[i], self->family->id, row_hash))
            return false;
    return true;
}

static bool shows_deleted(const family_reader *self, const read_context *context)
{
    return self->family->settings.keep_deleted &&
           (context->query->with_deleted || self->until != INT64_MAX);
}

/* Whether the rest of the column can show nothing, given the record just judged. */
static bool ends_column(const family_reader *self, const read_context *context, const record *at)
{
    if (at->key.part != PART_COLUMNS)
        return false;
    if (at->key.timestamp < self->since)
        return true;
    if (shows_deleted(self, context) || context->query->raw)
        return false;
    if (self->verdict == FATE_SURPLUS)
        return !context->with_surplus;
    /* No put since this delete sorts behind it, so it hides all that does. */
    return kind_of(at->flags) == KIND_DELETE_COLUMN && at->sequence >= MEMTABLE_FIRST_SEQUENCE &&
           at->sequence > context->pinned->backdated_sequence;
}

/* What VERSIONS pushed out may show too, as in HBase; what was erased or replaced does not. */
static bool is_shown_raw(const family_reader *self, const read_context *context, const record *at)
{
    int64_t timestamp = record_shown_timestamp(at);
    if (timestamp > self->until || timestamp < self->since ||
        at->sequence < self->judge.erased_before)
        return false;
    if (kind_of(at->flags) != KIND_PUT)
        return kind_of(at->flags) < KIND_TRIM;
    return self->verdict != FATE_EXPIRED &&
           (self->verdict == FATE_LIVE || timestamp >= self->judge.expired_before) &&
           (self->column_is_fresh || timestamp != self->last_timestamp);
}

static inline bool is_shown(const family_reader *self, const read_context *context,
                            const record *at)
{
    const cfs_query *query = context->query;
    int64_t timestamp = at->key.timestamp;
    if (query->raw)
        return is_shown_raw(self, context, at);
    if (timestamp > self->until || timestamp < self->since)
        return false;
    if (self->verdict == FATE_LIVE)
        return true;
    if (self->verdict == FATE_DELETED) /* In the past, too, a timestamp names one version. */
        return query->with_deleted ||
               (self->judge.deleted_at > self->until && !self->judge.retracted &&
                (self->column_is_fresh || timestamp != self->last_timestamp));
    return (self->verdict == FATE_SURPLUS || self->verdict == FATE_EXPIRED) &&
           context->with_surplus;
}

cfs_status reader_next(family_reader *self, read_context *context, cfs_error *err)
{
    merge *records = &self->records;
    for (;;) {
        if (++context->steps % STEPS_PER_DELAY_CHECK == 0)
            delay_begins();
        if (self->move == MOVE_NEXT)
            TRY(merge_next(records, err));
        else if (self->move == MOVE_NEXT_COLUMN)
            TRY(leave_column(self, context, err));
        else if (self->move == MOVE_TO_FLOOR)
            TRY(skip_to_column(self, context, self->floor, err));

        bool entered_column = records->gap == OTHER_COLUMN;
        if (entered_column && (self->wanted_count || self->floor.len) &&
            merge_top(records)->at.key.part == PART_COLUMNS)
            TRY(find_wanted_column(self, context, err));
        if (records->gap == OTHER_ROW) {
            self->on_row = false;
            return CFS_END;
        }

        const record *at = &merge_top(records)->at;
        if (entered_column) {
            visibility_cross(&self->judge, OTHER_COLUMN);
            self->column_is_fresh = true;
            if (at->key.timestamp > self->until && at->key.part == PART_COLUMNS &&
                can_skip_newer(self, context)) {
                TRY(skip_versions(self, context, self->until, err));
                self->move = MOVE_NONE;
                continue;
            }
        }
        self->verdict = visibility_judge(&self->judge, at);
        if (self->judge.failed)
            return fail_no_memory(err);
        self->move = MOVE_NEXT;
        if (is_shown(self, context, at)) {
            self->last_timestamp = kind_of(at->flags) == KIND_PUT ? at->key.timestamp : -1;
            return CFS_OK;
        }
        if (ends_column(self, context, at))
            self->move = MOVE_NEXT_COLUMN;
    }
}
