/* A test of some bytes: HBase's comparators, each with its relation.
 * Threads: any may share one; each needs its own scratch. */
#ifndef CFS_MODEL_COMPARATOR_H
#define CFS_MODEL_COMPARATOR_H

#include "store/base/arena.h"
#include "store/model/regex.h"

typedef enum {
    COMPARE_BINARY,
    COMPARE_PREFIX,    /* Only as many bytes as the operand has. */
    COMPARE_SUBSTRING, /* This and the rest are equal on a match, and unequal otherwise. */
    COMPARE_REGEX,
    COMPARE_REGEX_ANY_CASE,
} comparator_kind;

typedef struct {
    comparator_kind kind;
    cfs_relation relation;
    cfs_bytes operand;
    regex *pattern; /* Owned: regex_free it. */
} comparator;

/* Give it all but `pattern`. The operand is borrowed, or replaced by one in `memory`. */
cfs_status comparator_prepare(comparator *self, arena *memory, cfs_error *err);
cfs_status comparator_test(const comparator *self, cfs_bytes subject, match_scratch *scratch,
                           bool *passes, cfs_error *err);

#endif
