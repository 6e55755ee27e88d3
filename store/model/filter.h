/* The tree behind a cfs_filter. filter_parse.c builds it, filter_run.h applies
 * it, and plan.h narrows scans by it. Threads: any, once it is built. */
#ifndef CFS_MODEL_FILTER_H
#define CFS_MODEL_FILTER_H

#include "store/model/comparator.h"

enum { FILTER_MAX_DEPTH = 100, FILTER_MAX_NODES = 10000, FILTER_MAX_BYTES = 1 << 20 };

typedef enum {
    FILTER_AND,
    FILTER_OR,
    FILTER_SKIP,
    FILTER_WHILE,
    FILTER_ROW,
    FILTER_PREFIX,
    FILTER_INCLUSIVE_STOP,
    FILTER_PAGE,
    FILTER_FAMILY,
    FILTER_QUALIFIER,
    FILTER_VALUE,
    FILTER_TIMESTAMPS,
    FILTER_COLUMN_PREFIX,
    FILTER_COLUMN_PREFIXES,
    FILTER_COLUMN_RANGE,
    FILTER_COLUMN_VALUE,
    FILTER_SINGLE_COLUMN,
    FILTER_SINGLE_COLUMN_EXCLUDE,
    FILTER_DEPENDENT_COLUMN,
    FILTER_KEY_ONLY,
    FILTER_FIRST_KEY_ONLY,
    FILTER_COLUMN_PAGINATION,
    FILTER_COLUMN_COUNT,
} filter_kind;

/* A filter's arguments are kept by type, each in the order in which it takes them. */
typedef struct filter_node {
    filter_kind kind;
    size_t index; /* Within the whole tree. */
    struct filter_node *first_child, *next;
    cfs_bytes *strings;
    int64_t *numbers;
    size_t string_count, number_count;
    bool flags[2];
    bool has_comparator;
    comparator test;
} filter_node;

#define FILTER_BIT(kind) (UINT32_C(1) << (kind))

struct cfs_filter {
    filter_node *root;
    cfs_buffer nodes; /* Of filter_node *, by index. */
    uint32_t kinds;   /* A FILTER_BIT for each that occurs. */
    arena memory;
};

enum {
    /* What these let through depends on the rows that came before. */
    FILTERS_IN_ORDER =
        FILTER_BIT(FILTER_PAGE) | FILTER_BIT(FILTER_WHILE) | FILTER_BIT(FILTER_COLUMN_COUNT),
    /* These can end the scan on seeing a cell, even one that is not shown. */
    FILTERS_WATCHING_CELLS = FILTER_BIT(FILTER_WHILE) | FILTER_BIT(FILTER_COLUMN_COUNT),
    /* These take cells back once they have seen the whole row. */
    FILTERS_REMOVING_CELLS =
        FILTER_BIT(FILTER_SINGLE_COLUMN_EXCLUDE) | FILTER_BIT(FILTER_DEPENDENT_COLUMN),
    FILTERS_NEEDING_WHOLE_ROWS =
        FILTERS_REMOVING_CELLS | FILTER_BIT(FILTER_SINGLE_COLUMN) | FILTER_BIT(FILTER_SKIP),
};

/* `filter` may be NULL. */
static inline bool filter_has(const cfs_filter *filter, uint32_t kinds)
{
    return filter && (filter->kinds & kinds);
}

/* Whether a query's rows can be told only by reading them all from its start. */
static inline bool query_is_in_order(const cfs_query *query)
{
    return query->row_limit > 0 || filter_has(query->filter, FILTERS_IN_ORDER);
}

#endif
