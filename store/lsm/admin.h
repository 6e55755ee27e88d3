/* cfs_admin over the embedded store. */
#ifndef CFS_LSM_ADMIN_H
#define CFS_LSM_ADMIN_H

#include "store/lsm/edit.h"

cfs_status admin_run(backend *base, const cfs_command *command, cfs_error *err);

typedef cfs_status admin_editor(edit *change, table_state *table, const void *context,
                                cfs_error *err);

/* Makes and commits an edit while no write is under way. `table` is claimed, or NULL. */
cfs_status admin_change(lsm *store, table_state *table, admin_editor *fill_in, const void *context,
                        cfs_error *err);

/* Adds a table with no name and no families yet. */
cfs_status admin_new_table(edit *change, view **out, cfs_error *err);
cfs_status admin_truncate(edit *change, view *table, cfs_error *err);
/* Fills in the edit for one of the three verbs on namespaces. */
cfs_status admin_edit_namespace(edit *change, const cfs_command *command, cfs_error *err);

#endif
