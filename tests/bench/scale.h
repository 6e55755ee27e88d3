/* What the scale benchmark's parts share. A failure or a wrong answer ends the process. */
#ifndef TESTS_BENCH_SCALE_H
#define TESTS_BENCH_SCALE_H

#include "store/base/bytes.h"
#include "tests/bench/bench.h"

/* ---- The table of results ---- */

void report(const char *name, double value, const char *unit);
void report_at_most(const char *name, double value, const char *unit, double goal);
void report_at_least(const char *name, double value, const char *unit, double goal);

/* ---- The process's one open store ---- */

extern cfs_store *store;
extern cfs_error failure;

/* False for CFS_END. */
bool check(cfs_status status);
void expect(bool holds, const char *complaint);

void open_store(const char *path);
void close_store(void);
/* With the family "f", which keeps one version, or as `mkdir` makes it, with all history. */
void create_table(const char *table, bool keeps_history);
void admin(cfs_verb verb, const char *table);
/* Flushes, and returns once no compaction is owed. */
void settle(const char *table);
void mutate(const char *table, cfs_bytes row, cfs_op *ops, size_t count);
void put(const char *table, cfs_bytes row, cfs_bytes qualifier, cfs_bytes value);
void expect_cell(const char *table, cfs_bytes row, cfs_bytes qualifier, cfs_bytes value);

uint64_t store_figure(const char *name);
/* All that this process has written to logs. */
uint64_t logged_bytes(void);
/* The blocks that the directory's files take. */
uint64_t sorted_file_bytes(const char *path);

/* ---- Keys and values ---- */

/* A number in hexadecimal, which sorts as the number does. */
typedef struct {
    uint8_t digits[16];
} word;

word word_of(uint64_t number);
uint64_t word_number(cfs_bytes digits);
/* Looks random, and never gives two numbers the same result. */
uint64_t scramble(uint64_t number);

static inline cfs_bytes word_bytes(const word *text)
{
    return bytes_at(text->digits, sizeof text->digits);
}

/* ---- Scenarios, each in the store at `path` ---- */

enum { CELLS_A_ROW = 10 };

/* Returns the seconds that writing took. */
double fill(const char *path, uint64_t cells);
/* These two go on with a store that `fill` made. */
void report_space_amplification(const char *path); /* Leaves it fully compacted. */
void overwrite(const char *path, uint64_t cells);
void wide_row(const char *path, uint64_t columns);
void many_tables(const char *path, uint64_t tables);
void plain_queue(const char *path, uint64_t rows);
void queue_with_history(const char *path, uint64_t rows);

#endif
