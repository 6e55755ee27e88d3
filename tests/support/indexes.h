/* Indexes on the model's table "t", and checks that they change no answer. */
#ifndef TESTS_INDEXES_H
#define TESTS_INDEXES_H

#include "tests/support/model.h"

typedef enum {
    WIDE_INDEX,   /* On the first column of g and then of f, and including another. */
    NARROW_INDEX, /* On the first column of f. */
    TEXT_INDEX,   /* On that too. */
} test_index;

cfs_status indexes_create(cfs_store *store, test_index which);
cfs_status indexes_drop(cfs_store *store, test_index which);
bool indexes_exist(cfs_store *store, test_index which);
/* Returns once queries use WIDE_INDEX, if it exists. */
void indexes_await(cfs_store *store);

/* These two say in *wrong what differs. */

/* Runs cfs_check, and a look-up and a search against plain scans. */
cfs_status indexes_verify(cfs_store *store, cfs_error *wrong);
/* Gives the query random predicates, and runs it with and without indexes. Adds 1 to *uses if
 * one served it. */
cfs_status indexes_compare(cfs_store *store, random_source *random, cfs_query query, uint64_t *uses,
                           cfs_error *wrong);

#endif
