/* A key-value store, as the engine benchmark drives it. Failures end the program. */
#ifndef TESTS_BENCH_ENGINE_H
#define TESTS_BENCH_ENGINE_H

#include "store/base/bytes.h"

enum { ENGINE_MEMORY_BYTES = 256 << 20 };

/* What a workload read; both engines must agree on it. */
typedef struct {
    uint64_t entries, digest;
} tally;

static inline void tally_add(tally *seen, cfs_bytes value)
{
    seen->entries++;
    seen->digest = seen->digest * 31 + load_u64(value.ptr) + load_u64(value.ptr + value.len - 8);
}

typedef struct {
    void (*open)(const char *path);
    void (*put)(cfs_bytes key, cfs_bytes value);
    /* Flushes, and returns once no compaction is owed. */
    void (*settle)(void);
    void (*get)(cfs_bytes key, tally *seen);
    void (*scan)(cfs_bytes from, uint64_t limit, tally *seen);
    void (*close)(void);
} engine;

extern const engine cellfs_engine, rocksdb_engine;

#endif
