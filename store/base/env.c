#include "store/base/env.h"

#include <fcntl.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static int open_private(int directory, const char *name, int flags)
{
    return openat(directory, name, flags | O_CLOEXEC, 0600);
}

static int64_t wall_clock_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

const cfs_env env_system = {
    .openat = open_private,
    .pread = pread,
    .pwrite = pwrite,
    .fsync = fsync,
    .ftruncate = ftruncate,
    .unlinkat = unlinkat,
    .renameat = renameat,
    .now_ms = wall_clock_ms,
};
