/* All the handles of one stored file, for the requests that name the file and no handle.
 * It lasts while it has handles or is held. Threads: any. */
#ifndef CFS_FS_OPEN_CELL_H
#define CFS_FS_OPEN_CELL_H

#include "fs/handle.h"

typedef struct open_cell open_cell;

/* `mtime_ns` NULL means now. */
cfs_status open_cell_set_mtime(filesystem *fs, node *file, const int64_t *mtime_ns, cfs_error *err);

/* The size of the handle's own copy, or with NULL of any handle's; false if there is none. */
bool open_cell_size(filesystem *fs, node *file, handle *through, uint64_t *size);
/* Whether an open handle is yet to commit the file. */
bool open_cell_is_awaited(filesystem *fs, const node *file);
/* With the mount's lock held. */
bool open_cell_has_writer(const node *file);

/* Stops a file's handles, until open_cell_let_go, while it is renamed or removed. NULL if it
 * has none, which the calls below accept. */
open_cell *open_cell_hold(filesystem *fs, node *file);
void open_cell_let_go(open_cell *held);
/* Commits what the handles have changed. */
cfs_status open_cell_settle(open_cell *held, cfs_error *err);
/* Gives each handle its copy now, since the file is about to go. */
void open_cell_preserve(open_cell *held);
/* After a rename, the handles' later commits replace the version that it made. */
void open_cell_adopt(open_cell *held, int64_t timestamp);

#endif
