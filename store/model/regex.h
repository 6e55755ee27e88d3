/* Regular expressions over bytes read as UTF-8, as Java's are in HBase: they
 * match anywhere, and `.` takes a newline too. A match cannot hang.
 * Threads: any may share a regex; each needs its own scratch. */
#ifndef CFS_MODEL_REGEX_H
#define CFS_MODEL_REGEX_H

#include "store/base/buffer.h"

typedef struct regex regex;

/* Start zeroed. */
typedef struct {
    struct regex_workspace *workspace;
    cfs_buffer text;
} match_scratch;

void match_scratch_free(match_scratch *scratch);

/* `any_case` folds ASCII letters only. */
cfs_status regex_compile(cfs_bytes pattern, bool any_case, regex **out, cfs_error *err);
void regex_free(regex *self); /* Accepts NULL. */
/* CFS_INVALID if it takes too long to tell. */
cfs_status regex_match(const regex *self, cfs_bytes subject, match_scratch *scratch, bool *matches,
                       cfs_error *err);

#endif
