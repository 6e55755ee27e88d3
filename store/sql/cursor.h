/* Reads a table's rows by a plan, and holds the cells of one. */
#ifndef CFS_SQL_CURSOR_H
#define CFS_SQL_CURSOR_H

#include "store/sql/plan.h"

typedef struct {
    cfs_column column;
    uint64_t seen_in_row; /* The rest is of that row. */
    size_t start, len;
    bool is_line;
} cursor_slot;

/* Start zeroed. */
typedef struct {
    const scan_plan *plan;
    cfs_buffer slots;   /* One for each cell that is used, in the order of a row's. */
    cfs_buffer columns; /* The same, as a query takes them. */
    cfs_buffer slot_of_field;
    bound_plan bound;

    /* A scan of some columns passes over rows that lack them all. Then `rows` goes beside it. */
    cfs_query rows_query;
    cfs_scan *cells, *rows;
    cfs_cell next;
    bool has_next, is_at_end;

    uint64_t row_number;
    size_t key_len;
    cfs_buffer row; /* Its key, and then its values. */
    double score;
    bool has_score, has_parts;
    typed_value parts[DECLARATION_MAX_KEY_PARTS];
} cursor;

/* Both leave it on a row, or at the end. */
cfs_status cursor_start(cursor *self, const scan_plan *plan, sqlite3_value **operands,
                        cfs_error *err);
cfs_status cursor_next(cursor *self, cfs_error *err);
cfs_status cursor_give(cursor *self, size_t field, sqlite3_context *result, cfs_error *err);
void cursor_free(cursor *self);

#endif
