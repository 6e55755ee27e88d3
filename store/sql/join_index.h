/* SQLite makes no index of its own on a virtual table, so a join on a plain column would read one
 * table for each row of the other. From the second look-up, this keeps that column's rows by
 * the hash of their value, until the statement ends. */
#ifndef CFS_SQL_JOIN_INDEX_H
#define CFS_SQL_JOIN_INDEX_H

#include "store/sql/table.h"

/* Makes `ranges` the rows where the field may equal `text`, unless it has fewer already. No ranges
 * means every row, and CFS_END none. */
cfs_status join_index_find(sql_table *table, size_t field, cfs_bytes text, cfs_buffer *ranges,
                           cfs_error *err);

/* The same for a search that is made for one row after another. CFS_END if that row is no hit. */
cfs_status join_index_score(sql_table *table, cfs_bytes words, cfs_bytes row, double *score,
                            cfs_error *err);

#endif
