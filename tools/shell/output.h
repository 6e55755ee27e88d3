/* The shell's stdout. Off a terminal it is HBase's, to the byte; on one it is fitted to the
 * width, and holds nothing that a terminal would obey. Threads: only the main one. */
#ifndef CFS_TOOLS_SHELL_OUTPUT_H
#define CFS_TOOLS_SHELL_OUTPUT_H

#include "store/base/buffer.h"

/* Looks at what stdout is now. Call before each statement. */
void output_measure(void);
bool output_is_terminal(void);

void output_text(cfs_bytes text);
__attribute__((format(printf, 1, 2))) void output_line(const char *format, ...);
/* A line of a table of two columns. */
void output_pair(cfs_bytes left, cfs_bytes right, bool is_header);
void output_row_count(uint64_t count);

/* Appends bytes with HBase's \xNN escapes. A terminal is shown text in any script,
 * and a key so that it can be pasted between double quotes. */
void output_escape(cfs_buffer *out, cfs_bytes bytes, bool is_key);
/* The same as off a terminal. */
void output_escape_all(cfs_buffer *out, cfs_bytes bytes);
/* Undoes that. */
void output_unescape(cfs_buffer *out, cfs_bytes text);

#endif
