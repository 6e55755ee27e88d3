#include "store/lsm/compaction_policy.h"

#include "store/model/visibility.h"

enum {
    MAX_HEIGHT = 10,
    SMALL_BYTES = 256 << 10, /* Anything smaller is always worth taking along. */
    DEAD_SHARE = 3,
};

static size_t count_alike(stack files, size_t fewest)
{
    size_t taken = 0;
    uint64_t newer_bytes = 0;
    for (size_t count = 1; count <= files.count; count++) {
        uint64_t bytes = files.slices[files.count - count]->bytes;
        if (count >= fewest && (bytes <= SMALL_BYTES || bytes <= newer_bytes + newer_bytes / 5))
            taken = count;
        newer_bytes += bytes;
    }
    return taken == 0 && files.count > MAX_HEIGHT ? fewest : taken;
}

/* The share of a file that a family's TTL has taken by `time`, were its timestamps even. */
static double expired_share(const sst_facts *facts, int64_t ttl_ms, int64_t time)
{
    double first = (double)expiry_of(facts->min_timestamp, ttl_ms),
           last = (double)expiry_of(facts->max_timestamp, ttl_ms);
    return (double)time < first   ? 0
           : (double)time >= last ? 1
                                  : ((double)time - first) / (last - first);
}

/* Guesses how many records a merge of the whole stack would drop on account of
 * one file. The oldest has lost already what was due when it was written. */
static double dead_records(const cfs_family *family, const sst_facts *facts,
                           const sst_facts *oldest, int64_t now)
{
    int64_t cleaned_at = facts == oldest ? facts->written_at : -1,
            ttl_ms = seconds_as_ms(family->ttl_seconds);
    int64_t deletes_end =
        family->keep_deleted
            ? expiry_of(facts->last_delete_at, seconds_as_ms(family->keep_deleted_seconds))
            : facts->last_delete_at;
    double dead = (double)facts->records *
                  (expired_share(facts, ttl_ms, now) - expired_share(facts, ttl_ms, cleaned_at));
    if (cleaned_at < deletes_end && deletes_end <= now)
        dead += 2 * (double)facts->markers +
                (double)facts->row_markers * (double)oldest->records / (double)oldest->rows;
    if (cleaned_at < facts->mean_expiry && facts->mean_expiry <= now)
        dead += (double)facts->expiring;
    return dead;
}

/* After a split, the last slice of a file keeps all of it on the disk. */
static bool wastes_its_file(const slice *part)
{
    return part->partial && part->bytes * part->sorted->refs * 3 <= part->sorted->facts.bytes * 2;
}

static bool is_due_whole(const view *table, const cfs_family *family, stack files, int64_t now)
{
    const sst_facts *oldest = &files.slices[0]->sorted->facts;
    double records = 0, dead = 0;
    for (size_t i = 0; i < files.count; i++) {
        const sst_facts *facts = &files.slices[i]->sorted->facts;
        double share = (double)files.slices[i]->bytes / (double)facts->bytes;
        if (wastes_its_file(files.slices[i]))
            return true;
        records += share * (double)facts->records;
        dead += share * dead_records(family, facts, oldest, now);
    }
    bool may_shrink = files.count > 1 || oldest->markers || oldest->expiring ||
                      family->ttl_seconds != CFS_UNLIMITED;
    return dead * DEAD_SHARE > records ||
           (may_shrink &&
            expiry_of(oldest->written_at,
                      seconds_as_ms(table->settings.major_compaction_seconds)) <= now);
}

static stack pick(const view *table, size_t family_index, size_t region_index, int64_t now)
{
    const view_family *family = view_family_at(table, family_index);
    stack files = view_stack(family, region_index);
    if (files.count == 0 || view_is_snapshot(table))
        return (stack){0};
    size_t taken = is_due_whole(table, &family->settings, files, now)
                       ? files.count
                       : count_alike(files, (size_t)table->settings.compaction_min_files);
    return (stack){files.slices + files.count - taken, taken};
}

bool compaction_plan_table(const view *table, int64_t now, compaction_plan *out)
{
    *out = (compaction_plan){0};
    for (size_t i = 0; i < view_family_count(table); i++) {
        for (size_t j = 0; j < view_region_count(table); j++) {
            size_t height = view_stack(view_family_at(table, i), j).count;
            stack inputs = height > out->height ? pick(table, i, j, now) : (stack){0};
            if (inputs.count)
                *out = (compaction_plan){i, j, inputs, height};
        }
    }
    return out->height > 0;
}

uint64_t compaction_backlog_bytes(const view *table, int64_t now)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < view_family_count(table); i++)
        for (size_t j = 0; j < view_region_count(table); j++)
            bytes += stack_bytes(pick(table, i, j, now));
    return bytes;
}
