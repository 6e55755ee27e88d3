#include "store/lsm/wal_segment.h"

#include <inttypes.h>

#include "store/lsm/format.h"

enum { READ_BYTES = 256 << 10 };

cfs_status segment_open(wal_segment *self, const directory *dir, uint64_t start, const char *suffix,
                        cfs_error *err)
{
    file_close(&self->source);
    self->start = start;
    self->size = self->window.len = 0;
    TRY(file_open(dir, file_numbered(start, suffix), FILE_READ, &self->source, err));
    return file_size(&self->source, &self->size, err);
}

void segment_close(wal_segment *self)
{
    file_close(&self->source);
    cfs_buffer_free(&self->window);
}

/* Sets *out to `len` bytes of the segment, which must hold them. */
static cfs_status peek(wal_segment *self, uint64_t offset, size_t len, cfs_bytes *out,
                       cfs_error *err)
{
    if (offset < self->window_offset || offset + len > self->window_offset + self->window.len) {
        size_t wanted = MIN(MAX(len, READ_BYTES), self->size - offset);
        self->window.len = 0;
        uint8_t *room = buffer_room(&self->window, wanted);
        if (!room)
            return fail_no_memory(err);
        TRY(file_read(&self->source, offset, room, wanted, err));
        self->window.len = wanted;
        self->window_offset = offset;
    }
    *out = bytes_at(self->window.ptr + (offset - self->window_offset), len);
    return CFS_OK;
}

cfs_status segment_has_header(wal_segment *self, bool *has_header, cfs_error *err)
{
    cfs_bytes header;
    *has_header = false;
    if (self->size < WAL_SEGMENT_HEADER_BYTES)
        return CFS_OK;
    TRY(peek(self, 0, WAL_SEGMENT_HEADER_BYTES, &header, err));
    *has_header = bytes_start_with(header, BYTES(WAL_MAGIC)) &&
                  load_u64(header.ptr + sizeof WAL_MAGIC - 1) == FORMAT_VERSION;
    return CFS_OK;
}

cfs_status segment_read(wal_segment *self, uint64_t offset, wal_record *out, cfs_error *err)
{
    uint64_t position = self->start + offset;
    cfs_bytes header;
    *out = (wal_record){0};
    if (offset + WAL_RECORD_HEADER_BYTES > self->size)
        return CFS_OK;
    TRY(peek(self, offset, WAL_RECORD_HEADER_BYTES, &header, err));
    uint32_t len = load_u32(header.ptr + WAL_LENGTH_AT),
             checksum = load_u32(header.ptr + WAL_CHECKSUM_AT);
    out->unsynced = load_u32(header.ptr + WAL_UNSYNCED_AT);
    if (load_u32(header.ptr) != wal_checksum(bytes_from(header, WAL_LENGTH_AT), position) ||
        len > self->size - offset - header.len)
        return CFS_OK;
    TRY(peek(self, offset + header.len, len, &out->payload, err));
    out->is_intact = checksum == wal_checksum(out->payload, position);
    return CFS_OK;
}

/* A segment may be retired meanwhile, so that name is tried second. */
static cfs_status open_around(wal_segment *self, const directory *dir, uint64_t position,
                              cfs_error *err)
{
    cfs_buffer starts = {0};
    uint64_t start = 0;
    cfs_status status = directory_numbers(dir, WAL_SUFFIX, &starts, err);
    if (status == CFS_OK)
        status = directory_numbers(dir, WAL_RETIRED_SUFFIX, &starts, err);
    for (size_t i = 0;
         i < BUFFER_COUNT(&starts, uint64_t) && BUFFER_ITEMS(&starts, uint64_t)[i] <= position; i++)
        start = BUFFER_ITEMS(&starts, uint64_t)[i];
    cfs_buffer_free(&starts);
    TRY(status);
    if (start && segment_open(self, dir, start, WAL_SUFFIX, err) != CFS_OK)
        TRY(segment_open(self, dir, start, WAL_RETIRED_SUFFIX, err));
    return start && position < start + self->size
               ? CFS_OK
               : fail(err, CFS_CORRUPT, "%s lacks the log at position %" PRIu64, dir->path,
                      position);
}

static bool holds(const wal_segment *self, uint64_t position)
{
    return self->source.dir && self->start <= position && position < self->start + self->size;
}

cfs_status segment_follow(wal_segment *self, const directory *dir, uint64_t *position, uint64_t end,
                          cfs_bytes *payload, cfs_error *err)
{
    if (!holds(self, *position) && self->source.dir)
        TRY(file_size(&self->source, &self->size, err));
    if (!holds(self, *position))
        TRY(open_around(self, dir, *position, err));
    self->size = MIN(self->size, end - self->start);

    uint64_t offset = *position - self->start;
    wal_record found = {0};
    TRY(offset ? segment_read(self, offset, &found, err)
               : segment_has_header(self, &found.is_intact, err));
    if (!found.is_intact)
        return fail(err, CFS_CORRUPT,
                    "%s/%s is damaged at byte %" PRIu64
                    "; only change feeds need it, and `purge` drops it",
                    dir->path, self->source.name.text, offset);
    *payload = found.payload;
    *position += offset ? WAL_RECORD_HEADER_BYTES + found.payload.len : WAL_SEGMENT_HEADER_BYTES;
    return CFS_OK;
}
