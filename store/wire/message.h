/* Making and reading the messages of hbase.proto, in an arena. Threads: no shared state. */
#ifndef CFS_WIRE_MESSAGE_H
#define CFS_WIRE_MESSAGE_H

#include "store/base/arena.h"
#include "store/base/buffer.h"
#include "store/wire/hbase.pb-c.h"

/* protobuf-c leaves out a number or bytes unless its flag is set. */
#define WIRE_SET(message, field, value) ((message)->has_##field = true, (message)->field = (value))
#define WIRE_SET_BYTES(message, field, bytes) WIRE_SET(message, field, wire_data(bytes))

static inline ProtobufCBinaryData wire_data(cfs_bytes bytes)
{
    return (ProtobufCBinaryData){bytes.len, (uint8_t *)bytes.ptr};
}

static inline cfs_bytes wire_bytes(ProtobufCBinaryData data)
{
    return data.data ? bytes_at(data.data, data.len) : BYTES("");
}

/* NULL if the bytes are no such message, or memory has run out. */
void *wire_unpack(const ProtobufCMessageDescriptor *type, cfs_bytes packed, arena *memory);
void wire_pack(const void *message, cfs_buffer *out);

/* Borrows from `table`. */
void wire_set_table_name(Wire__TableName *out, const char *table);

#endif
