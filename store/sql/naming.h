/* Finding the table, view or namespace that a statement means: exactly, or else alone in any case.
 * What these give lives as long as the statement. */
#ifndef CFS_SQL_NAMING_H
#define CFS_SQL_NAMING_H

#include "store/sql/session.h"

/* Before a view's name, it names the namespace's property that holds the view's SELECT. */
#define VIEW_PROPERTY "cellfs.view."

typedef struct {
    const char *space, *name;
    const char *table;  /* Both, as the store takes them. */
    cfs_schema *schema; /* If it is a table. The caller frees it. */
    const char *select; /* If it is a view made of a query. */
} named;

cfs_status naming_find_space(sql_session *self, cfs_bytes space, const char **out, cfs_error *err);
/* Takes [SPACE.]NAME or SPACE:NAME. If there is none such, it gives CFS_NOT_FOUND, and *out has the
 * name as it would be made. */
cfs_status naming_find(sql_session *self, parser *words, const char *usual_space, named *out,
                       cfs_error *err);
/* Appends the names of a namespace's tables and views, each followed by a zero byte. */
cfs_status naming_list(sql_session *self, const char *space, cfs_buffer *names, cfs_error *err);

#endif
