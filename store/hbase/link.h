/* One call to one server. A connection carries one call at a time, and is kept for the next.
 * Threads: one at a time per call. */
#ifndef CFS_HBASE_LINK_H
#define CFS_HBASE_LINK_H

#include "store/hbase/cluster.h"

typedef enum { CLIENT_SERVICE, MASTER_SERVICE, ADMIN_SERVICE, META_SERVICE } service;

/* What a failure says about trying again. */
typedef enum {
    TROUBLE_LASTS,
    TROUBLE_PASSES, /* And the call had no effect. */
    TROUBLE_UNSURE, /* It may pass, but the call may have had its effect. */
} trouble;

/* Set the first four, and leave the rest zeroed. It can be used again. */
typedef struct {
    cluster *owner;
    service kind;
    const char *method;
    const ProtobufCMessageDescriptor *reply_type;
    cfs_bytes block; /* Cells to send. */
    int timeout_ms;  /* 0 is a minute. */

    address server;
    bool is_pending;
    int socket;
    trouble trouble;
    void *reply; /* These last until the next reply. */
    cfs_bytes cells;
    cfs_buffer frame;
    arena memory;
} call;

#define CALL(owner_, kind_, method_, reply_) \
    ((call){owner_, kind_, method_, .reply_type = &wire__##reply_##__descriptor})

/* Between these two, other calls can be under way. */
cfs_status link_send(call *self, const address *server, const void *request, cfs_error *err);
cfs_status link_receive(call *self, cfs_error *err);
cfs_status link_run(call *self, const address *server, const void *request, cfs_error *err);
void link_free(call *self); /* Abandons a pending one. */
void links_close(cluster *self);

/* An exception as our failure. */
cfs_status failure_of(cfs_bytes class_name, cfs_bytes text, trouble *out, cfs_error *err);

/* Start zeroed. */
typedef struct {
    int64_t deadline_us;
    int pause_ms;
} patience;

/* After the failure in *err: pauses for longer each time, or gives up with that failure. */
cfs_status patience_wait(patience *self, cfs_error *err);

#endif
