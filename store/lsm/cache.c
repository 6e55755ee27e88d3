#include "store/lsm/cache.h"

#include <pthread.h>
#include <stdlib.h>

#include "store/base/hash.h"

enum { BYTES_PER_BUCKET = 1024, MAX_BUCKETS = 1 << 24 };

struct cache {
    pthread_mutex_t lock;
    size_t budget_bytes;
    cache_stats stats;
    cache_item *oldest, *youngest;
    size_t bucket_mask;
    cache_item *buckets[];
};

cache *cache_new(size_t budget_bytes)
{
    size_t buckets = 1;
    while (buckets * BYTES_PER_BUCKET < budget_bytes && buckets < MAX_BUCKETS)
        buckets *= 2;
    cache *blocks = calloc(1, sizeof *blocks + buckets * sizeof(cache_item *));
    if (blocks) {
        pthread_mutex_init(&blocks->lock, NULL);
        blocks->budget_bytes = budget_bytes;
        blocks->bucket_mask = buckets - 1;
    }
    return blocks;
}

void cache_release(cache_item *item)
{
    if (item && atomic_fetch_sub_explicit(&item->refs, 1, memory_order_acq_rel) == 1) {
        free(atomic_load_explicit(&item->attachment, memory_order_relaxed));
        free(item);
    }
}

static void release_all(cache_item *oldest)
{
    for (cache_item *younger; oldest; oldest = younger) {
        younger = oldest->younger;
        cache_release(oldest);
    }
}

void cache_free(cache *blocks)
{
    if (!blocks)
        return;
    release_all(blocks->oldest);
    pthread_mutex_destroy(&blocks->lock);
    free(blocks);
}

/* The link that points to this item, or the empty one that ends its bucket. */
static cache_item **link_to(cache *blocks, uint64_t file, uint64_t offset)
{
    cache_item **link = &blocks->buckets[hash_mix(file, offset) & blocks->bucket_mask];
    while (*link && ((*link)->file != file || (*link)->offset != offset))
        link = &(*link)->same_bucket;
    return link;
}

static void enqueue(cache *blocks, cache_item *item)
{
    item->younger = NULL;
    *(blocks->oldest ? &blocks->youngest->younger : &blocks->oldest) = item;
    blocks->youngest = item;
}

/* Evicts down to the budget, unlocks, and only then frees. */
static void trim_and_unlock(cache *blocks)
{
    cache_item *evicted = NULL;
    while (blocks->oldest &&
           blocks->stats.used_bytes + blocks->stats.reserved_bytes > blocks->budget_bytes) {
        cache_item *item = blocks->oldest;
        blocks->oldest = item->younger;
        __builtin_prefetch(blocks->oldest);
        if (item->rounds > 0) {
            item->rounds--;
            enqueue(blocks, item);
            continue;
        }
        *link_to(blocks, item->file, item->offset) = item->same_bucket;
        blocks->stats.used_bytes -= item->charge_bytes;
        item->younger = evicted;
        evicted = item;
    }
    pthread_mutex_unlock(&blocks->lock);
    release_all(evicted);
}

cache_item *cache_find(cache *blocks, uint64_t file, uint64_t offset)
{
    pthread_mutex_lock(&blocks->lock);
    cache_item *item = *link_to(blocks, file, offset);
    if (item) {
        cache_retain(item);
        item->rounds = item->rounds_per_hit;
    }
    ++*(item ? &blocks->stats.hits : &blocks->stats.misses);
    pthread_mutex_unlock(&blocks->lock);
    return item;
}

void cache_add(cache *blocks, cache_item *item)
{
    /* One huge value should not empty the cache. */
    if (item->charge_bytes > blocks->budget_bytes / 4)
        return;
    pthread_mutex_lock(&blocks->lock);
    cache_item **link = link_to(blocks, item->file, item->offset);
    if (!*link) {
        cache_retain(item);
        item->same_bucket = NULL;
        *link = item;
        enqueue(blocks, item);
        blocks->stats.used_bytes += item->charge_bytes;
    }
    trim_and_unlock(blocks);
}

void cache_reserve(cache *blocks, int64_t bytes)
{
    pthread_mutex_lock(&blocks->lock);
    blocks->stats.reserved_bytes += (uint64_t)bytes;
    trim_and_unlock(blocks);
}

cache_stats cache_get_stats(cache *blocks)
{
    pthread_mutex_lock(&blocks->lock);
    cache_stats stats = blocks->stats;
    pthread_mutex_unlock(&blocks->lock);
    return stats;
}
