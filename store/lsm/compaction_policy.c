#include "store/lsm/compaction_policy.h"

enum {
    MIN_INPUTS = 4,
    MAX_HEIGHT = 10,
    SMALL_BYTES = 256 << 10, /* Anything smaller is always worth taking along. */
};

stack compaction_pick(stack files)
{
    size_t taken = 0;
    uint64_t newer_bytes = 0;
    for (size_t count = 1; count <= files.count; count++) {
        uint64_t bytes = files.slices[files.count - count]->bytes;
        if (count >= MIN_INPUTS && (bytes <= SMALL_BYTES || bytes <= newer_bytes + newer_bytes / 5))
            taken = count;
        newer_bytes += bytes;
    }
    if (taken == 0 && files.count > MAX_HEIGHT)
        taken = MIN_INPUTS;
    return (stack){taken ? files.slices + files.count - taken : NULL, taken};
}

bool compaction_plan_table(const view *table, compaction_plan *out)
{
    *out = (compaction_plan){0};
    for (size_t i = 0; i < view_family_count(table); i++) {
        for (size_t j = 0; j < view_region_count(table); j++) {
            stack files = view_stack(view_family_at(table, i), j), inputs = compaction_pick(files);
            if (inputs.count && files.count > out->height)
                *out = (compaction_plan){i, j, inputs, files.count};
        }
    }
    return out->height > 0;
}

uint64_t compaction_backlog_bytes(const view *table)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < view_family_count(table); i++)
        for (size_t j = 0; j < view_region_count(table); j++)
            bytes += stack_bytes(compaction_pick(view_stack(view_family_at(table, i), j)));
    return bytes;
}
