/* Seeded random work gives the model's answers, whatever is flushed, compacted,
 * altered or reopened on the way. */
#include <inttypes.h>

#include "tests/support/workload.h"

enum { STEPS = 1500 };

typedef struct {
    fixture *test;
    workload work;
    model table;
    uint64_t seed;
    int step;
} run;

static void check_query(run *self, const cfs_query *query)
{
    cfs_buffer wanted = {0}, got = {0};
    model_scan(&self->table, query, &wanted);
    OK(store_scan(self->test->store, query, &got));
    if (!bytes_equal(buffer_bytes(&wanted), buffer_bytes(&got)))
        print_error("CELLFS_SEED=%" PRIu64 " differs at step %d\n", self->seed, self->step);
    assert_string_equal(buffer_text(&got), buffer_text(&wanted));
    cfs_buffer_free(&wanted);
    cfs_buffer_free(&got);
}

static void check_everything(run *self)
{
    check_query(self,
                &(cfs_query){.table = "t", .max_versions = CFS_UNLIMITED, .with_deleted = true});
}

static void write_batch(run *self)
{
    batch writes;
    workload_batch(&self->work, &self->table, &writes);
    bool held = batch_apply_to_model(&writes, &self->table, test_clock_ms);
    FAILS(cfs_mutate(self->test->store, writes.mutations, writes.count, &err),
          held ? CFS_OK : CFS_UNMET, "condition");
}

static void set_families(run *self, cfs_verb verb, size_t first, size_t count)
{
    cfs_buffer words = {0};
    for (size_t i = first; i < first + count; i++)
        workload_settings(&self->work, i, &words);
    OK(test_admin(self->test->store, verb, "t", buffer_text(&words)));
    cfs_buffer_free(&words);
    workload_sync_settings(self->test->store, &self->table);
}

static void administer(run *self)
{
    cfs_store *store = self->test->store;
    size_t choice = random_below(&self->work.random, 40);
    if (choice == 0) {
        fixture_reopen(self->test);
    } else if (choice == 1) {
        fixture_crash(self->test);
    } else if (choice == 2) {
        OK(test_admin(store, CFS_PURGE, "t", NULL));
        model_purge(&self->table);
    } else if (choice < 5) {
        set_families(self, CFS_ALTER_TABLE, choice % MODEL_FAMILIES, 1);
    } else if (choice > 32) {
        cfs_bytes key = model_row(random_below(&self->work.random, MODEL_ROWS));
        cfs_command command = {choice % 2 ? CFS_SPLIT : CFS_MERGE, "t", .keys = &key,
                               .key_count = choice != 33};
        cfs_status status = cfs_admin(store, &command, &err);
        if (status != CFS_OK)
            FAILS(status, CFS_INVALID, "no region of table t");
    } else {
        OK(test_admin(store,
                      choice < 7    ? CFS_MAJOR_COMPACT
                      : choice < 10 ? CFS_COMPACT
                                    : CFS_FLUSH,
                      "t", NULL));
    }
    check_everything(self);
}

static void step(run *self)
{
    size_t choice = random_below(&self->work.random, 100);
    if (choice < 50) {
        write_batch(self);
    } else if (choice < 90) {
        random_query read;
        workload_query(&self->work, &read);
        check_query(self, &read.query);
    } else if (choice < 97) {
        test_clock_ms += choice < 94 ? 1 : (int64_t)random_below(&self->work.random, 3) * 1000;
        model_expire(&self->table, test_clock_ms);
    } else {
        administer(self);
    }
}

static void matches_the_model(void **state)
{
    for (uint64_t i = 0; i < test_seed_count(40); i++) {
        run self = {.test = *state,
                    .work = workload_new(test_first_seed() + i),
                    .seed = test_first_seed() + i};
        test_clock_ms = 1800000000000;
        set_families(&self, CFS_CREATE_TABLE, 0, MODEL_FAMILIES);
        for (self.step = 0; self.step < STEPS; self.step++)
            step(&self);
        check_everything(&self);
        OK(test_admin(self.test->store, CFS_DROP_TABLE, "t", NULL));
        fixture_reopen(self.test);
        model_free(&self.table);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {STORE_TEST(matches_the_model)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
