#include "store/lsm/packed.h"

static void encode(cfs_buffer *out, number_run numbers, uint64_t step)
{
    int64_t least = INT64_MAX, most = INT64_MIN;
    for (size_t i = 0; i < numbers.count; i++) {
        int64_t rest = (int64_t)(numbers.first[i * numbers.stride] - i * step);
        least = MIN(least, rest);
        most = MAX(most, rest);
    }
    uint64_t base = (uint64_t)least, spread = (uint64_t)most - base;
    size_t width = spread ? (size_t)(71 - __builtin_clzll(spread)) / 8 : 0;
    encode_varint(out, base);
    encode_varint(out, step);
    encode_varint(out, width);

    uint8_t *at = width ? buffer_room(out, numbers.count * width + 8) : NULL;
    if (!at)
        return;
    for (size_t i = 0; i < numbers.count; i++)
        store_u64(at + i * width, numbers.first[i * numbers.stride] - i * step - base);
    out->len += numbers.count * width;
}

void packed_encode(cfs_buffer *out, number_run numbers)
{
    encode(out, numbers, 0);
}

void packed_encode_rising(cfs_buffer *out, number_run numbers)
{
    size_t last = numbers.count - 1;
    uint64_t step = last ? (numbers.first[last * numbers.stride] - numbers.first[0]) / last : 0;
    encode(out, numbers, step <= UINT32_MAX ? step : 0);
}

packed packed_decode(decoder *in, size_t count)
{
    packed array;
    array.base = decode_varint(in);
    array.step = (uint32_t)decode_at_most(in, UINT32_MAX);
    array.width = (uint32_t)decode_at_most(in, 8);
    array.mask = array.width ? UINT64_MAX >> (64 - 8 * array.width) : 0;
    array.items = decode_bytes(in, count * array.width).ptr;
    return array;
}

bool packed_spans(const packed *array, size_t last, uint64_t least_step, uint64_t end)
{
    bool rising = packed_rising_at(array, 0) == 0 && packed_rising_at(array, last) == end;
    if (array->width == 0)
        return rising && array->step >= least_step;
    for (size_t i = 0; i < last; i++) {
        uint64_t item = packed_rising_at(array, i);
        rising &= item <= end && packed_rising_at(array, i + 1) >= item + least_step;
    }
    return rising;
}
