#include "store/lsm/sst_writer.h"

#include <stdlib.h>

#include "store/lsm/bloom.h"

enum {
    PAGE_BYTES = 2048,
    MIN_PAGES_PER_BLOCK = 4,
    WRITE_BYTES = 512 << 10,
    MIN_SHARED_BYTES = 16,      /* A shorter prefix is not worth looking for. */
    VALUE_BYTES_PER_SHARER = 16 /* Bounds a block's keys by the value that they share. */
};

typedef struct {
    uint64_t age, extra, ttl, length;
} record_fields;

typedef struct {
    uint64_t offset, size;
} child_fields;

/* Where a record's value is staged, and the next one of its column. */
typedef struct {
    uint32_t start, next, column;
} staged_value;

typedef struct {
    uint32_t first, last;
    uint64_t least_length;
} staged_column;

typedef struct {
    keys_builder keys;
    cfs_buffer children;
} index_builder;

struct sst_writer {
    sst_pool *pool;
    cfs_family family;
    sst_facts facts;
    uint32_t page_shift;
    cfs_buffer first_row, label;
    uint64_t row_hash;
    __int128 expiry_sum;

    keys_builder keys; /* The block being filled. */
    cfs_buffer fields, staged, columns, values;
    size_t last_value_start;
    bool is_irregular; /* Not plain. */

    index_builder section, root;
    cfs_buffer hashes; /* Of the section. */

    cfs_buffer raw, column_addresses, page_offsets;
    cfs_buffer unwritten;
    file out;
    bool finished;
};

enum { NO_VALUE = INT32_MAX };

cfs_status sst_writer_open(sst_pool *pool, const cfs_family *family, sst_label label,
                           sst_writer **out, cfs_error *err)
{
    sst_writer *writer = *out = calloc(1, sizeof *writer);
    if (!writer)
        return fail_no_memory(err);
    writer->pool = pool;
    writer->family = *family;
    writer->facts = (sst_facts){.number = pool->next_number++,
                                .min_timestamp = INT64_MAX,
                                .sealed_at = label.sealed_at,
                                .written_at = pool->dir->env->now_ms()};
    cfs_format_family(family, &writer->raw);
    encode_varint(&writer->label, label.table_id);
    encode_varint(&writer->label, label.family_id);
    encode_counted(&writer->label, label.table);
    encode_counted(&writer->label, bytes_of(family->name));
    encode_counted(&writer->label, buffer_bytes(&writer->raw));
    encode_varint(&writer->label, (uint64_t)label.sealed_at);
    writer->raw.len = 0;

    /* A block's values are under BLOCKSIZE but for its last, so its pages are bounded. */
    int64_t page_bytes = MAX(MIN(PAGE_BYTES, family->block_bytes / MIN_PAGES_PER_BLOCK),
                             family->block_bytes / (BLOCK_MAX_PAGES - 2));
    while (1 << writer->page_shift < page_bytes)
        writer->page_shift++;
    return CFS_OK;
}

static void free_index(index_builder *index)
{
    keys_builder_free(&index->keys);
    cfs_buffer_free(&index->children);
}

void sst_writer_close(sst_writer *writer)
{
    if (!writer)
        return;
    if (writer->out.dir && !writer->finished)
        directory_remove(writer->pool->dir, writer->out.name);
    file_close(&writer->out);
    keys_builder_free(&writer->keys);
    free_index(&writer->section);
    free_index(&writer->root);
    cfs_buffer *buffers[] = {&writer->first_row,    &writer->label,    &writer->fields,
                             &writer->staged,       &writer->columns,  &writer->values,
                             &writer->hashes,       &writer->raw,      &writer->column_addresses,
                             &writer->page_offsets, &writer->unwritten};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        cfs_buffer_free(buffers[i]);
    free(writer);
}

uint64_t sst_writer_bytes(const sst_writer *writer)
{
    return writer->facts.bytes + writer->unwritten.len;
}

static cfs_status write_out(sst_writer *writer, cfs_error *err)
{
    TRY(buffer_status(&writer->unwritten, err));
    if (!writer->out.dir)
        TRY(file_open(writer->pool->dir, file_numbered(writer->facts.number, SST_SUFFIX),
                      FILE_CREATE, &writer->out, err));
    TRY(file_write(&writer->out, writer->facts.bytes, buffer_bytes(&writer->unwritten), err));
    file_start_sync(&writer->out, writer->facts.bytes, writer->unwritten.len);
    writer->facts.bytes += writer->unwritten.len;
    writer->unwritten.len = 0;
    return CFS_OK;
}

/* Turns `raw` into the next frame. */
static frame_place add_frame(sst_writer *writer, frame_kind kind)
{
    uint64_t offset = sst_writer_bytes(writer);
    writer->unwritten.failed |= writer->raw.failed;
    frame_encode(&writer->unwritten, buffer_bytes(&writer->raw),
                 (cfs_compression)writer->family.compression,
                 (frame_identity){kind, writer->facts.number, offset});
    writer->raw.len = 0;
    return (frame_place){offset, sst_writer_bytes(writer) - offset};
}

/* Lists the frame that holds `keys` in an index, under the last of them. */
static cfs_status add_child(index_builder *index, const keys_builder *keys, frame_place place,
                            cfs_error *err)
{
    unsigned flags, earlier_flags;
    record_key last = keys_builder_last(keys, &flags);
    key_gap gap = OTHER_ROW;
    if (index->keys.count) {
        record_key earlier = keys_builder_last(&index->keys, &earlier_flags);
        gap = gap_of(key_compare(&earlier, &last));
    }
    keys_builder_add(&index->keys, &last, flags, gap);
    BUFFER_PUSH(&index->children, child_fields, {place.offset, place.size});
    return keys_builder_failed(&index->keys) ? fail_no_memory(err)
                                             : buffer_status(&index->children, err);
}

static void add_filter(sst_writer *writer)
{
    cfs_buffer *raw = &writer->raw;
    size_t hash_count = BUFFER_COUNT(&writer->hashes, uint64_t),
           filter_bytes = bloom_bytes(hash_count);
    encode_varint(raw, filter_bytes);
    buffer_resize(raw, raw->len + filter_bytes);
    raw->failed |= writer->hashes.failed;
    for (size_t i = 0; i < hash_count && !raw->failed; i++)
        bloom_add(raw->ptr + raw->len - filter_bytes, filter_bytes,
                  BUFFER_ITEMS(&writer->hashes, uint64_t)[i]);
    writer->hashes.len = 0;
}

static frame_place add_index_frame(sst_writer *writer, index_builder *index)
{
    cfs_buffer *raw = &writer->raw;
    keys_builder_encode(&index->keys, raw);
    packed_encode_rising(raw, NUMBERS_IN(&index->children, child_fields, offset));
    packed_encode(raw, NUMBERS_IN(&index->children, child_fields, size));

    encode_varint(raw, writer->family.bloom == CFS_BLOOM_ROWCOL);
    if (index == &writer->root)
        encode_counted(raw, buffer_bytes(&writer->label));
    else
        add_filter(writer);
    raw->failed |= writer->label.failed;
    return add_frame(writer, FRAME_INDEX);
}

static cfs_status end_section(sst_writer *writer, cfs_error *err)
{
    TRY(add_child(&writer->root, &writer->section.keys, add_index_frame(writer, &writer->section),
                  err));
    keys_builder_reset(&writer->section.keys);
    writer->section.children.len = 0;
    return CFS_OK;
}

static void end_page(sst_writer *writer)
{
    add_frame(writer, FRAME_VALUES);
    BUFFER_PUSH(&writer->page_offsets, uint64_t, sst_writer_bytes(writer));
}

static void add_pages(sst_writer *writer)
{
    const staged_value *staged = BUFFER_ITEMS(&writer->staged, staged_value);
    const record_fields *fields = BUFFER_ITEMS(&writer->fields, record_fields);
    uint32_t address = 0, page_mask = (1U << writer->page_shift) - 1;
    writer->column_addresses.len = writer->page_offsets.len = 0;
    BUFFER_PUSH(&writer->page_offsets, uint64_t, sst_writer_bytes(writer));
    for (size_t column = 0; column < BUFFER_COUNT(&writer->columns, staged_column); column++) {
        BUFFER_PUSH(&writer->column_addresses, uint64_t, address);
        for (uint32_t i = BUFFER_ITEMS(&writer->columns, staged_column)[column].first;
             i != NO_VALUE; i = staged[i].next) {
            buffer_add(&writer->raw,
                       bytes_at(writer->values.ptr + staged[i].start, fields[i].length));
            address = block_next_address(address, fields[i].length, writer->page_shift);
            if ((address & page_mask) == 0)
                end_page(writer);
        }
    }
    if (writer->raw.len)
        end_page(writer);
}

static void encode_lengths(sst_writer *writer)
{
    const staged_value *staged = BUFFER_ITEMS(&writer->staged, staged_value);
    const staged_column *columns = BUFFER_ITEMS(&writer->columns, staged_column);
    record_fields *fields = BUFFER_ITEMS(&writer->fields, record_fields);
    for (size_t i = 0; i < writer->keys.count; i++)
        fields[i].length -= columns[staged[i].column].least_length;
    packed_encode(&writer->raw, NUMBERS_IN(&writer->columns, staged_column, least_length));
    packed_encode_tight(&writer->raw, NUMBERS_IN(&writer->fields, record_fields, length));
}

static cfs_status end_block(sst_writer *writer, cfs_error *err)
{
    add_pages(writer);
    if (writer->column_addresses.failed || writer->page_offsets.failed)
        return fail_no_memory(err);

    cfs_buffer *raw = &writer->raw;
    keys_builder_encode(&writer->keys, raw);
    encode_varint(raw, !writer->is_irregular);
    packed_encode(raw, NUMBERS_IN(&writer->fields, record_fields, age));
    packed_encode(raw, NUMBERS_IN(&writer->fields, record_fields, extra));
    packed_encode(raw, NUMBERS_IN(&writer->fields, record_fields, ttl));
    encode_lengths(writer);
    encode_varint(raw, writer->page_shift);
    encode_varint(raw, BUFFER_COUNT(&writer->page_offsets, uint64_t) - 1);
    packed_encode(raw, NUMBERS(&writer->column_addresses));
    packed_encode_rising(raw, NUMBERS(&writer->page_offsets));
    TRY(add_child(&writer->section, &writer->keys, add_frame(writer, FRAME_KEYS), err));

    keys_builder_reset(&writer->keys);
    writer->is_irregular = false;
    writer->fields.len = writer->staged.len = writer->columns.len = writer->values.len = 0;

    size_t section_bytes = keys_builder_bytes(&writer->section.keys) +
                           writer->section.children.len +
                           bloom_bytes(BUFFER_COUNT(&writer->hashes, uint64_t));
    if (section_bytes >= (size_t)writer->family.block_bytes)
        TRY(end_section(writer, err));
    return writer->unwritten.len >= WRITE_BYTES ? write_out(writer, err)
                                                : buffer_status(&writer->unwritten, err);
}

/* Appends leave versions that are prefixes of the next newer one. */
static bool shares_value(const sst_writer *writer, const record *next, key_gap gap)
{
    if (gap >= OTHER_COLUMN || writer->keys.count == 0 || next->value.len < MIN_SHARED_BYTES)
        return false;
    const record_fields *last =
        &BUFFER_ITEMS(&writer->fields, record_fields)[writer->keys.count - 1];
    return next->value.len <= last->length &&
           ((next->flags & FLAG_SHARED) ||
            memcmp(next->value.ptr, writer->values.ptr + writer->last_value_start,
                   next->value.len) == 0);
}

static bool block_is_full(const sst_writer *writer, bool shared)
{
    size_t limit = (size_t)writer->family.block_bytes;
    if (shared) /* A new block would store the whole value again. */
        return writer->keys.count >= MAX(limit, writer->values.len / VALUE_BYTES_PER_SHARER);
    return keys_builder_bytes(&writer->keys) + writer->values.len >= limit;
}

/* A row or column that goes on in a new section goes into its filter too. */
static void note_hashes(sst_writer *writer, const record_key *key, key_gap gap)
{
    if (gap == OTHER_ROW || writer->hashes.len == 0) {
        gap = OTHER_ROW;
        writer->row_hash = bloom_hash_row(key->row);
        BUFFER_PUSH(&writer->hashes, uint64_t, writer->row_hash);
    }
    if (gap >= OTHER_COLUMN && writer->family.bloom == CFS_BLOOM_ROWCOL)
        BUFFER_PUSH(&writer->hashes, uint64_t, bloom_hash_column(writer->row_hash, key));
}

static void count_record(sst_writer *writer, const record *next, key_gap gap)
{
    sst_facts *facts = &writer->facts;
    if (next->ttl_ms) {
        writer->expiry_sum += expiry_of(next->key.timestamp, next->ttl_ms);
        facts->expiring++;
    }
    if (kind_of(next->flags) != KIND_PUT)
        facts->last_delete_at = MAX(facts->last_delete_at, next->extra);
    facts->rows += gap == OTHER_ROW || facts->records == 0;
    facts->records++;
    facts->row_markers += next->key.part == PART_FAMILY_MARKERS;
    facts->markers += kind_of(next->flags) != KIND_PUT;
    facts->age_span = MAX(facts->age_span, next->sequence + 1);
    if (next->key.part == PART_COLUMNS) {
        facts->min_timestamp = MIN(facts->min_timestamp, next->key.timestamp);
        facts->max_timestamp = MAX(facts->max_timestamp, next->key.timestamp);
    }
}

static void stage_value(sst_writer *writer, uint32_t column, cfs_bytes value)
{
    uint32_t index = writer->keys.count - 1;
    staged_column *chain = &BUFFER_ITEMS(&writer->columns, staged_column)[column];
    *(chain->first == NO_VALUE ? &chain->first
                               : &BUFFER_ITEMS(&writer->staged, staged_value)[chain->last].next) =
        index;
    chain->last = index;
    writer->last_value_start = writer->values.len;
    buffer_add(&writer->values, value);
}

cfs_status sst_writer_add(sst_writer *writer, const record *next, key_gap gap, cfs_error *err)
{
    bool shared = shares_value(writer, next, gap);
    if (block_is_full(writer, shared)) {
        TRY(end_block(writer, err));
        shared = false;
    }
    if (writer->facts.records == 0)
        buffer_set(&writer->first_row, next->key.row);
    if (writer->family.bloom != CFS_BLOOM_NONE)
        note_hashes(writer, &next->key, gap);
    count_record(writer, next, gap);

    unsigned flags = (next->flags & ~(unsigned)FLAG_SHARED) | (shared ? FLAG_SHARED : 0U);
    uint32_t column = keys_builder_add(&writer->keys, &next->key, flags, gap);
    BUFFER_PUSH(&writer->fields, record_fields,
                {next->sequence, (uint64_t)next->extra, (uint64_t)next->ttl_ms, next->value.len});
    BUFFER_PUSH(&writer->staged, staged_value, {(uint32_t)writer->values.len, NO_VALUE, column});
    if (column == BUFFER_COUNT(&writer->columns, staged_column))
        BUFFER_PUSH(&writer->columns, staged_column, {NO_VALUE, NO_VALUE, UINT64_MAX});
    if (writer->fields.failed || writer->staged.failed || writer->columns.failed ||
        keys_builder_failed(&writer->keys))
        return fail_no_memory(err);
    uint64_t *least_length = &BUFFER_ITEMS(&writer->columns, staged_column)[column].least_length;
    *least_length = MIN(*least_length, next->value.len);
    writer->is_irregular |= kind_of(flags) != KIND_PUT || next->ttl_ms || gap < OTHER_COLUMN;
    if (!shared && next->value.len)
        stage_value(writer, column, next->value);
    return buffer_status(&writer->values, err);
}

static cfs_status make_slice(sst_writer *writer, slice **out, cfs_error *err)
{
    unsigned flags;
    cfs_buffer *stop = &writer->raw;
    buffer_set(stop, keys_builder_last(&writer->root.keys, &flags).row);
    buffer_add_byte(stop, 0);
    sst *sorted =
        stop->failed || writer->first_row.failed ? NULL : sst_new(writer->pool, &writer->facts);
    if (!sorted)
        return fail_no_memory(err);
    writer->finished = true;
    *out = slice_new(sorted, (cfs_range){buffer_bytes(&writer->first_row), buffer_bytes(stop)},
                     writer->facts.bytes);
    sst_release(sorted);
    return *out ? CFS_OK : fail_no_memory(err);
}

cfs_status sst_writer_finish(sst_writer *writer, slice **out, cfs_error *err)
{
    *out = NULL;
    if (writer->facts.records == 0)
        return CFS_OK;
    if (writer->facts.expiring)
        writer->facts.mean_expiry = (int64_t)(writer->expiry_sum / writer->facts.expiring);
    TRY(end_block(writer, err));
    if (writer->section.keys.count)
        TRY(end_section(writer, err));

    uint8_t footer[SST_FOOTER_BYTES];
    sst_encode_footer(footer, writer->facts.number, add_index_frame(writer, &writer->root));
    buffer_add(&writer->unwritten, bytes_at(footer, sizeof footer));
    TRY(write_out(writer, err));
    TRY(file_sync(&writer->out, err));
    return make_slice(writer, out, err);
}
