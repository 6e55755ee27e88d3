#include "store/lsm/frame.h"

#include <lz4.h>
#include <zstd.h>

#include "store/base/hash.h"

enum { ZSTD_LEVEL = 3, CODEC_AT = 4, CHECKSUM_AT = 5 };

/* Returns 0 unless the result fits in `room`. */
static size_t compress(cfs_bytes raw, cfs_compression codec, uint8_t *to, size_t room)
{
    if (codec == CFS_COMPRESS_LZ4)
        return (size_t)LZ4_compress_default((const char *)raw.ptr, (char *)to, (int)raw.len,
                                            (int)room);
    if (codec == CFS_COMPRESS_ZSTD) {
        size_t size = ZSTD_compress(to, room, raw.ptr, raw.len, ZSTD_LEVEL);
        return ZSTD_isError(size) ? 0 : size;
    }
    return 0;
}

void frame_encode(cfs_buffer *out, cfs_bytes raw, cfs_compression codec, uint64_t file,
                  uint64_t offset)
{
    size_t room = ZSTD_COMPRESSBOUND(raw.len); /* Above LZ4's bound too. */
    uint8_t *payload = buffer_room(out, room + FRAME_TRAILER_BYTES);
    if (!payload)
        return;
    size_t size = compress(raw, codec, payload, room);
    if (size == 0 || size > raw.len - raw.len / 8) { /* Not worth decompressing. */
        codec = CFS_COMPRESS_NONE;
        size = (size_t)(bytes_copy(payload, raw) - payload);
    }
    store_u32(payload + size, (uint32_t)raw.len);
    payload[size + CODEC_AT] = (uint8_t)codec;
    store_u64(
        payload + size + CHECKSUM_AT,
        hash_mix(hash_bytes(bytes_at(payload, size + CHECKSUM_AT), 0), hash_mix(file, offset)));
    out->len += size + FRAME_TRAILER_BYTES;
}

bool frame_check(cfs_bytes frame, uint64_t file, uint64_t offset, size_t *raw_size)
{
    if (frame.len < FRAME_TRAILER_BYTES)
        return false;
    size_t size = frame.len - FRAME_TRAILER_BYTES;
    *raw_size = load_u32(frame.ptr + size);
    uint64_t checksum =
        hash_mix(hash_bytes(bytes_first(frame, size + CHECKSUM_AT), 0), hash_mix(file, offset));
    return checksum == load_u64(frame.ptr + size + CHECKSUM_AT) && *raw_size <= FRAME_MAX_BYTES;
}

bool frame_decode(cfs_bytes frame, uint8_t *raw, size_t raw_size)
{
    size_t size = frame.len - FRAME_TRAILER_BYTES;
    switch (frame.ptr[size + CODEC_AT]) {
    case CFS_COMPRESS_NONE:
        memcpy(raw, frame.ptr, MIN(size, raw_size));
        return size == raw_size;
    case CFS_COMPRESS_LZ4:
        return LZ4_decompress_safe((const char *)frame.ptr, (char *)raw, (int)size,
                                   (int)raw_size) == (int)raw_size;
    case CFS_COMPRESS_ZSTD:
        return ZSTD_decompress(raw, raw_size, frame.ptr, size) == raw_size;
    default:
        return false;
    }
}
