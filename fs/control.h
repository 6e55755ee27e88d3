/* Control names: they open by name, and are never listed. One table in
 * control.c has them all, and .help is made from it. Threads: no shared state. */
#ifndef CFS_FS_CONTROL_H
#define CFS_FS_CONTROL_H

#include "fs/control_lines.h"
#include "fs/place.h"
#include "store/query/report.h"

typedef cfs_status control_reader(filesystem *fs, const place *at, cfs_buffer *out, cfs_error *err);
/* Appends the names in key order, each ended by a zero byte. */
typedef cfs_status control_lister(filesystem *fs, const place *at, cfs_buffer *names,
                                  cfs_error *err);
/* Takes all the lines, or stops at the one that fails. What it appends to
 * `answer` is what the same descriptor reads next. */
typedef cfs_status control_writer(filesystem *fs, const place *at, line_source *lines,
                                  cfs_buffer *answer, cfs_error *err);

typedef struct control {
    const char *name;
    unsigned parents; /* A bit for each node_kind that has it. */
    node_kind kind;
    bool takes_column;

    control_reader *read; /* For a short text, or else: */
    const report_type *report;

    control_lister *list; /* For a directory whose arguments can be known. */

    control_writer *write;
    bool stops_at_failure; /* Its input is one stream, which must get no holes. */
    bool is_interruptible;
    const char *help;
} control;

const control *control_find(node_kind parent, bool in_result, cfs_bytes name);

static inline bool control_is_readable(const control *self)
{
    return self->read || self->report;
}

/* In control_row.c. */
control_reader control_read_key, control_read_counter;
control_writer control_write_counter, control_write_mutations;

/* In control_table.c. */
control_reader control_read_state, control_read_stats, control_read_regions;
control_writer control_write_commands;

/* In control_schema.c. */
control_reader control_read_schema;
control_writer control_write_schema;

/* In control_call.c. */
control_reader control_read_call;
control_lister control_list_calls;

/* In control_put.c. */
control_writer control_write_cells;

#endif
