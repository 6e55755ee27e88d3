#include "store/wire/exception.h"

#include "store/base/bytes.h"

const char *exception_class(const cfs_error *err)
{
    switch (err->cause) {
    case CFS_NO_NAMESPACE:
        return HBASE_PACKAGE "NamespaceNotFoundException";
    case CFS_NO_TABLE:
        return bytes_start_with(bytes_of(err->subject), BYTES(CFS_SNAPSHOTS ":"))
                   ? HBASE_PACKAGE "snapshot.SnapshotDoesNotExistException"
                   : HBASE_PACKAGE "TableNotFoundException";
    case CFS_NO_FAMILY:
        return HBASE_PACKAGE "regionserver.NoSuchColumnFamilyException";
    case CFS_DISABLED:
        return HBASE_PACKAGE "TableNotEnabledException";
    case CFS_NOT_DISABLED:
        return HBASE_PACKAGE "TableNotDisabledException";
    default:
        return err->status == CFS_BUSY || err->status == CFS_INTERRUPTED
                   ? HBASE_PACKAGE "RegionTooBusyException"
                   : HBASE_PACKAGE "DoNotRetryIOException";
    }
}
