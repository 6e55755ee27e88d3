/* HBase's serialized filters and comparators. Threads: no shared state. */
#ifndef CFS_WIRE_FILTER_H
#define CFS_WIRE_FILTER_H

#include "store/model/comparator.h"
#include "store/wire/message.h"

/* As filter_add. `memory` is for the time of the call. */
cfs_status wire_read_filter(const Wire__Pair *serialized, arena *memory, cfs_filter **filter,
                            cfs_error *err);
/* These two fill in their parts of *test, which then borrows from `memory`. */
cfs_status wire_read_relation(Wire__Relation relation, comparator *test, cfs_error *err);
cfs_status wire_read_comparator(const Wire__Pair *serialized, arena *memory, comparator *test,
                                cfs_error *err);

#endif
