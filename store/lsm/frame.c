#include "store/lsm/frame.h"

#include <lz4.h>
#include <zstd.h>

#include "store/base/hash.h"

enum { ZSTD_LEVEL = 3, RAW_SIZE_AT = 4, CODEC_AT = 8, KIND_AT = 9, CHECKSUM_AT = 10 };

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

static uint64_t checksum_of(const uint8_t *payload, size_t size, frame_identity identity)
{
    return hash_mix(hash_bytes(bytes_at(payload, size + CHECKSUM_AT), 0),
                    hash_mix(identity.file, identity.offset));
}

void frame_encode(cfs_buffer *out, cfs_bytes raw, cfs_compression compression,
                  frame_identity identity)
{
    cfs_compression codec = compression >= CFS_COMPRESS_GZ       ? CFS_COMPRESS_ZSTD
                            : compression >= CFS_COMPRESS_SNAPPY ? CFS_COMPRESS_LZ4
                                                                 : compression;
    size_t room = ZSTD_COMPRESSBOUND(raw.len); /* Above LZ4's bound too. */
    uint8_t *payload = buffer_room(out, room + FRAME_TRAILER_BYTES);
    if (!payload)
        return;
    size_t size = compress(raw, codec, payload, room);
    if (size == 0 || size > raw.len - raw.len / 8) { /* Not worth decompressing. */
        codec = CFS_COMPRESS_NONE;
        size = (size_t)(bytes_copy(payload, raw) - payload);
    }
    store_u32(payload + size, (uint32_t)size);
    store_u32(payload + size + RAW_SIZE_AT, (uint32_t)raw.len);
    payload[size + CODEC_AT] = (uint8_t)codec;
    payload[size + KIND_AT] = (uint8_t)identity.kind;
    store_u64(payload + size + CHECKSUM_AT, checksum_of(payload, size, identity));
    out->len += size + FRAME_TRAILER_BYTES;
}

bool frame_check(cfs_bytes frame, frame_identity identity, size_t *raw_size)
{
    if (frame.len < FRAME_TRAILER_BYTES)
        return false;
    size_t size = frame.len - FRAME_TRAILER_BYTES;
    const uint8_t *trailer = frame.ptr + size;
    *raw_size = load_u32(trailer + RAW_SIZE_AT);
    return trailer[KIND_AT] == identity.kind && trailer[CODEC_AT] <= CFS_COMPRESS_ZSTD &&
           size <= *raw_size && *raw_size <= FRAME_MAX_BYTES &&
           load_u64(trailer + CHECKSUM_AT) == checksum_of(frame.ptr, size, identity);
}

bool frame_ends(cfs_bytes start_of_file, frame_kind kind, uint64_t file, frame_place *place)
{
    size_t raw_size;
    if (start_of_file.len < FRAME_TRAILER_BYTES)
        return false;
    place->size = load_u32(start_of_file.ptr + start_of_file.len - FRAME_TRAILER_BYTES) +
                  (uint64_t)FRAME_TRAILER_BYTES;
    place->offset = start_of_file.len - place->size;
    return place->size <= start_of_file.len &&
           frame_check(bytes_from(start_of_file, place->offset),
                       (frame_identity){kind, file, place->offset}, &raw_size);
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
