/* Guesses, line by line, whether a Ruby statement goes on. The parser has the last word; this
 * speaks where it cannot: after an error, and in a statement too long to parse at each line.
 * Threads: no shared state. */
#ifndef CFS_TOOLS_SHELL_NESTING_H
#define CFS_TOOLS_SHELL_NESTING_H

#include "store/base/buffer.h"

/* Start zeroed. */
typedef struct {
    size_t brackets, blocks;
    uint64_t braces_of_blocks; /* A bit for each open bracket, the innermost lowest. */
    bool continues;
} nesting;

void nesting_take_line(nesting *self, cfs_bytes line);

/* Whether the next line surely belongs to the statement. A bracket may have been left open by
 * mistake. */
static inline bool nesting_goes_on(const nesting *self)
{
    return self->blocks || self->braces_of_blocks || self->continues;
}

/* Whether the line could end a string or a here-document that began before it. */
bool nesting_may_end_string(cfs_bytes line);

#endif
