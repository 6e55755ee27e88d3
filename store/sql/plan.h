/* Which of a query's conditions go down into a table's scan. SQLite tests them again, so the
 * scan may give too many rows, but never too few. */
#ifndef CFS_SQL_PLAN_H
#define CFS_SQL_PLAN_H

#include "store/sql/table.h"

#define PLAN_MARK "cellfs" /* Tells our plans from others in SQLite's explanation. */

enum { PLAN_MAX_TERMS = 40 };

typedef enum {
    TERM_ROW_KEY,
    TERM_KEY_EQUAL,
    TERM_KEY_BOUND,
    TERM_CELL,
    TERM_JOIN,
    TERM_SEARCH
} term_role;

typedef struct {
    term_role role;
    size_t field;
    cfs_relation relation;
    bool is_like; /* Its operand is a pattern. */
    bool is_constant;
    const char *shown; /* The operand, for EXPLAIN. */
} plan_term;

typedef struct {
    sql_table *table;
    uint64_t fields_used; /* The last bit stands for all the later ones too. */
    size_t equal_parts;   /* The leading terms fix that many parts of the key. */
    bool reverse, is_point;
    const index_definition *index;
    size_t term_count;
    plan_term terms[]; /* In the order of their operands. */
} scan_plan;

static inline bool plan_uses_field(const scan_plan *self, size_t field)
{
    return self->fields_used >> MIN(field, 63) & 1;
}

/* SQLite's xBestIndex. The plan's number is its place in the session's. */
int plan_choose(sql_table *table, sqlite3_index_info *info);

/* The query for a plan's operands. */
typedef struct {
    cfs_query query;
    cfs_predicate predicates[2 * PLAN_MAX_TERMS];
    cfs_buffer prefix, scratch, ranges;
    bool key_is_open; /* The prefix ends short of the parts that the plan fixes. */
    arena memory;
} bound_plan;

/* CFS_END if no row can match. Start *out zeroed; it can be used again. */
cfs_status plan_bind(const scan_plan *self, sqlite3_value **operands, bound_plan *out,
                     cfs_error *err);
void bound_plan_free(bound_plan *self);

#endif
