/* The messages of remote.h. Each is a u32 length and a body:
 *
 *     call    a remote_call, and its arguments
 *     reply   a cfs_error, and on success the results
 *
 * One function describes each type for both directions, so the two cannot differ.
 * Threads: one at a time per codec. */
#ifndef CFS_REMOTE_CODEC_H
#define CFS_REMOTE_CODEC_H

#include "store/base/arena.h"
#include "store/base/coding.h"
#include "store/base/stream.h"

typedef enum {
    REMOTE_SYNC,
    REMOTE_CHECK_ROOM,
    REMOTE_LIST, /* These three take a name, and give bytes. */
    REMOTE_STATS,
    REMOTE_DESCRIBE_NAMESPACE,
    REMOTE_DESCRIBE,
    REMOTE_REGIONS,
    REMOTE_ADMIN,
    REMOTE_MUTATE,
    REMOTE_SCAN, /* These two give a scan_batch. */
    REMOTE_SCAN_MORE,
    REMOTE_SCAN_CLOSE,
} remote_call;

/* With `out` it writes, and changes nothing that it is given. Without, it reads into
 * zeroed values, which then borrow from `in` and `memory`. */
typedef struct {
    cfs_buffer *out;
    decoder in;
    arena *memory;
} codec;

#define CODEC_AT_MOST(self, field, limit)                        \
    ((self)->out ? encode_varint((self)->out, (uint64_t)(field)) \
                 : (void)((field) = (__typeof__(field))decode_at_most(&(self)->in, limit)))
#define CODEC_NUMBER(self, field) CODEC_AT_MOST(self, field, UINT64_MAX)

void codec_name(codec *self, const char **name); /* It may be NULL. */
void codec_error(codec *self, cfs_error *err);
/* Read, *out is the caller's to free, or NULL. */
void codec_schema(codec *self, cfs_schema **out);
void codec_region(codec *self, cfs_region *region);
void codec_command(codec *self, cfs_command *command);
void codec_mutations(codec *self, const cfs_mutation **mutations, size_t *count);
/* The ops' results. */
void codec_outcomes(codec *self, const cfs_mutation *mutations, size_t count);
/* Read, the query's filter is the caller's to free, also after a failure. */
void codec_query(codec *self, cfs_query *query);
/* Read, the row stays as it was unless it is sent. */
void codec_cell(codec *self, cfs_cell *cell, bool sends_row, const cfs_query *query);

typedef struct {
    uint64_t id, ticket;
    cfs_error end; /* What follows the cells. */
    cfs_bytes cells;
} scan_batch;

static inline bool batch_closes_scan(const scan_batch *batch, const cfs_query *query)
{
    return batch->end.status > (query->is_feed ? CFS_END : CFS_OK);
}

void codec_batch(codec *self, scan_batch *batch);

/* Makes `message` an empty one. */
codec codec_begin(cfs_buffer *message);
bool codec_send(int socket, cfs_buffer *message);
/* Sets self->in, until the next use of the stream. */
bool codec_receive(codec *self, stream *from);

#endif
