/* A simulated disk under the engine and SQLite. Real files in a scratch
 * directory play the page cache, and are never synced. Beside them a trace lists
 * every change and sync, so that what a crash at any point would have left can
 * be worked out afterwards from one run. Each I/O asks fault.h whether to fail.
 *
 * Disks nest: I/O goes to the newest, which must be freed first. */
#ifndef TESTS_DISK_H
#define TESTS_DISK_H

#include "tests/support/support.h"

typedef struct disk disk;

typedef enum {
    CRASH_KILL,      /* Only the process dies: all is there, and no more synced than it was. */
    CRASH_LOSE_ALL,  /* Only what was synced is left. */
    CRASH_LOSE_SOME, /* With a random share of other sectors, sizes and directory entries. */
} crash_kind;

disk *disk_new(void);
/* What is left of `from` by a crash after the first `point` entries of its trace. */
disk *disk_after_crash(const disk *from, size_t point, crash_kind kind, random_source *random);
void disk_free(disk *self); /* Its store must be closed. */

/* The length of the trace. Reads are not in it: a crash at one is a crash at the next change. */
size_t disk_point(const disk *self);
/* Whether the trace's entry before `point` is a sync, so that more is durable than before. */
bool disk_just_synced(const disk *self, size_t point);
/* Opens the store on it, or makes one. */
cfs_status disk_open_store(const disk *self, cfs_store **out);

#endif
