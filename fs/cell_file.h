/* Open cells, versions and loose files: how writes become exactly one version.
 *
 *  - A handle has its own copy of the file, taken at its first read or write,
 *    so a reader never sees two versions mixed.
 *  - fsync commits a changed copy, and so does a close by the process that
 *    wrote last; a child that only inherited the descriptor commits nothing.
 *    The handle's later commits replace its version, while that is the newest.
 *  - Shells close once before they write, so a file that was only created or
 *    emptied is committed at the last close, unless another version came first.
 *  - An appending handle holds only what it adds, and the store joins that to
 *    the newest version, so appenders never lose each other's lines.
 *
 * A handle is "overtaken" when its column was changed by another since the handle
 * last opened, copied or committed it. Threads: any. */
#ifndef CFS_FS_CELL_FILE_H
#define CFS_FS_CELL_FILE_H

#include "fs/handle.h"

/* `flags` are open's. `is_new` means that the store does not have the file.
 * handle_close frees *out. */
cfs_status cell_file_open(filesystem *fs, node *opened, int flags, bool is_new, handle **out,
                          cfs_error *err);
/* For a write to a deleted version. */
cfs_status cell_file_refuse_deleted(cfs_error *err);
/* `through` is the handle that ftruncate named, or NULL. */
cfs_status cell_file_truncate(filesystem *fs, node *file, handle *through, uint64_t size,
                              cfs_error *err);

#endif
