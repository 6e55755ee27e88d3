/* What the benchmarks' programs share. */
#ifndef TESTS_BENCH_BENCH_H
#define TESTS_BENCH_BENCH_H

#include <ftw.h>
#include <stdio.h>
#include <time.h>

static inline double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline int remove_entry(const char *path, const struct stat *about, int type,
                               struct FTW *place)
{
    return remove(path);
}

/* It leaves alone what is mounted there. */
static inline void remove_tree(const char *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

#endif
