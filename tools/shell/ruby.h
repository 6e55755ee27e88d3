/* The interpreter: mruby without its access to files, sockets and processes, and with the
 * shell's commands. Threads: only the main one. */
#ifndef CFS_TOOLS_SHELL_RUBY_H
#define CFS_TOOLS_SHELL_RUBY_H

#include "tools/prompt.h"

typedef struct ruby ruby;

typedef struct {
    cfs_store *store;
    prompt *keyboard;
    bool stops_at_errors;
} ruby_options;

/* Close it even if this fails. */
cfs_status ruby_open(const ruby_options *options, ruby **out, cfs_error *err);
void ruby_close(ruby *self); /* Accepts NULL. */

typedef struct {
    cfs_bytes text;
    size_t first_line; /* 0 if it was typed. */
    size_t line_count;
    bool is_last;              /* No more lines will come. */
    bool goes_on;              /* By the look of it, the next line belongs to it. */
    bool last_line_may_be_new; /* And nothing says that of this one. */
} statement;

typedef enum {
    RUBY_WANTS_MORE,
    RUBY_WANTS_STRING_END,
    RUBY_LEAVES_LAST_LINE, /* What came before that was never finished, and has been reported. */
    RUBY_DONE,
    RUBY_EXITS,
    RUBY_LOST_STORE,
} ruby_outcome;

/* Runs a statement, unless it is unfinished, and prints its result or its error. */
ruby_outcome ruby_run(ruby *self, const statement *source, int *exit_status);

#endif
