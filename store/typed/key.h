/* The row key that a declared key's values make. Keys sort as the values do, and show them:
 *
 *     text, dates, truths    as they are
 *     integers from 0        padded with zeros to the type's width
 *     all else, and DESC     something that sorts, then = and the value
 *
 * A part that is not the last ends in a comma; text and dates, in a zero byte. A view reads keys
 * that others made: parts as plain text, which end in a zero byte unless they are CHAR(n).
 * Threads: no shared state. */
#ifndef CFS_TYPED_KEY_H
#define CFS_TYPED_KEY_H

#include "store/typed/declaration.h"

/* Whether keys sort by their values, so that ranges can be made of those. */
bool key_is_ordered(const declaration *table);
/* Appends a part, with its end. False if it is text that holds that end. */
bool key_add_part(const declaration *table, size_t part, const typed_value *value, cfs_buffer *out);
/* Replaces *out by the key of these texts, one a part. */
cfs_status key_build(const declaration *table, const cfs_bytes *texts, cfs_buffer *out,
                     cfs_error *err);
/* Sets a value for each part. They borrow from the key. */
cfs_status key_split(const declaration *table, cfs_bytes key, typed_value *values,
                     cfs_buffer *scratch, cfs_error *err);

#endif
