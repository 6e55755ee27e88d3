/* cfs_admin over the embedded store. Threads: any; one at a time for each edit. */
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
/* In admin_settings.c. */
cfs_status admin_apply_settings(edit *change, view *table, const cfs_command *command,
                                cfs_error *err);
cfs_status admin_drop_family(view *table, const char *name, cfs_error *err);
/* Fills in the edit for a verb on a namespace. */
cfs_status admin_edit_namespace(edit *change, const cfs_command *command, cfs_error *err);

/* In admin_snapshot.c. A snapshot holds what is in files, so flush first. */
cfs_status admin_take_snapshot(edit *change, const table_state *table, const char *name,
                               cfs_error *err);
/* Tells the snapshots of a table its new name. */
cfs_status admin_rename_snapshots(edit *change, const view *old, const view *renamed,
                                  cfs_error *err);
/* For how long an open table promises that deletes can be undone; else 0. */
int64_t admin_undo_ms(const view *table, bool only_of_files);
/* Keeps that promise for a table that is about to go, by a snapshot that expires. */
cfs_status admin_leave_snapshot(edit *change, const table_state *table, bool is_emptied,
                                cfs_error *err);
/* Gives the edit's `table` the snapshot's schema and contents. */
cfs_status admin_copy_snapshot(edit *change, view *table, const char *name, cfs_error *err);

#endif
