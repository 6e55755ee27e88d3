/* pathload: times plain file operations on ROW/cf:q paths, on any file system.
 *
 * Run:   pathload TABLE_DIR WORKLOAD [OPS [THREADS]]      (20000 ops in all, 1 thread)
 *
 *   fill         makes rows row00000000.. with one 100-byte cell each
 *   create       mkdir of a new row, then create, write and close of one cell
 *   overwrite    open with O_TRUNC, write, close; each filled row once
 *   read-first   open, read to end of file, close; each filled row once
 *   read-repeat  the same, on one cell per thread
 *   stat-first   stat of each filled row's cell once
 *   stat-repeat  stat of one cell per thread
 *   readdir      one op is 1000 entries of TABLE_DIR, which is rewound at its end
 *
 * Run fill first, with at least as many OPS (floorfs needs none). Mount afresh
 * before a "first" workload, or it measures the kernel's caches. */
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "tests/bench/bench.h"

enum { VALUE_SIZE = 100, MAX_THREADS = 64, PATH_SIZE = 96 };

struct worker {
    pthread_t id;
    long first, end; /* this thread's ops */
    DIR *dir;
};

static char value[VALUE_SIZE], row_prefix[48] = "row";
static double *latency;

static void write_cell(struct worker *w, char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    if (fd < 0 || write(fd, value, VALUE_SIZE) != VALUE_SIZE || close(fd) != 0)
        err(1, "write %s", path);
}

static void make_row(struct worker *w, char *path)
{
    char *slash = strchr(path, '/');
    *slash = '\0';
    if (mkdir(path, 0755) != 0 && errno != EEXIST)
        err(1, "mkdir %s", path);
    *slash = '/';
    write_cell(w, path);
}

static void read_cell(struct worker *w, char *path)
{
    char buf[4096];
    ssize_t got = -1, total = 0;
    int fd = open(path, O_RDONLY);
    while (fd >= 0 && (got = read(fd, buf, sizeof buf)) > 0)
        total += got;
    if (got < 0 || close(fd) != 0)
        err(1, "read %s", path);
    if (total != VALUE_SIZE)
        errx(1, "%s holds %zd bytes, not %d", path, total, VALUE_SIZE);
}

static void stat_cell(struct worker *w, char *path)
{
    struct stat st;
    if (stat(path, &st) != 0)
        err(1, "stat %s", path);
}

static void list_rows(struct worker *w, char *path)
{
    if (!w->dir)
        w->dir = opendir(".");
    if (!w->dir)
        err(1, "opendir");
    for (int i = 0; i < 1000; i++) {
        errno = 0;
        if (readdir(w->dir))
            continue;
        if (errno)
            err(1, "readdir");
        rewinddir(w->dir);
    }
}

struct workload {
    const char *name;
    void (*op)(struct worker *, char *path);
    int same_row;
};

static const struct workload workloads[] = {
    {"fill", make_row, 0},         {"create", make_row, 0},       {"overwrite", write_cell, 0},
    {"read-first", read_cell, 0},  {"read-repeat", read_cell, 1}, {"stat-first", stat_cell, 0},
    {"stat-repeat", stat_cell, 1}, {"readdir", list_rows, 0},
};
static const struct workload *chosen;

static void *run(void *arg)
{
    struct worker *w = arg;
    char path[PATH_SIZE];
    for (long i = w->first; i < w->end; i++) {
        snprintf(path, sizeof path, "%s%08ld/cf:q", row_prefix, chosen->same_row ? w->first : i);
        double start = clock_seconds();
        chosen->op(w, path);
        latency[i] = (clock_seconds() - start) * 1e6;
    }
    if (w->dir)
        closedir(w->dir);
    return NULL;
}

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

int main(int argc, char **argv)
{
    long ops = argc > 3 ? strtol(argv[3], NULL, 10) : 20000,
         threads = argc > 4 ? strtol(argv[4], NULL, 10) : 1;
    for (size_t i = 0; argc > 2 && i < sizeof workloads / sizeof *workloads; i++)
        if (strcmp(argv[2], workloads[i].name) == 0)
            chosen = &workloads[i];
    if (!chosen || argc > 5 || threads < 1 || threads > MAX_THREADS || ops < threads)
        errx(2, "usage: pathload TABLE_DIR WORKLOAD [OPS [THREADS]]\nworkloads: fill create "
                "overwrite read-first read-repeat stat-first stat-repeat readdir");
    if (chdir(argv[1]) != 0)
        err(1, "%s", argv[1]);
    latency = calloc((size_t)ops, sizeof *latency);
    if (!latency)
        err(1, "calloc");
    if (strcmp(chosen->name, "create") == 0)
        snprintf(row_prefix, sizeof row_prefix, "new%lx-%x-", (long)time(NULL), getpid());
    memset(value, 'v', sizeof value);

    struct worker workers[MAX_THREADS];
    double start = clock_seconds();
    for (long t = 0; t < threads; t++) {
        workers[t] = (struct worker){.first = ops * t / threads, .end = ops * (t + 1) / threads};
        errno = pthread_create(&workers[t].id, NULL, run, &workers[t]);
        if (errno != 0)
            err(1, "pthread_create");
    }
    for (long t = 0; t < threads; t++)
        pthread_join(workers[t].id, NULL);
    double seconds = clock_seconds() - start;

    qsort(latency, (size_t)ops, sizeof *latency, ascending);
    printf("%s threads=%ld ops=%ld ops/s=%.0f p50_us=%.1f p99_us=%.1f\n", chosen->name, threads,
           ops, (double)ops / seconds, latency[ops / 2], latency[ops * 99 / 100]);
    free(latency);
    return 0;
}
