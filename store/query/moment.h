/* Times as people type them. Threads: no shared state. */
#ifndef CFS_QUERY_MOMENT_H
#define CFS_QUERY_MOMENT_H

#include "store/cellfs.h"

/* Milliseconds, @SECONDS, or ISO 8601, which is local time unless it has a zone.
 * Ten bare digits are refused: they are surely seconds. */
cfs_status moment_parse(cfs_bytes text, int64_t *ms, cfs_error *err);

#endif
