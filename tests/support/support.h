/* What the C tests share: scratch stores, a settable clock, seeded randomness. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* error.h has the one that the store uses. */

#include <stdatomic.h>
#include <stdlib.h>

#include "store/base/buffer.h"
#include "store/base/env.h"

/* These pass `err`, a cfs_error that every test may use, to `call`. */
extern _Thread_local cfs_error err;
#define OK(call) support_expect(call, CFS_OK, "", #call, __FILE__, __LINE__)
#define FAILS(call, status, words) support_expect(call, status, words, #call, __FILE__, __LINE__)
void support_expect(cfs_status got, cfs_status wanted, const char *words, const char *call,
                    const char *file, int line);

#define ASSERT_TEXT(bytes, text) support_expect_text(bytes, text, __FILE__, __LINE__)
void support_expect_text(cfs_bytes got, const char *wanted, const char *file, int line);

/* The system's disk, with a clock that stands at `test_clock_ms`. */
extern atomic_int_fast64_t test_clock_ms;
cfs_env test_env(void);

typedef struct {
    char path[256];
    cfs_env env;
    cfs_options options;
    cfs_store *store;
} fixture;

/* cmocka set-up and tear-down: *state is a fixture with an open, empty store. */
int fixture_setup(void **state);
int fixture_teardown(void **state);
#define STORE_TEST(name) cmocka_unit_test_setup_teardown(name, fixture_setup, fixture_teardown)

void fixture_reopen(fixture *test);
/* Reopens from the files as they are now, as after kill -9. */
void fixture_crash(fixture *test);
/* The first half of that: leaves the files, and no open store. */
void fixture_kill(fixture *test);
/* The path of the store's last file with this suffix, until the next call. */
const char *fixture_last_file(const fixture *test, const char *suffix);
void flip_bit(const char *path, long offset);
long size_of(const char *path);
void remove_directory(const char *path); /* With all in it. */

/* Settings are words such as "OPEN=TRUE f:VERSIONS=3 g". */
cfs_status test_admin(cfs_store *store, cfs_verb verb, const char *target, const char *settings);
cfs_status test_put(cfs_store *store, const char *table, const char *row, const char *column,
                    const char *value);
/* Applies one op to `column`, which is "family:qualifier". */
cfs_status test_apply(cfs_store *store, const char *table, const char *row, const char *column,
                      cfs_op *op);
/* "row/f:q=value" words, until the next call on this thread; or "! message". */
const char *test_scan(cfs_store *store, cfs_query query);
uint64_t test_stat(cfs_store *store, const char *table, const char *name);

typedef struct {
    uint64_t state;
} random_source;

uint64_t random_next(random_source *random);
/* From 0 up to, and without, `limit`. */
size_t random_below(random_source *random, size_t limit);
/* Seeded tests run seeds CELLFS_SEED (1) onwards, `quick` times CELLFS_EFFORT (1) of them. */
uint64_t test_first_seed(void);
uint64_t test_seed_count(uint64_t quick);

#endif
