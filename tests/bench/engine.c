/* Drives libcellfs and RocksDB through the same keys and values, checks that
 * they read the same, and prints operations a second.
 *
 *     engine SCRATCH_DIRECTORY [SHAPE [cellfs]]
 *
 * The last word leaves RocksDB out, for profiling. */
#include "tests/bench/engine.h"

#include <err.h>
#include <fcntl.h>
#include <ftw.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "store/base/hash.h"
#include "tests/bench/bench.h"

enum {
    NUMBER_BYTES = 16,
    MAX_KEY_BYTES = 256,
    PIECE_BYTES = 100,
    POOL_PIECES = 40000,
    NEXTS = 10,
    MAX_LATENCIES = 1 << 22
};

typedef struct {
    const char *name;
    uint64_t entries;
    size_t key_bytes, value_bytes, memory_bytes;
} data_shape;

static const data_shape shapes[] = {
    {"usual", 3000000, 16, 100, 256 << 20},
    {"long-keys", 500000, 216, 100, 256 << 20},
    {"large-values", 600, 16, 1000000, 256 << 20},
    {"little-memory", 1000000, 16, 100, 16 << 20},
};

static const data_shape *shape;
static const engine *store;
static const char *path;
static _Thread_local uint64_t random_state;
static uint8_t value_pool[POOL_PIECES * PIECE_BYTES];

static uint64_t random_below(uint64_t limit)
{
    random_state += 0x9E3779B97F4A7C15U;
    return hash_mix(random_state, random_state >> 29) % limit;
}

/* As in RocksDB's db_bench, values compress to about half. */
static void fill_value_pool(void)
{
    for (size_t i = 0; i < sizeof value_pool; i++)
        value_pool[i] = i % PIECE_BYTES < PIECE_BYTES / 2 ? (uint8_t)(' ' + random_below(95))
                                                          : value_pool[i - PIECE_BYTES / 2];
}

/* All keys share what precedes the number. A missing key is one with a dot at its end. */
static cfs_bytes random_key(bool missing)
{
    static _Thread_local uint8_t key[MAX_KEY_BYTES];
    uint64_t number = random_below(shape->entries);
    for (size_t i = shape->key_bytes; i-- > shape->key_bytes - NUMBER_BYTES; number /= 10)
        key[i] = (uint8_t)('0' + number % 10);
    key[shape->key_bytes] = '.';
    return bytes_at(key, shape->key_bytes + (size_t)missing);
}

static void put_random(void)
{
    cfs_bytes key = random_key(false);
    store->put(key,
               bytes_at(value_pool + random_below(POOL_PIECES - shape->value_bytes / PIECE_BYTES) *
                                         PIECE_BYTES,
                        shape->value_bytes));
}

/* A workload may move the start of its clock. */
typedef struct {
    double started, seconds;
    uint64_t operations;
    tally seen;
} result;

static void write_random(result *out)
{
    for (; out->operations < shape->entries; out->operations++)
        put_random();
    store->settle();
}

static void read_random(result *out)
{
    for (; out->operations < shape->entries / 2; out->operations++)
        store->get(random_key(false), &out->seen);
}

static void read_missing(result *out)
{
    for (; out->operations < MAX(shape->entries, 100000); out->operations++)
        store->get(random_key(true), &out->seen);
}

static void seek_random(result *out)
{
    for (; out->operations < shape->entries / 6; out->operations++)
        store->scan(random_key(false), false, 1 + NEXTS, &out->seen);
}

static void read_in_order(result *out)
{
    for (int pass = 0; pass < 3; pass++)
        store->scan(BYTES(""), false, UINT64_MAX, &out->seen);
    out->operations = out->seen.entries;
}

static void read_backwards(result *out)
{
    store->scan(BYTES(""), true, UINT64_MAX, &out->seen);
    out->operations = out->seen.entries;
}

static pthread_t start_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, argument) != 0)
        errx(1, "cannot start a thread");
    return thread;
}

static void *read_beside(void *out)
{
    result own = {0};
    read_random(&own);
    *(result *)out = own;
    return NULL;
}

static void read_on_two_threads(result *out)
{
    result other;
    pthread_t thread = start_thread(read_beside, &other);
    read_random(out);
    pthread_join(thread, NULL);
    out->operations += other.operations;
    out->seen.digest ^= other.seen.digest;
}

static int evict(const char *name, const struct stat *about, int type, struct FTW *place)
{
    int fd = open(name, O_RDONLY);
    if (fd >= 0) {
        posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
        close(fd);
    }
    return 0;
}

static void read_cold(result *out)
{
    store->close();
    sync();
    nftw(path, evict, 8, FTW_PHYS);
    out->started = clock_seconds();
    store->open(path, shape->memory_bytes);
    for (; out->operations < MIN(shape->entries / 2, 2000); out->operations++)
        store->get(random_key(false), &out->seen);
}

static void *write_beside(void *is_done)
{
    write_random(&(result){0});
    *(atomic_bool *)is_done = true;
    return NULL;
}

/* One operation in the time of the 99th percentile. What it reads depends on the race. */
static void read_while_writing(result *out)
{
    static uint64_t latencies[MAX_LATENCIES];
    atomic_bool is_done = false;
    size_t count = 0;
    uint64_t state = random_state;
    pthread_t thread = start_thread(write_beside, &is_done);
    while (!is_done && count < MAX_LATENCIES) {
        double started = clock_seconds();
        store->get(random_key(false), &(tally){0});
        latencies[count++] = (uint64_t)((clock_seconds() - started) * 1e9);
        usleep(50);
    }
    pthread_join(thread, NULL);
    random_state = state;
    qsort(latencies, count, sizeof *latencies, order_u64);
    uint64_t p99_ns = latencies[count * 99 / 100];
    *out = (result){.seconds = (double)p99_ns / 1e9, .operations = 1};
}

/* It leaves about an eighth. */
static void delete_random(result *out)
{
    for (; out->operations < 2 * shape->entries; out->operations++)
        store->erase(random_key(false));
    store->settle();
}

static const struct {
    const char *name;
    void (*run)(result *out);
} workloads[] = {
    {"fillrandom", write_random},    {"overwrite", write_random},
    {"readrandom", read_random},     {"readmissing", read_missing},
    {"seekrandom", seek_random},     {"readseq", read_in_order},
    {"readreverse", read_backwards}, {"read-two-threads", read_on_two_threads},
    {"read-cold", read_cold},        {"read-p99-while-writing", read_while_writing},
    {"deleterandom", delete_random}, {"seek-after-deletes", seek_random},
};

static void measure(const engine *measured, result *results)
{
    store = measured;
    remove_tree(path);
    sync();
    store->open(path, shape->memory_bytes);
    random_state = 1;
    for (size_t i = 0; i < COUNT_OF(workloads); i++) {
        results[i].started = clock_seconds();
        workloads[i].run(&results[i]);
        if (results[i].seconds == 0)
            results[i].seconds = clock_seconds() - results[i].started;
    }
    store->close();
    remove_tree(path);
}

static double per_second(const result *measured)
{
    return (double)measured->operations / measured->seconds;
}

static void compare(bool alone)
{
    result ours[COUNT_OF(workloads)] = {0}, theirs[COUNT_OF(workloads)] = {0};
    measure(&cellfs_engine, ours);
    if (!alone)
        measure(&rocksdb_engine, theirs);
    for (size_t i = 0; i < COUNT_OF(workloads); i++) {
        printf("%s %s cellfs=%.0f", shape->name, workloads[i].name, per_second(&ours[i]));
        if (!alone && memcmp(&ours[i].seen, &theirs[i].seen, sizeof(tally)) != 0)
            errx(1, "the two engines read different values");
        if (!alone)
            printf(" rocksdb=%.0f ratio=%.2f", per_second(&theirs[i]),
                   per_second(&ours[i]) / per_second(&theirs[i]));
        putchar('\n');
    }
    fflush(stdout);
}

int main(int count, char **words)
{
    bool is_known = false;
    path = words[1];
    fill_value_pool();
    for (shape = shapes; count > 1 && shape < shapes + COUNT_OF(shapes); shape++) {
        if (count == 2 || strcmp(words[2], shape->name) == 0) {
            is_known = true;
            compare(count > 3);
        }
    }
    if (!is_known)
        errx(2, "usage: engine SCRATCH_DIRECTORY [usual|long-keys|large-values|little-memory "
                "[cellfs]]");
    return 0;
}
