/* A key-value store, as the engine benchmark drives it. Failures end the program. */
#ifndef TESTS_BENCH_ENGINE_H
#define TESTS_BENCH_ENGINE_H

#include "store/base/bytes.h"

/* What a workload read; both engines must agree on it. */
typedef struct {
    uint64_t entries, digest;
} tally;

static inline void tally_add(tally *seen, cfs_bytes value)
{
    seen->entries++;
    seen->digest = seen->digest * 31 + load_u64(value.ptr) + load_u64(value.ptr + value.len - 8);
}

/* Any thread may call put, erase, get and scan. */
typedef struct {
    void (*open)(const char *path, size_t memory_bytes);
    void (*put)(cfs_bytes key, cfs_bytes value);
    void (*erase)(cfs_bytes key);
    /* Flushes, and returns once no compaction is owed. */
    void (*settle)(void);
    void (*get)(cfs_bytes key, tally *seen);
    /* Backwards it starts at the end. */
    void (*scan)(cfs_bytes from, bool backwards, uint64_t limit, tally *seen);
    void (*close)(void);
} engine;

extern const engine cellfs_engine, rocksdb_engine;

#endif
