/* Grows stores in several directions, checks what they answer, and prints what
 * was measured beside the goals.
 *
 *     scale CELLFS_PROGRAM SCRATCH_DIRECTORY [CELLS]
 *
 * A wrong answer fails it. A missed goal is only marked, as a busy machine can cause one. */
#include "tests/bench/scale.h"

#include <err.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEFAULT_CELLS = 50000000, MIN_CELLS = 10000, TABLES = 1000, MOUNTS = 3 };

typedef void scenario(const char *path, uint64_t size);

static char *program;
static double *tenth_seconds; /* Shared, as one process measures it and another compares. */

static void print_row(const char *name, double value, const char *unit, const char *goal)
{
    int decimals = !unit[0] || value >= 100 ? 0 : value >= 1 ? 2 : 3;
    printf("  %-36s %10.*f%s%-*s%s\n", name, decimals, value, unit[0] ? " " : "", goal[0] ? 8 : 0,
           unit, goal);
}

static void print_with_goal(const char *name, double value, const char *unit, const char *bound,
                            double goal, bool met)
{
    char text[64];
    snprintf(text, sizeof text, "%s %g: %s", bound, goal, met ? "met" : "MISSED");
    print_row(name, value, unit, text);
}

void report(const char *name, double value, const char *unit)
{
    print_row(name, value, unit, "");
}

void report_at_most(const char *name, double value, const char *unit, double goal)
{
    print_with_goal(name, value, unit, "at most", goal, value <= goal);
}

void report_at_least(const char *name, double value, const char *unit, double goal)
{
    print_with_goal(name, value, unit, "at least", goal, value >= goal);
}

static void report_peak_memory(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    report_at_most("peak RSS", (double)usage.ru_maxrss / 1024, "MiB", CFS_DEFAULT_MEMORY >> 20);
}

static bool succeeds(pid_t child)
{
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
}

static bool run_cellfs(const char *command, const char *first, const char *second)
{
    char *words[] = {program, (char *)command, (char *)first, (char *)second, NULL};
    pid_t child;
    return posix_spawn(&child, program, NULL, NULL, words, environ) == 0 && succeeds(child);
}

static bool holds(const char *path, const word *value)
{
    uint8_t found[sizeof(word) + 1];
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    size_t len = fread(found, 1, sizeof found, file);
    fclose(file);
    return bytes_equal(bytes_at(found, len), word_bytes(value));
}

/* Reads the column f:a of one row, to show that the mount is ready. */
static void time_mounts(const char *path, const char *table, uint64_t key)
{
    char cell[128];
    word value = word_of(scramble(key));
    double slowest = 0;
    snprintf(cell, sizeof cell, "mount/default/%s/%016" PRIx64 "/f:a", table, key);
    for (int i = 0; i < MOUNTS; i++) {
        double started = clock_seconds();
        expect(run_cellfs("mount", path, "mount"), "cannot mount");
        double seconds = clock_seconds() - started;
        bool right = holds(cell, &value);
        expect(run_cellfs("unmount", "mount", NULL), "cannot unmount");
        expect(right, "the mount read a wrong value");
        slowest = MAX(slowest, seconds);
    }
    report_at_most("cellfs mount, slowest of three", slowest, "s", 0.2);
}

static void fill_tenth(const char *path, uint64_t cells)
{
    *tenth_seconds = fill(path, cells);
}

static void fill_whole(const char *path, uint64_t cells)
{
    double seconds = fill(path, cells);
    report_at_most("time to write, over a tenth's", seconds / *tenth_seconds, "x", 13);
    time_mounts(path, "t", scramble(0));
    report_space_amplification(path);
}

static void fill_tables(const char *path, uint64_t tables)
{
    many_tables(path, tables);
    time_mounts(path, "t0", 0);
}

/* In a process of its own, so that its peak memory and its limits are its own too. */
static bool measure(scenario *run, const char *path, uint64_t size, const char *title)
{
    printf("%" PRIu64 " %s\n", size, title);
    sync();
    pid_t child = fork();
    if (child == 0) {
        run(path, size);
        report_peak_memory();
        exit(0);
    }
    bool passed = child > 0 && succeeds(child);
    if (!passed)
        puts("  FAILED");
    return passed;
}

static bool measure_all(uint64_t cells)
{
    bool passed = measure(fill_tenth, "tenth", cells / 10, "cells, in random row order") &&
                  measure(fill_whole, "whole", cells, "cells, in random row order") &&
                  measure(overwrite, "whole", cells, "cells, each overwritten");
    passed &= measure(wide_row, "wide", cells / 50, "columns in one row");
    passed &= measure(fill_tables, "tables", TABLES, "tables, with 1024 descriptors");
    passed &= measure(plain_queue, "queue", cells / 25, "rows through a queue");
    passed &= measure(queue_with_history, "history", cells / 25,
                      "rows through a queue that keeps deleted cells");
    return passed;
}

/* Returns its full name. */
static char *enter_empty_directory(const char *path)
{
    remove_tree(path);
    if (mkdir(path, 0777) != 0 || chdir(path) != 0)
        err(1, "%s", path);
    return get_current_dir_name();
}

int main(int count, char **words)
{
    uint64_t cells = count > 3 ? strtoull(words[3], NULL, 10) : DEFAULT_CELLS;
    if (count < 3 || cells < MIN_CELLS)
        errx(2, "usage: scale CELLFS_PROGRAM SCRATCH_DIRECTORY [CELLS, at least %d]", MIN_CELLS);
    program = realpath(words[1], NULL);
    if (!program)
        err(1, "%s", words[1]);
    tenth_seconds =
        mmap(NULL, sizeof(double), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    expect(tenth_seconds != MAP_FAILED, "cannot share memory");
    setlinebuf(stdout); /* Or each process would repeat what is waiting in the buffer. */

    char *scratch = enter_empty_directory(words[2]);
    bool passed = measure_all(cells - cells % (10 * CELLS_A_ROW));
    remove_tree(scratch);
    free(scratch);
    return !passed;
}
