/* Phoenix's SQL over a store, on SQLite's engine. docs/sql.md has the language.
 * Threads: one at a time per session. */
#ifndef CFS_SQL_SQL_H
#define CFS_SQL_SQL_H

#include "store/cellfs.h"

typedef struct sql_session sql_session;

typedef enum { SQL_NULL, SQL_LITERAL, SQL_TEXT } sql_kind; /* A literal is a number or a truth. */

typedef struct {
    sql_kind kind;
    cfs_bytes text;
} sql_value;

/* Takes a result: the columns' names, and then each row. The values last for the call. */
typedef cfs_status sql_sink(void *context, bool is_header, const sql_value *values, size_t count,
                            cfs_error *err);

/* The store is borrowed until the close. */
cfs_status sql_open(cfs_store *store, sql_session **out, cfs_error *err);
void sql_close(sql_session *self); /* Accepts NULL. */

/* Runs one statement, without its semicolon. *changed is how many rows it wrote or deleted, or
 * -1 if it is not of that kind. */
cfs_status sql_run(sql_session *self, cfs_bytes statement, sql_sink *sink, void *context,
                   int64_t *changed, cfs_error *err);

/* Takes a statement and its end off *rest. False if it may go on in text yet to come; then
 * *scanned, which starts as 0, saves reading it all again. */
bool sql_take_statement(cfs_bytes *rest, size_t *scanned, cfs_bytes *statement);

#endif
