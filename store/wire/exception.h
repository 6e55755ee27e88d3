/* Failures as the classes of HBase's exceptions. Threads: no shared state. */
#ifndef CFS_WIRE_EXCEPTION_H
#define CFS_WIRE_EXCEPTION_H

#include "store/cellfs.h"

#define HBASE_PACKAGE "org.apache.hadoop.hbase."

/* Java gives up at once on each, except where trying again may help. */
const char *exception_class(const cfs_error *err);

#endif
