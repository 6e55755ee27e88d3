/* Rows as JSON objects: {"row":"k","f:a":"v"}. Bytes that are not UTF-8 become
 * {"base64":"..."}, or in a column's name the %XX of a listing.
 * Threads: no shared state. */
#ifndef CFS_QUERY_JSON_FORMAT_H
#define CFS_QUERY_JSON_FORMAT_H

#include "store/base/buffer.h"

void json_format_text(cfs_buffer *out, cfs_bytes bytes);
void json_format_row_start(cfs_buffer *out, cfs_bytes row);
void json_format_column(cfs_buffer *out, const cfs_cell *cell, cfs_buffer *scratch);
void json_format_cell(cfs_buffer *out, const cfs_cell *cell, cfs_buffer *scratch);
void json_format_row_end(cfs_buffer *out);

/* Whether a column's name is written with %XX: if it is not UTF-8, or would
 * read back as such a name. */
bool json_format_escapes_name(cfs_bytes name);

#endif
