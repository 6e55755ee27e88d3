#include "store/lsm/admin.h"
#include "store/model/names.h"

/* Sets the edit's list to today's, without one name and with another; either may be empty. */
static void relist(edit *change, cfs_bytes removed, cfs_bytes added)
{
    cfs_bytes rest = buffer_bytes(&change->store->namespaces), name;
    for (bool more = true; more;) {
        more = bytes_cut(&rest, '\0', &name);
        if (added.len && (!more || bytes_compare(added, name) < 0)) {
            buffer_add(&change->namespaces, bytes_at(added.ptr, added.len + 1));
            added.len = 0;
        }
        if (more && !bytes_equal(name, removed))
            buffer_add(&change->namespaces, bytes_at(name.ptr, name.len + 1));
    }
}

static cfs_status check_free(const lsm *store, const char *name, cfs_error *err)
{
    TRY(names_check_namespace(bytes_of(name), err));
    if (state_has_namespace(store, bytes_of(name)))
        return fail(err, CFS_EXISTS, "the namespace %s exists already; choose another name", name);
    return CFS_OK;
}

cfs_status admin_edit_namespace(edit *change, const cfs_command *command, cfs_error *err)
{
    lsm *store = change->store;
    cfs_bytes space = bytes_of(command->target), renamed = {0};
    if (command->verb == CFS_CREATE_NAMESPACE) {
        TRY(check_free(store, command->target, err));
        relist(change, (cfs_bytes){0}, space);
        return CFS_OK;
    }

    TRY(state_need_namespace(store, space, err));
    if (bytes_equal(space, BYTES(DEFAULT_NAMESPACE)))
        return fail(err, CFS_REFUSED,
                    "the namespace " DEFAULT_NAMESPACE
                    " always exists; move or remove its tables instead");
    if (command->verb == CFS_RENAME_NAMESPACE) {
        TRY(check_free(store, command->argument, err));
        renamed = bytes_of(command->argument);
    }
    for (size_t i = 0; i < state_table_count(store); i++) {
        table_state *table = state_table_at(store, i);
        table_name name = names_split_table(table->view->name);
        if (!bytes_equal(name.space, space))
            continue;
        if (renamed.len == 0)
            return fail(err, CFS_NOT_EMPTY,
                        "the namespace %s still holds %s; remove its tables first", command->target,
                        table->view->name);
        view *changed;
        TRY(edit_table(change, table, &changed, err));
        view_set_name(changed, renamed, name.name);
        TRY(admin_rename_snapshots(change, table->view, changed, err));
    }
    relist(change, space, renamed);
    return CFS_OK;
}
