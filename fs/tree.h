/* What removing and renaming share. Threads: any. */
#ifndef CFS_FS_TREE_H
#define CFS_FS_TREE_H

#include "fs/place.h"

/* The node of a place in `parent`, or NULL. It lasts until tree_let_go. */
node *tree_node_at(filesystem *fs, node *parent, const place *at);
void tree_let_go(filesystem *fs, node *known);
/* Takes a removed name's node, if any, out of the tree. */
void tree_detach(filesystem *fs, node *removed);
/* Whether a file is being made in this directory, which may be NULL. */
bool tree_has_new_file(filesystem *fs, const node *dir);
/* Drops a namespace or table, if it is empty. */
cfs_status tree_drop(filesystem *fs, const place *at, cfs_error *err);

#endif
