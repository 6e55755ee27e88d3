/* Drives libcellfs and RocksDB through the same keys and values, checks that
 * they read the same, and prints operations a second.
 *
 *     engine SCRATCH_DIRECTORY [ENTRIES [cellfs]]
 *
 * The last word leaves RocksDB out, for profiling. */
#include "tests/bench/engine.h"

#include <err.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "store/base/delay.h"
#include "store/base/hash.h"

enum {
    KEY_BYTES = 16,
    VALUE_BYTES = 100,
    VALUE_POOL_BYTES = 1 << 20,
    NEXTS = 10,
    DEFAULT_ENTRIES = 3000000
};

static uint64_t entries = DEFAULT_ENTRIES, random_state;
static uint8_t value_pool[VALUE_POOL_BYTES + VALUE_BYTES];

static uint64_t random_below(uint64_t limit)
{
    random_state += 0x9E3779B97F4A7C15U;
    return hash_mix(random_state, random_state >> 29) % limit;
}

/* As in RocksDB's db_bench, values compress to about half. */
static void fill_value_pool(void)
{
    for (size_t i = 0; i < sizeof value_pool; i++)
        value_pool[i] = i % VALUE_BYTES < VALUE_BYTES / 2 ? (uint8_t)(' ' + random_below(95))
                                                          : value_pool[i - VALUE_BYTES / 2];
}

/* A missing key is one with a dot at its end. */
static cfs_bytes random_key(bool missing)
{
    static uint8_t key[KEY_BYTES + 1] = {[KEY_BYTES] = '.'};
    uint64_t number = random_below(entries);
    for (size_t i = KEY_BYTES; i-- > 0; number /= 10)
        key[i] = (uint8_t)('0' + number % 10);
    return bytes_at(key, KEY_BYTES + (size_t)missing);
}

/* Each returns how many operations it did. */
static uint64_t write_random(const engine *store, tally *seen)
{
    for (uint64_t i = 0; i < entries; i++)
        store->put(random_key(false),
                   bytes_at(value_pool + random_below(VALUE_POOL_BYTES / VALUE_BYTES) * VALUE_BYTES,
                            VALUE_BYTES));
    store->settle();
    return entries;
}

static uint64_t read_random(const engine *store, tally *seen)
{
    for (uint64_t i = 0; i < entries / 2; i++)
        store->get(random_key(false), seen);
    return entries / 2;
}

static uint64_t read_missing(const engine *store, tally *seen)
{
    for (uint64_t i = 0; i < entries; i++)
        store->get(random_key(true), seen);
    return entries;
}

static uint64_t seek_random(const engine *store, tally *seen)
{
    for (uint64_t i = 0; i < entries / 6; i++)
        store->scan(random_key(false), 1 + NEXTS, seen);
    return entries / 6;
}

static uint64_t read_in_order(const engine *store, tally *seen)
{
    for (int pass = 0; pass < 3; pass++)
        store->scan(BYTES(""), UINT64_MAX, seen);
    return seen->entries;
}

static const struct {
    const char *name;
    uint64_t (*run)(const engine *store, tally *seen);
} workloads[] = {
    {"fillrandom", write_random},  {"overwrite", write_random}, {"readrandom", read_random},
    {"readmissing", read_missing}, {"seekrandom", seek_random}, {"readseq", read_in_order},
};

typedef struct {
    double per_second;
    tally seen;
} result;

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *place)
{
    return remove(path);
}

static void measure(const engine *store, const char *path, result *results)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    sync();
    store->open(path);
    random_state = 1;
    for (size_t i = 0; i < COUNT_OF(workloads); i++) {
        int64_t started_us = delay_clock_us();
        uint64_t operations = workloads[i].run(store, &results[i].seen);
        results[i].per_second = (double)operations * 1e6 / (double)(delay_clock_us() - started_us);
    }
    store->close();
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

int main(int count, char **words)
{
    if (count > 2)
        entries = strtoull(words[2], NULL, 10);
    if (count < 2 || entries < 100)
        errx(2, "usage: engine SCRATCH_DIRECTORY [ENTRIES [cellfs]]");
    bool alone = count > 3;
    result ours[COUNT_OF(workloads)] = {0}, theirs[COUNT_OF(workloads)] = {0};
    fill_value_pool();
    measure(&cellfs_engine, words[1], ours);
    if (!alone)
        measure(&rocksdb_engine, words[1], theirs);

    for (size_t i = 0; i < COUNT_OF(workloads); i++) {
        printf("%s cellfs=%.0f", workloads[i].name, ours[i].per_second);
        if (!alone && memcmp(&ours[i].seen, &theirs[i].seen, sizeof(tally)) != 0)
            errx(1, "the two engines read different values");
        if (!alone)
            printf(" rocksdb=%.0f ratio=%.2f", theirs[i].per_second,
                   ours[i].per_second / theirs[i].per_second);
        putchar('\n');
    }
    return 0;
}
