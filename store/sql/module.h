/* SQLite's virtual table interface, over tables, plans and cursors. */
#ifndef CFS_SQL_MODULE_H
#define CFS_SQL_MODULE_H

#include <sqlite3.h>

/* Its client data is a sql_table. */
extern const sqlite3_module table_module;

#endif
