/* cfs_admin over the embedded store. */
#ifndef CFS_LSM_ADMIN_H
#define CFS_LSM_ADMIN_H

#include "store/lsm/edit.h"

cfs_status admin_run(backend *base, const cfs_command *command, cfs_error *err);

/* Fills in the edit for one of the three verbs on namespaces. */
cfs_status admin_edit_namespace(edit *change, const cfs_command *command, cfs_error *err);

#endif
