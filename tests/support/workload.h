/* Seeded random writes, settings and queries over the model's keys, in table "t". */
#ifndef TESTS_WORKLOAD_H
#define TESTS_WORKLOAD_H

#include "tests/support/model.h"

enum { WORKLOAD_MAX_OPS = 4 };

typedef struct {
    random_source random;
    size_t first_row, row_count, qualifier_count; /* Few keys make long histories. */
    bool has_ttls;                                /* Some versions get one of their own. */
} workload;

workload workload_new(uint64_t seed);

/* One commit of several rows. It must not move once made. */
typedef struct {
    size_t count;
    cfs_mutation mutations[WORKLOAD_MAX_OPS];
    cfs_op ops[WORKLOAD_MAX_OPS];
    cfs_condition conditions[WORKLOAD_MAX_OPS];
    size_t places[WORKLOAD_MAX_OPS][3];
    uint8_t values[WORKLOAD_MAX_OPS][MODEL_MAX_VALUE];
} batch;

void workload_batch(workload *self, const model *table, batch *out);
/* False, and no change, if one of its conditions fails. */
bool batch_apply_to_model(const batch *writes, model *table, int64_t now);

/* Random settings for one family, as words for test_admin. */
void workload_settings(workload *self, size_t family, cfs_buffer *words);
/* Copies the families' settings from the store. */
void workload_sync_settings(cfs_store *store, model *table);

/* It must not move once made. */
typedef struct {
    cfs_query query;
    cfs_range ranges[3];
    cfs_column columns[3], from;
} random_query;

void workload_query(workload *self, random_query *out);

#endif
