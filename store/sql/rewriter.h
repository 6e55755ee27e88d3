/* What the two passes of a rewrite share: the first finds the tables, the second writes.
 * Private to this directory. */
#ifndef CFS_SQL_REWRITER_H
#define CFS_SQL_REWRITER_H

#include "store/sql/rewrite.h"

typedef struct {
    const token *first;
    token *end;
    cfs_bytes text; /* What stands for those tokens. */
} table_mention;

typedef struct {
    sql_session *session;
    const char *space;
    size_t view_depth;
    cfs_buffer mentions; /* In order. */
    size_t mentions_passed;
    cfs_buffer aliases, query_names; /* Of cfs_bytes: what tables go by, and what WITH defines. */
    const token *zero_start;         /* Of the SUBSTR being written. */
    size_t depth;
    cfs_buffer *out;
} rewriter;

cfs_status rewriter_run(rewriter *self, token *from, const token *to, bool starts_at_table,
                        cfs_error *err);
cfs_status rewriter_find_tables(rewriter *self, token *from, const token *to, bool starts_at_table,
                                cfs_error *err);
bool rewriter_is_alias(const rewriter *self, cfs_bytes name);
cfs_status rewriter_add_range(rewriter *self, token *from, const token *to, cfs_error *err);
/* Writes the value, or else the token, that starts at *at, and passes it. */
cfs_status rewriter_add_value(rewriter *self, token **at, cfs_error *err);
/* The same for the atoms up to `end`, between two texts. */
cfs_status rewriter_add_wrapped(rewriter *self, const char *opening, token **at, const token *end,
                                const char *closing, cfs_error *err);
/* Writes the name that starts at *at, perhaps with dots, and passes it. */
cfs_status rewriter_add_name(rewriter *self, token **at, cfs_error *err);
/* The type of the declared column that a name ending in this token may be; or NULL. */
const sql_type *rewriter_type_of(const rewriter *self, const token *last);

#endif
