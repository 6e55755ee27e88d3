/* Row keys and columns as file names. Threads: no shared state. */
#ifndef CFS_QUERY_PATH_NAME_H
#define CFS_QUERY_PATH_NAME_H

#include "store/base/arena.h"
#include "store/base/buffer.h"

enum { PATH_NAME_MAX = 255 };

/* A column is its family, a colon and its qualifier. Text is anything else,
 * such as a query step's argument. */
typedef enum { PATH_ROW, PATH_COLUMN, PATH_TEXT } path_role;

/* Appends the name that a listing shows. True if it had to be shortened. */
bool path_name_encode(cfs_buffer *out, cfs_bytes bytes, path_role role);
/* The same, at any length. */
void path_name_escape(cfs_buffer *out, cfs_bytes bytes, path_role role);
/* Appends the bytes that a name spells. */
void path_name_decode(cfs_buffer *out, cfs_bytes name, path_role role);

/* The same bytes in `memory`, followed by a zero. */
cfs_bytes path_name_decoded(arena *memory, cfs_bytes name, path_role role);
/* Whether a name has the shortened form. If so, sets the start that it shows. */
bool path_name_is_shortened(cfs_bytes name, cfs_bytes *start);

/* Splits at the first colon; false if there is none. */
static inline bool column_split(cfs_bytes name, cfs_column *out)
{
    *out = (cfs_column){.qualifier = name};
    out->whole_family = !bytes_cut(&out->qualifier, ':', &out->family);
    return !out->whole_family;
}

static inline void column_join(cfs_buffer *out, cfs_bytes family, cfs_bytes qualifier)
{
    buffer_add(out, family);
    buffer_add_byte(out, ':');
    buffer_add(out, qualifier);
}

/* The same as column_split, with an error that says what a column looks like. */
cfs_status column_parse(cfs_bytes name, cfs_column *out, cfs_error *err);

#endif
