#include "store/base/arena.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "store/base/bytes.h"

enum { FIRST_CHUNK_BYTES = 1024, HUGE_PAGE_BYTES = 2 << 20 };

struct arena_chunk {
    struct arena_chunk *next;
    size_t mapped_bytes; /* 0 if it came from malloc. */
};

/* Large chunks are mapped, so that they go back to the system when freed, and
 * on huge pages, which spares a large arena most faults and TLB misses. */
static void *add_chunk(arena *pool, size_t bytes)
{
    struct arena_chunk *chunk;
    bool mapped = bytes >= HUGE_PAGE_BYTES;
    if (mapped) {
        chunk = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (chunk == MAP_FAILED)
            chunk = NULL;
        else
            madvise(chunk, bytes, MADV_HUGEPAGE);
    } else {
        chunk = malloc(bytes);
    }
    if (!chunk) {
        pool->failed = true;
        return NULL;
    }
    *chunk = (struct arena_chunk){pool->chunks, mapped ? bytes : 0};
    pool->chunks = chunk;
    return chunk + 1;
}

void *arena_alloc(arena *pool, size_t size)
{
    size = (MAX(size, 1) + 7) & ~(size_t)7;
    pool->used_bytes += size;
    if (size > pool->left) {
        size_t chunk_bytes = MIN(MAX(pool->used_bytes, FIRST_CHUNK_BYTES), HUGE_PAGE_BYTES);
        if (size > chunk_bytes / 8)
            return add_chunk(pool, sizeof(struct arena_chunk) + size);
        uint8_t *fresh = add_chunk(pool, chunk_bytes);
        if (!fresh)
            return NULL;
        pool->next = fresh;
        pool->left = chunk_bytes - sizeof(struct arena_chunk);
    }
    pool->next += size;
    pool->left -= size;
    return pool->next - size;
}

cfs_bytes arena_copy(arena *pool, cfs_bytes bytes)
{
    uint8_t *copy = arena_alloc(pool, bytes.len + 1);
    if (!copy)
        return BYTES("");
    *bytes_copy(copy, bytes) = '\0';
    return bytes_at(copy, bytes.len);
}

void arena_free(arena *pool)
{
    for (struct arena_chunk *chunk = pool->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        if (chunk->mapped_bytes)
            munmap(chunk, chunk->mapped_bytes);
        else
            free(chunk);
    }
    *pool = (arena){0};
}
