/* SQLite's way to the simulated disk: the system's VFS, with the calls that
 * matter replaced. The -shm file is left out, since SQLite rebuilds it. */
#include <errno.h>
#include <sqlite3.h>

#include "tests/support/disk_trace.h"

/* It follows the system's own sqlite3_file, whose other methods thus work unchanged. */
typedef struct {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *real;
    int file;
    bool syncs_directory;
} shim_file;

static sqlite3_vfs shim_vfs, *real_vfs;

static shim_file *shim_of(sqlite3_file *handle)
{
    return (shim_file *)(void *)((char *)handle + real_vfs->szOsFile);
}

static int shim_read(sqlite3_file *handle, void *to, int len, sqlite3_int64 offset)
{
    int code =
        disk_begin_io() ? SQLITE_IOERR_READ : shim_of(handle)->real->xRead(handle, to, len, offset);
    disk_end_io();
    return code;
}

static int shim_write(sqlite3_file *handle, const void *from, int len, sqlite3_int64 offset)
{
    shim_file *self = shim_of(handle);
    int failure = !disk_begin_io() ? SQLITE_OK : errno == ENOSPC ? SQLITE_FULL : SQLITE_IOERR_WRITE;
    len = failure ? len / 2 : len;
    int code = self->real->xWrite(handle, from, len, offset);
    if (code == SQLITE_OK)
        disk_record(EVENT_WRITE, self->file, (size_t)offset, bytes_at(from, (size_t)len));
    disk_end_io();
    return failure ? failure : code;
}

static int shim_truncate(sqlite3_file *handle, sqlite3_int64 size)
{
    shim_file *self = shim_of(handle);
    int code = disk_begin_io() ? SQLITE_IOERR_TRUNCATE : self->real->xTruncate(handle, size);
    if (code == SQLITE_OK)
        disk_record(EVENT_TRUNCATE, self->file, (size_t)size, (cfs_bytes){0});
    disk_end_io();
    return code;
}

static int shim_sync(sqlite3_file *handle, int flags)
{
    shim_file *self = shim_of(handle);
    bool fails = disk_begin_io();
    disk_record(fails ? EVENT_FAILED_SYNC : EVENT_SYNC, self->file, 0, (cfs_bytes){0});
    if (!fails && self->syncs_directory) {
        disk_record(EVENT_SYNC, DISK_DIRECTORY, 0, (cfs_bytes){0});
        self->syncs_directory = false;
    }
    disk_end_io();
    return fails ? SQLITE_IOERR_FSYNC : SQLITE_OK;
}

static int shim_open(sqlite3_vfs *vfs, const char *path, sqlite3_file *handle, int flags,
                     int *out_flags)
{
    handle->pMethods = NULL;
    bool fails = disk_begin_io();
    int code = fails ? SQLITE_CANTOPEN : real_vfs->xOpen(real_vfs, path, handle, flags, out_flags);
    if (code == SQLITE_OK && handle->pMethods) {
        const char *name = disk_name_of(path);
        /* The system's VFS syncs the directory with a journal's first sync. */
        bool is_journal =
            flags & SQLITE_OPEN_CREATE && flags & (SQLITE_OPEN_MAIN_JOURNAL | SQLITE_OPEN_WAL);
        shim_file *self = shim_of(handle);
        *self = (shim_file){*handle->pMethods, handle->pMethods,
                            name ? disk_record_open(name) : DISK_FOREIGN, name && is_journal};
        self->methods.xRead = shim_read;
        self->methods.xWrite = shim_write;
        self->methods.xTruncate = shim_truncate;
        self->methods.xSync = shim_sync;
        handle->pMethods = &self->methods;
    }
    disk_end_io();
    return code;
}

static int shim_delete(sqlite3_vfs *vfs, const char *path, int syncs_directory)
{
    int code = disk_begin_io() ? SQLITE_IOERR_DELETE : real_vfs->xDelete(real_vfs, path, 0);
    const char *name = disk_name_of(path);
    if (code == SQLITE_OK && name) {
        disk_record_remove(name);
        if (syncs_directory)
            disk_record(EVENT_SYNC, DISK_DIRECTORY, 0, (cfs_bytes){0});
    }
    disk_end_io();
    return code;
}

void disk_install_vfs(void)
{
    real_vfs = sqlite3_vfs_find(NULL);
    shim_vfs = *real_vfs;
    shim_vfs.zName = "simulated";
    shim_vfs.szOsFile += (int)sizeof(shim_file);
    shim_vfs.xOpen = shim_open;
    shim_vfs.xDelete = shim_delete;
    assert_int_equal(sqlite3_vfs_register(&shim_vfs, true), SQLITE_OK);
}
