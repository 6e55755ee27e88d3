/* The unit in which sorted files are read, compressed and checked:
 *
 *     payload | u32 size before compression | u8 codec | u64 checksum
 *
 * The checksum covers all that precedes it, and is seeded with the file's
 * number and the frame's offset, so a frame in the wrong place fails too.
 * Threads: no shared state. */
#ifndef CFS_LSM_FRAME_H
#define CFS_LSM_FRAME_H

#include "store/base/buffer.h"

enum { FRAME_TRAILER_BYTES = 13, FRAME_MAX_BYTES = 128 << 20 };

typedef struct {
    uint64_t offset, size;
} frame_place;

void frame_encode(cfs_buffer *out, cfs_bytes raw, cfs_compression codec, uint64_t file,
                  uint64_t offset);
/* Whether the frame is sound. If so, sets its size before compression. */
bool frame_check(cfs_bytes frame, uint64_t file, uint64_t offset, size_t *raw_size);
/* Takes a frame that passed frame_check. */
bool frame_decode(cfs_bytes frame, uint8_t *raw, size_t raw_size);

#endif
