/* A query put together from steps, as a path or `cellfs export` gives them.
 * Their order does not matter, and repeating one narrows further.
 * Threads: one at a time while it is built; then any. It must not move. */
#ifndef CFS_QUERY_SELECTION_H
#define CFS_QUERY_SELECTION_H

#include "store/base/arena.h"
#include "store/base/buffer.h"

/* Start zeroed. */
typedef struct {
    cfs_query query; /* Whole, but for its table, after each step. */

    cfs_range prefixed;
    cfs_buffer starts, stops; /* Of cfs_bytes; which end each is depends on `reverse`. */
    cfs_range rows;
    cfs_buffer columns, predicates;
    cfs_filter *filter;
    arena memory;
} selection;

typedef struct {
    const char *name;
    const char *argument; /* What the help calls it; NULL if it takes none. */
    const char *help;
    cfs_status (*add)(selection *self, cfs_bytes argument, cfs_error *err);
} selection_step;

/* Up to one with no name. */
extern const selection_step selection_steps[];

const selection_step *selection_find_step(cfs_bytes name);
/* The argument is spelled as in a path, and is copied. */
cfs_status selection_add(selection *self, const selection_step *step, cfs_bytes argument,
                         cfs_error *err);
void selection_free(selection *self);

/* COLUMN, or COLUMN:toLong for 8-byte counters. The result borrows from `decoded`. */
cfs_status selection_parse_number_column(cfs_bytes decoded, cfs_column *column, bool *as_long,
                                         cfs_error *err);

#endif
