/* How the shell prints keys, times and values. Threads: only the main one. */
#ifndef CFS_TOOLS_SHELL_FORMAT_H
#define CFS_TOOLS_SHELL_FORMAT_H

#include "store/wire/region.h"

/* A method of HBase's Bytes that turns bytes into text. */
typedef struct formatter formatter;

/* Takes "toLong", or "c(CLASS).toLong". */
cfs_status format_find(cfs_bytes name, const formatter **out, cfs_error *err);
/* Without a formatter, bytes are escaped. Keys take only one that gives text. */
void format_key(cfs_buffer *out, const formatter *how, cfs_bytes key);
cfs_status format_value(cfs_buffer *out, const formatter *how, cfs_bytes bytes, cfs_error *err);
/* A cell of hbase:meta. */
void format_meta_value(cfs_buffer *out, const cfs_cell *cell);
void format_region(cfs_buffer *out, const named_region *region);
/* In local time. */
void format_timestamp(cfs_buffer *out, int64_t ms);

#endif
