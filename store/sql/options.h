/* What follows a table's columns: NAME=VALUE for it and its families, and SPLIT ON. */
#ifndef CFS_SQL_OPTIONS_H
#define CFS_SQL_OPTIONS_H

#include "store/sql/session.h"

/* Start zeroed. Their texts live as long as the statement. */
typedef struct {
    cfs_buffer given, settings; /* Of cfs_setting. */
    cfs_buffer splits;          /* Of cfs_bytes. */
} table_options;

/* Reads to the end of the statement, and completes the declaration. */
cfs_status options_parse(table_options *self, parser *words, declaration *declared, cfs_error *err);
/* Alters the table, or with no `schema` creates it, with the options and any declaration. */
cfs_status options_apply(table_options *self, sql_session *session, const char *table,
                         const cfs_schema *schema, const declaration *declared, cfs_error *err);
void options_free(table_options *self);

#endif
