/* The functions and collations that we add to SQLite's, or put in their place. */
#ifndef CFS_SQL_FUNCTIONS_H
#define CFS_SQL_FUNCTIONS_H

#include "store/sql/session.h"

enum { FUNCTION_MAX_ARGUMENTS = 3 };

/* False when out of memory. */
bool functions_register(sql_session *session);
/* Registers a coprocessor's function, or gives CFS_END. */
cfs_status functions_load(sql_session *session, cfs_bytes name, cfs_error *err);

/* A call in which no argument is NULL. Unless it gives a result, that is NULL. */
typedef struct {
    sqlite3_context *result;
    sql_session *session;
    int variant;
    int count;
    sqlite3_value **values;
    cfs_bytes texts[FUNCTION_MAX_ARGUMENTS];
    cfs_buffer text; /* For function_give_text. */
} function_call;

typedef struct {
    const char *name;
    int least, most; /* Arguments. */
    cfs_status (*run)(function_call *call, cfs_error *err);
    int variant;
} sql_function;

/* Each goes up to one with no name. */
extern const sql_function text_functions[], date_functions[];
bool aggregates_register(sql_session *session);

enum { DOWN, INWARD, NEAREST, UP }; /* The variants of a rounding. */

cfs_status function_round_number(function_call *call, cfs_error *err);
cfs_status function_give_text(function_call *call, cfs_error *err);
cfs_status function_read_integer(const function_call *call, int argument, int64_t *out,
                                 cfs_error *err);

/* Ends the statement with the failure. */
void function_fail(sqlite3_context *result, sql_session *session, const char *name, cfs_error *err);

#endif
