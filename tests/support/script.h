/* A seeded life of a store on the simulated disk: each administrative step in
 * turn, with writes and reads between. Every call is checked against the model,
 * and every state goes into a history. A call may fail only once a fault has struck. */
#ifndef TESTS_SCRIPT_H
#define TESTS_SCRIPT_H

#include "tests/support/feeds.h"
#include "tests/support/history.h"
#include "tests/support/workload.h"

typedef struct {
    disk *disk;
    cfs_store *store; /* NULL while it is closed. */
    workload work;
    contents held;
    contents next; /* A copy of `held`, which a step changes to what it should leave. */
    model taken;   /* What the snapshot holds. */
    cfs_buffer history;
    feed_history feed;  /* One seed in four keeps none. */
    bool keeps_indexes; /* To the end, and a full-text one too: slow, so only for even seeds. */
} script;

typedef enum {
    PROMISES_NOTHING,
    PROMISES_ALL,        /* Success makes it, and all before it, survive a power cut. */
    PROMISES_IF_CHANGED, /* The same, unless it had nothing to write. */
} promise;

typedef struct {
    const char *name;
    cfs_status (*run)(script *self); /* It calls the store through EXPOSED. */
    promise promises;
} script_step;

/* What the steps are, in script_steps.c. */
extern const script_step script_administration[];
extern const size_t script_administration_count;
extern const script_step script_open, script_close, script_write, script_synced_write, script_sync,
    script_flush, script_read, script_filtered_read, script_read_feed, script_text_index,
    script_search;

/* Runs it on a new disk, and leaves the store closed. Once a fault has struck,
 * it goes on only long enough to see how the store copes. */
script *script_run(uint64_t seed);
void script_free(script *self);

/* Fails the test unless a fault has struck, and `status` and `err` report it fairly. */
void script_check_failure(const char *doing, cfs_status status);

#endif
