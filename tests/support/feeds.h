/* Checks the change feed of the model's table "t", while the clock stands still. */
#ifndef TESTS_FEEDS_H
#define TESTS_FEEDS_H

#include "tests/support/model.h"

/* What a reader was given, from the table's making on. */
typedef struct {
    size_t point; /* The disk's, when it had them. */
    uint64_t count, digest;
} feed_reading;

typedef struct {
    bool is_kept;
    cfs_family families[MODEL_FAMILIES]; /* As the table was made. */
    cfs_buffer readings;                 /* Of feed_reading, oldest first. */
} feed_history;

/* Reads to the end, and allocates nothing itself. It leaves `point` alone. */
cfs_status feeds_read(cfs_store *store, feed_reading *out);
/* Whether that is the refusal of a feed that a fault has cut. */
bool feeds_gave_way(cfs_status status);
/* Fails the test unless the feed reads to its end, begins with all that was read by `point`, and
 * gives the table's live versions when it is replayed. */
void feeds_check(const feed_history *history, size_t point, cfs_store *store);

#endif
