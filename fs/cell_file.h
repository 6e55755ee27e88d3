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

/* `flags` are open's. `is_new` means that the store does not have the file. */
cfs_status cell_file_open(filesystem *fs, node *opened, int flags, bool is_new, handle **out,
                          cfs_error *err);
cfs_status cell_file_refuse_deleted(cfs_error *err);
/* `through` is the handle that ftruncate named, or NULL. */
cfs_status cell_file_truncate(filesystem *fs, node *file, handle *through, uint64_t size,
                              cfs_error *err);
/* `mtime_ns` NULL means now. */
cfs_status cell_file_set_mtime(filesystem *fs, node *file, const int64_t *mtime_ns, cfs_error *err);

/* The size of the handle's own copy, or with NULL of any handle's; false if there is none. */
bool cell_file_size(filesystem *fs, node *file, handle *through, uint64_t *size);
/* Whether an open handle is yet to commit the file. */
bool cell_file_is_awaited(filesystem *fs, const node *file);
/* With the mount's lock held. */
bool cell_file_has_writer(const node *file);

/* Stops a file's handles while it is renamed or removed. NULL if it has none,
 * which the calls below accept. */
typedef struct open_cell open_cell;
open_cell *cell_file_hold(filesystem *fs, node *file);
void cell_file_let_go(open_cell *held);
/* Commits what the handles have changed. */
cfs_status cell_file_settle(open_cell *held, cfs_error *err);
/* Gives each handle its copy now, since the file is about to go. */
void cell_file_preserve(open_cell *held);
/* After a rename, the handles' later commits replace the version that it made. */
void cell_file_adopt(open_cell *held, int64_t timestamp);

#endif
