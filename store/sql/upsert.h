/* What UPSERT shares with its ON DUPLICATE KEY. It reads all that it needs before it changes
 * anything. */
#ifndef CFS_SQL_UPSERT_H
#define CFS_SQL_UPSERT_H

#include "store/sql/prepared.h"
#include "store/sql/row_writer.h"

/* Adds the column that is named next to the writer's targets. */
cfs_status upsert_parse_target(row_writer *writer, parser *words, cfs_error *err);
/* A result's value, with as many digits as the field can use. */
cfs_bytes upsert_value_for(const table_field *field, sqlite3_stmt *query, size_t column,
                           result_type type, short_text *room);
/* Takes what follows ON DUPLICATE KEY, and commits. */
cfs_status upsert_or_update(row_writer *inserter, const cfs_bytes *values, parser *words,
                            cfs_error *err);

#endif
