#include "store/lsm/format.h"
#include "store/lsm/wal.h"

enum { READ_BYTES = 1 << 20 };

typedef struct {
    const directory *dir;
    wal_visitor *visit;
    void *context;
    uint64_t *gaps;

    uint64_t intact_end; /* Everything before this position has been replayed. */
    file_name broken_file;
    uint64_t broken_offset;

    file segment;
    uint64_t start, size;
    cfs_buffer window;
    uint64_t window_offset;
} replay;

/* Sets *out to `len` bytes of the segment, which must hold them. */
static cfs_status peek(replay *self, uint64_t offset, size_t len, cfs_bytes *out, cfs_error *err)
{
    if (offset < self->window_offset || offset + len > self->window_offset + self->window.len) {
        size_t wanted = MIN(MAX(len, READ_BYTES), self->size - offset);
        self->window.len = 0;
        uint8_t *room = buffer_room(&self->window, wanted);
        if (!room)
            return fail_no_memory(err);
        TRY(file_read(&self->segment, offset, room, wanted, err));
        self->window.len = wanted;
        self->window_offset = offset;
    }
    *out = bytes_at(self->window.ptr + (offset - self->window_offset), len);
    return CFS_OK;
}

static cfs_status read_segment_header(replay *self, cfs_error *err)
{
    cfs_bytes header;
    if (self->size < WAL_SEGMENT_HEADER_BYTES)
        return CFS_OK;
    TRY(peek(self, 0, WAL_SEGMENT_HEADER_BYTES, &header, err));
    bool sound = bytes_start_with(header, BYTES(WAL_MAGIC)) &&
                 load_u64(header.ptr + sizeof WAL_MAGIC - 1) == FORMAT_VERSION;
    if (sound && self->intact_end == self->start)
        self->intact_end += WAL_SEGMENT_HEADER_BYTES;
    return CFS_OK;
}

/* Looks for a record at `offset`, and sets *step to how far to go on from there. */
static cfs_status read_record(replay *self, uint64_t offset, uint64_t *step, cfs_error *err)
{
    uint64_t position = self->start + offset;
    cfs_bytes header, payload;
    *step = 1;
    TRY(peek(self, offset, WAL_RECORD_HEADER_BYTES, &header, err));
    uint32_t len = load_u32(header.ptr + WAL_LENGTH_AT),
             unsynced = load_u32(header.ptr + WAL_UNSYNCED_AT);
    uint32_t checksum = load_u32(header.ptr + WAL_CHECKSUM_AT);
    if (load_u32(header.ptr) != wal_checksum(bytes_from(header, WAL_LENGTH_AT), position) ||
        len > self->size - offset - header.len)
        return CFS_OK;
    TRY(peek(self, offset + header.len, len, &payload, err));
    if (checksum != wal_checksum(payload, position))
        return CFS_OK;

    *step = header.len + len;
    if (self->gaps && position != self->intact_end) {
        ++*self->gaps;
        self->intact_end = position;
    }
    if (position == self->intact_end) {
        self->intact_end += *step;
        cfs_status status = self->visit(self->context, payload, err);
        return status == CFS_CORRUPT ? file_damaged(self->dir, self->segment.name, offset,
                                                    "a record cannot be decoded", err)
                                     : status;
    }
    if (unsynced != UINT32_MAX && position - unsynced > self->intact_end)
        return file_damaged(self->dir, self->broken_file, self->broken_offset,
                            "a record that was on disk is broken or missing", err);
    return CFS_OK;
}

static cfs_status read_segment(replay *self, uint64_t start, cfs_error *err)
{
    file_close(&self->segment);
    TRY(file_open(self->dir, file_numbered(start, WAL_SUFFIX), FILE_READ, &self->segment, err));
    TRY(file_size(&self->segment, &self->size, err));
    self->start = start;
    self->window.len = 0;
    TRY(read_segment_header(self, err));
    for (uint64_t offset = WAL_SEGMENT_HEADER_BYTES, step;; offset += step) {
        if (self->intact_end >= start) {
            self->broken_file = self->segment.name;
            self->broken_offset = self->intact_end - start;
        }
        if (offset + WAL_RECORD_HEADER_BYTES > self->size)
            return CFS_OK;
        TRY(read_record(self, offset, &step, err));
    }
}

cfs_status wal_replay(const directory *dir, uint64_t start, wal_visitor *visit, void *context,
                      uint64_t *gaps, uint64_t *next, cfs_error *err)
{
    replay self = {.dir = dir, .visit = visit, .context = context, .intact_end = start};
    self.gaps = gaps;
    cfs_buffer numbers = {0};
    cfs_status status = directory_numbers(dir, WAL_SUFFIX, &numbers, err);
    /* The catalog names a segment only once it exists, so its absence is an error. */
    if (status == CFS_OK)
        status = read_segment(&self, start, err);
    for (size_t i = 0; status == CFS_OK && i < BUFFER_COUNT(&numbers, uint64_t); i++)
        if (BUFFER_ITEMS(&numbers, uint64_t)[i] > start)
            status = read_segment(&self, BUFFER_ITEMS(&numbers, uint64_t)[i], err);

    /* Leaving a gap keeps the new segment from ever continuing a torn one. */
    uint64_t end = self.start + self.size;
    bool is_empty =
        end == start + WAL_SEGMENT_HEADER_BYTES && end == self.intact_end && self.start == start;
    *next = is_empty ? start : MAX(end, self.intact_end) + 1;
    file_close(&self.segment);
    cfs_buffer_free(&self.window);
    cfs_buffer_free(&numbers);
    return status;
}
