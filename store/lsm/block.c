#include "store/lsm/block.h"

#include <stdlib.h>

static bool decode_page(cache_item *item, cfs_bytes raw)
{
    ((value_page *)item)->bytes = raw;
    return true;
}

static bool decode_data(cache_item *item, cfs_bytes raw)
{
    data_block *block = (data_block *)item;
    decoder in = {.rest = raw};
    keys_decode(&in, &block->keys);
    block->ages = packed_decode(&in, block->keys.count);
    block->extras = packed_decode(&in, block->keys.count);
    block->ttls = packed_decode(&in, block->keys.count);
    block->lengths = packed_decode(&in, block->keys.count);
    block->page_shift = (uint32_t)decode_at_most(&in, BLOCK_MAX_PAGE_SHIFT);
    block->page_count = (uint32_t)decode_at_most(&in, BLOCK_MAX_PAGES);
    block->column_addresses = packed_decode(&in, block->keys.qualifier_count);
    block->page_offsets = packed_decode(&in, block->page_count + 1);
    item->charge_bytes +=
        (block->keys.count + (size_t)block->keys.qualifier_count) * sizeof(uint32_t);
    return !in.failed;
}

static bool decode_index(cache_item *item, cfs_bytes raw)
{
    index_block *index = (index_block *)item;
    decoder in = {.rest = raw};
    keys_decode(&in, &index->keys);
    index->child_offsets = packed_decode(&in, index->keys.count);
    index->child_sizes = packed_decode(&in, index->keys.count);
    index->filters_columns = decode_at_most(&in, 1);
    index->appendix = decode_counted(&in);
    return !in.failed;
}

/* The more reads pass through a kind of block, the longer a hit keeps it. */
const block_type value_page_type = {sizeof(value_page), FRAME_VALUES, 1, decode_page};
const block_type data_block_type = {sizeof(data_block), FRAME_KEYS, 3, decode_data};
const block_type index_block_type = {sizeof(index_block), FRAME_INDEX, 8, decode_index};

static uint32_t *compute_addresses(const data_block *block)
{
    const key_list keys = block->keys;
    const packed lengths = block->lengths;
    const uint32_t page_shift = block->page_shift;
    uint32_t *addresses = malloc((keys.count + (size_t)keys.qualifier_count) * sizeof *addresses);
    if (!addresses)
        return NULL;
    uint32_t *next = addresses + keys.count, address = 0;
    for (uint32_t column = 0; column < keys.qualifier_count; column++)
        next[column] = (uint32_t)packed_at(&block->column_addresses, column);
    for (uint32_t i = 0; i < keys.count; i++) {
        if (!(packed_at(&keys.flags, i) & FLAG_SHARED)) {
            uint32_t column = keys_qualifier_id(&keys, i);
            address = next[column];
            next[column] = block_next_address(address, packed_at(&lengths, i), page_shift);
        }
        addresses[i] = address;
    }
    return addresses;
}

const uint32_t *block_addresses(data_block *block)
{
    void *known = atomic_load_explicit(&block->item.attachment, memory_order_acquire);
    if (known)
        return known;
    void *computed = compute_addresses(block);
    if (!computed || atomic_compare_exchange_strong(&block->item.attachment, &known, computed))
        return computed;
    free(computed);
    return known;
}
