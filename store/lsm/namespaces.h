/* A store's namespaces. Start zeroed. Threads: one at a time. */
#ifndef CFS_LSM_NAMESPACES_H
#define CFS_LSM_NAMESPACES_H

#include "store/base/buffer.h"

typedef struct {
    cfs_buffer names; /* In order, each followed by a zero byte. */
    cfs_buffer properties;
} namespace_list;

bool namespaces_hold(const namespace_list *list, cfs_bytes name);
/* Fills an empty list with another, less one name and plus one; either may be empty.
 * With both, the properties pass from the one to the other. */
cfs_status namespaces_copy(namespace_list *list, const namespace_list *old, const char *removed,
                           const char *added, cfs_error *err);
void namespaces_free(namespace_list *list);

#endif
