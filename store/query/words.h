/* The words of a control line. Blanks part them and ; parts statements. "..."
 * and '...' keep those, and backslash escapes work except within '...'.
 * Threads: no shared state. */
#ifndef CFS_QUERY_WORDS_H
#define CFS_QUERY_WORDS_H

#include "store/base/arena.h"
#include "store/base/buffer.h"

/* Takes one statement off *line, and makes `words` its cfs_bytes, which live in
 * `memory` and end in a zero byte. A statement that starts with # is a comment
 * to the end of the line. */
cfs_status words_split(cfs_bytes *line, arena *memory, cfs_buffer *words, cfs_error *err);
/* Appends text so that it reads back as one word. */
void words_quote(cfs_buffer *out, cfs_bytes word);

#endif
