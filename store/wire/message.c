#include "store/wire/message.h"

#include "store/model/names.h"

static void *allocate(void *memory, size_t size)
{
    return arena_alloc(memory, size);
}

static void keep(void *memory, void *allocated)
{
}

void *wire_unpack(const ProtobufCMessageDescriptor *type, cfs_bytes packed, arena *memory)
{
    return protobuf_c_message_unpack(type, &(ProtobufCAllocator){allocate, keep, memory},
                                     packed.len, packed.ptr);
}

void wire_pack(const void *message, cfs_buffer *out)
{
    uint8_t *room = buffer_room(out, protobuf_c_message_get_packed_size(message));
    if (room)
        out->len += protobuf_c_message_pack(message, room);
}

void wire_set_table_name(Wire__TableName *out, const char *table)
{
    table_name parts = names_split_table(table);
    wire__table_name__init(out);
    WIRE_SET_BYTES(out, space, parts.space);
    WIRE_SET_BYTES(out, name, parts.name);
}
