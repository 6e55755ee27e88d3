/* The states that a store went through, and which of them a crash may leave. */
#ifndef TESTS_HISTORY_H
#define TESTS_HISTORY_H

#include "tests/support/disk.h"
#include "tests/support/model.h"

/* All that a store should hold: the model's table "t", and a table "u" of at most one cell. */
typedef struct {
    bool has_table, has_other, has_other_cell;
    model table;
} contents;

void contents_copy(contents *to, const contents *from);
/* Equal contents have equal digests. The second fails the test if it cannot read the store. */
uint64_t contents_digest(const contents *held);
uint64_t store_digest(cfs_store *store);

typedef struct {
    const char *step;
    uint64_t digest;
    size_t begun_at;   /* The disk's point when the step began. */
    size_t durable_at; /* And when it was promised to survive a power cut, or SIZE_MAX. */
    size_t done_at;    /* And when it returned with success, or SIZE_MAX. */
} history_entry;

/* `history` is of history_entry. These fail the test unless `digest` is of a
 * state that was begun by `point` and has all that was promised by then. */
void history_check(const cfs_buffer *history, size_t point, crash_kind kind, uint64_t digest);

/* Opens the disk's store, which must succeed. */
cfs_store *recover_store(const disk *from);
/* Waits for a build that a crash cut short, and fails the test unless the indexes are right. */
void check_indexes(cfs_store *store);

/* Names the case under way, for failures and for a run that hangs. */
__attribute__((format(printf, 1, 2))) void trial_begins(const char *format, ...);
__attribute__((format(printf, 1, 2), noreturn)) void trial_fails(const char *format, ...);

#endif
