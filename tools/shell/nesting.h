/* Guesses, line by line, whether a Ruby statement goes on. The parser has the last word; this
 * speaks where it cannot: after an error, and in a statement too long to parse at each line.
 * Threads: no shared state. */
#ifndef CFS_TOOLS_SHELL_NESTING_H
#define CFS_TOOLS_SHELL_NESTING_H

#include "store/base/buffer.h"

/* Start zeroed. */
typedef struct {
    size_t brackets, blocks;
    bool continues;
} nesting;

/* Whether a block or bracket is open after this line, or it ends in a comma or the like. */
bool nesting_take_line(nesting *self, cfs_bytes line);

#endif
