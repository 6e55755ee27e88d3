/* Times as people type them. Threads: no shared state. */
#ifndef CFS_QUERY_MOMENT_H
#define CFS_QUERY_MOMENT_H

#include "store/cellfs.h"

/* Milliseconds, @SECONDS, or ISO 8601, which is local time unless it has a zone.
 * Ten bare digits are refused: they are surely seconds. */
cfs_status moment_parse(cfs_bytes text, int64_t *ms, cfs_error *err);
/* ISO 8601 alone, as microseconds since 1970. Without a zone it is UTC, unless `is_local`. */
bool moment_parse_iso(cfs_bytes text, bool is_local, int64_t *us);

#endif
