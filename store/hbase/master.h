/* Finding the master and hbase:meta, and calling the master. Threads: any. */
#ifndef CFS_HBASE_MASTER_H
#define CFS_HBASE_MASTER_H

#include "store/hbase/link.h"

/* Learns the other contacts from the given one, or says within seconds what is wrong with that. */
cfs_status master_introduce(cluster *self, cfs_error *err);
/* One try. The address is empty while no server has it. */
cfs_status master_find_meta(cluster *self, address *out, cfs_error *err);

/* These try again while that is safe. The first is for calls that change nothing. */
cfs_status master_ask(call *question, const void *request, cfs_error *err);
cfs_status master_tell(call *order, const void *request, cfs_error *err);
/* For a change whose reply names a procedure: returns when that is done. */
cfs_status master_change(cluster *self, const char *method, const void *request, cfs_error *err);
/* *out is part of the question's reply, or NULL. The caller frees the question. */
cfs_status master_ask_status(cluster *self, call *question, const Wire__Cluster **out,
                             cfs_error *err);

#endif
