#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/base/text.h"
#include "store/lsm/catalog_sql.h"
#include "store/lsm/format.h"
#include "store/lsm/wal.h"
#include "store/model/names.h"

enum { APPLICATION_ID = 0x63656C6C /* "cell" */, BUSY_TIMEOUT_MS = 5000, RUNS_KEPT = 1000 };

static const char schema[] =
    "CREATE TABLE store (log_start INTEGER, next_id INTEGER, next_file INTEGER,"
    " next_change INTEGER, digest INTEGER);"
    "CREATE TABLE namespaces (name TEXT PRIMARY KEY) WITHOUT ROWID;"
    "CREATE TABLE tables (id INTEGER PRIMARY KEY, namespace TEXT, name TEXT, settings TEXT,"
    " snapshot_of TEXT, taken_at INTEGER, expires_at INTEGER, emptied_since INTEGER,"
    " feed_origin INTEGER, feed_floor INTEGER, feed_last INTEGER, feed_log_at INTEGER,"
    " feed_spans BLOB, digest INTEGER);"
    "CREATE TABLE families (table_id INTEGER, id INTEGER, name TEXT, settings TEXT,"
    " PRIMARY KEY (table_id, id)) WITHOUT ROWID;"
    "CREATE TABLE properties (table_id INTEGER, owner TEXT, name TEXT, value TEXT,"
    " PRIMARY KEY (table_id, owner, name)) WITHOUT ROWID;"
    "CREATE TABLE regions (table_id INTEGER, start BLOB, id INTEGER,"
    " PRIMARY KEY (table_id, start)) WITHOUT ROWID;"
    "CREATE TABLE files (number INTEGER PRIMARY KEY, bytes INTEGER, rows INTEGER,"
    " records INTEGER, markers INTEGER, row_markers INTEGER,"
    " age_span INTEGER, min_timestamp INTEGER, max_timestamp INTEGER,"
    " sealed_at INTEGER, written_at INTEGER, last_delete_at INTEGER, expiring INTEGER,"
    " mean_expiry INTEGER);"
    "CREATE TABLE slices (table_id INTEGER, family_id INTEGER, position INTEGER, file INTEGER,"
    " start BLOB, stop BLOB, bytes INTEGER,"
    " PRIMARY KEY (table_id, family_id, position)) WITHOUT ROWID;"
    "CREATE TABLE compactions (id INTEGER PRIMARY KEY, kind TEXT, table_name TEXT, family TEXT,"
    " region INTEGER, started_at INTEGER, duration_ms INTEGER, files_in INTEGER,"
    " bytes_in INTEGER, bytes_out INTEGER, records_in INTEGER, records_out INTEGER);"
    "INSERT INTO store VALUES (0, 1, 1, 0, 0);"
    "INSERT INTO namespaces VALUES ('" DEFAULT_NAMESPACE "');";

static cfs_status refuse_directory(const directory *dir, cfs_bytes found, cfs_error *err)
{
    const char *name = (const char *)found.ptr;
    uint64_t number;
    if (file_number(name, SST_SUFFIX, &number) || file_number(name, WAL_SUFFIX, &number))
        return fail(err, CFS_CORRUPT,
                    "%s holds a store's files, but its " CATALOG_FILE
                    " is missing or empty; use a backup, or `cellfs check --salvage`",
                    dir->path);
    return fail(err, CFS_INVALID,
                "%s is no cellfs store: it holds '%s'; name a store, or a new or empty directory",
                dir->path, SHOWN(found));
}

/* A store may start only where there is nothing, or the remains of such a start. */
static cfs_status check_unused(const directory *dir, bool create, cfs_error *err)
{
    cfs_buffer names = {0};
    cfs_status status = directory_names(dir, &names, err);
    for (cfs_bytes rest = buffer_bytes(&names), name;
         status == CFS_OK && bytes_cut(&rest, '\0', &name);)
        if (!bytes_start_with(name, BYTES(CATALOG_FILE)) && !bytes_equal(name, BYTES("lost+found")))
            status = refuse_directory(dir, name, err);
    cfs_buffer_free(&names);
    if (status == CFS_OK && !create)
        return fail(err, CFS_NOT_FOUND, "%s holds no cellfs store; `cellfs mount` makes one",
                    dir->path);
    return status;
}

static cfs_status connect(catalog *self, int flags, cfs_error *err)
{
    cfs_buffer path = {0};
    buffer_printf(&path, "%s/" CATALOG_FILE, self->dir->path);
    const char *text = buffer_text(&path);
    sql_check(self, path.failed
                        ? SQLITE_NOMEM
                        : sqlite3_open_v2(text, &self->db, flags | SQLITE_OPEN_NOMUTEX, NULL));
    cfs_buffer_free(&path);
    TRY(sql_status(self, err));
    sqlite3_busy_timeout(self->db, BUSY_TIMEOUT_MS);
    /* A store may come from anyone, so its schema gets to run nothing. */
    sqlite3_db_config(self->db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(self->db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    digest_register(self);
    return sql_status(self, err);
}

static void set_durable(catalog *self)
{
    /* With less than FULL, a power cut could undo a commit whose inputs are gone. */
    sql_script(self,
               "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA cache_size = -512;"
               "PRAGMA temp_store = MEMORY; PRAGMA wal_autocheckpoint = 128");
    for (sqlite3_stmt *row = sql_query(self, "PRAGMA journal_mode = WAL", ""); sql_row(self, row);)
        if (!bytes_equal(column_bytes(row, 0), BYTES("wal")))
            error_set(&self->failure, CFS_IO,
                      "%s is on a file system where SQLite cannot keep a log; put the store on a "
                      "local disk",
                      self->dir->path);
}

/* Leaves the transaction open. */
static cfs_status begin_schema(catalog *self, cfs_error *err)
{
    if (fchmod(self->dir->fd, 0700) != 0)
        return fail_errno(err, errno, "making %s private", self->dir->path);
    self->is_new = true;
    char stamp[96];
    sqlite3_snprintf(sizeof stamp, stamp, "PRAGMA application_id = %d; PRAGMA user_version = %d",
                     APPLICATION_ID, FORMAT_VERSION);
    set_durable(self);
    catalog_begin(self);
    sql_script(self, schema);
    sql_script(self, stamp);
    return CFS_OK;
}

static cfs_status create_schema(catalog *self, cfs_error *err)
{
    TRY(begin_schema(self, err));
    TRY(catalog_commit(self, &(catalog_counters){.next_id = 1, .next_file = 1}, &(bool){0}, err));
    return directory_sync(self->dir, err);
}

/* After a kill or a failed sync, the last commits may be only in the page cache, and SQLite
 * takes them as they are. Recovery removes files on their word, so they must be on disk first.
 * A failed sync leaves its pages marked clean, which is why they are written again. */
static cfs_status settle_log(const directory *dir, cfs_error *err)
{
    file_name name = {CATALOG_FILE "-wal"};
    if (faccessat(dir->fd, name.text, F_OK, 0) != 0)
        return CFS_OK;
    file log;
    TRY(file_open(dir, name, FILE_UPDATE, &log, err));
    uint8_t piece[16 << 10];
    uint64_t size = 0;
    cfs_status status = file_size(&log, &size, err);
    for (uint64_t at = 0; status == CFS_OK && at < size; at += sizeof piece) {
        size_t len = MIN(sizeof piece, size - at);
        status = file_read(&log, at, piece, len, err);
        if (status == CFS_OK)
            status = file_write(&log, at, bytes_at(piece, len), err);
    }
    if (status == CFS_OK)
        status = file_sync(&log, err);
    file_close(&log);
    return status == CFS_OK ? directory_sync(dir, err) : status;
}

static cfs_status open_or_create(catalog *self, bool create, cfs_error *err)
{
    struct stat about;
    bool exists = fstatat(self->dir->fd, CATALOG_FILE, &about, 0) == 0;
    if (exists &&
        about.st_uid != geteuid()) /* Its owner could not read the files that we would make. */
        return fail(err, CFS_REFUSED,
                    "the store %s belongs to user %u; run this as that user, or chown -R the store",
                    self->dir->path, about.st_uid);
    if (faccessat(self->dir->fd, ".", W_OK, AT_EACCESS) != 0)
        return fail_errno(
            err, errno,
            "opening a store needs to write in %s, so copy it to where that is possible",
            self->dir->path);
    if (!exists)
        TRY(check_unused(self->dir, create, err));
    TRY(settle_log(self->dir, err));
    TRY(connect(self, SQLITE_OPEN_READWRITE | (exists ? 0 : SQLITE_OPEN_CREATE), err));

    uint64_t objects = sql_number(self, "SELECT count(*) FROM sqlite_schema");
    uint64_t application = sql_number(self, "PRAGMA application_id"),
             version = sql_number(self, "PRAGMA user_version");
    TRY(sql_status(self, err));
    if (objects == 0) {
        TRY(check_unused(self->dir, create, err));
        return create_schema(self, err);
    }
    if (application != APPLICATION_ID)
        return fail(err, CFS_INVALID,
                    "%s is no cellfs store: its " CATALOG_FILE
                    " is another program's; name a store, or a new or empty directory",
                    self->dir->path);
    TRY(format_check(version, self->dir->path, CATALOG_FILE, err));
    set_durable(self);
    return sql_status(self, err);
}

cfs_status catalog_open(const directory *dir, bool create, catalog **out, cfs_error *err)
{
    *out = calloc(1, sizeof **out);
    if (!*out)
        return fail_no_memory(err);
    (*out)->dir = dir;
    cfs_status status = open_or_create(*out, create, err);
    if (status != CFS_OK) {
        catalog_close(*out);
        *out = NULL;
    }
    return status;
}

bool catalog_is_new(const catalog *self)
{
    return self->is_new;
}

cfs_status catalog_create(const directory *dir, catalog **out, cfs_error *err)
{
    *out = calloc(1, sizeof **out);
    if (!*out)
        return fail_no_memory(err);
    (*out)->dir = dir;
    TRY(connect(*out, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, err));
    return begin_schema(*out, err);
}

void catalog_close(catalog *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < COUNT_OF(self->prepared); i++)
        sqlite3_finalize(self->prepared[i].statement);
    sqlite3_close(self->db);
    free(self);
}

void catalog_begin(catalog *self)
{
    sql_run(self, "BEGIN IMMEDIATE", "");
}

static void save_properties(catalog *self, uint64_t table_id, cfs_bytes rest)
{
    sql_run(self, "DELETE FROM properties WHERE table_id = ?", "i", table_id);
    for (cfs_property next; cfs_next_property(&rest, &next);)
        sql_run(self, "INSERT INTO properties VALUES (?, ?, ?, ?)", "ittt", table_id,
                bytes_of(next.owner), bytes_of(next.name), bytes_of(next.value));
}

void catalog_save_namespaces(catalog *self, const namespace_list *namespaces)
{
    sql_run(self, "DELETE FROM namespaces", "");
    for (cfs_bytes rest = buffer_bytes(&namespaces->names), name; bytes_cut(&rest, '\0', &name);)
        sql_run(self, "INSERT INTO namespaces VALUES (?)", "t", name);
    save_properties(self, 0, buffer_bytes(&namespaces->properties));
}

void catalog_drop_table(catalog *self, uint64_t id)
{
    sql_run(self, "DELETE FROM tables WHERE id = ?", "i", id);
    sql_run(self, "DELETE FROM families WHERE table_id = ?", "i", id);
    sql_run(self, "DELETE FROM regions WHERE table_id = ?", "i", id);
    sql_run(self, "DELETE FROM slices WHERE table_id = ?", "i", id);
    save_properties(self, id, (cfs_bytes){0});
}

static void add_slices(catalog *self, const view *table, const view_family *family)
{
    stack all = view_all_slices(family);
    for (uint64_t i = 0; i < all.count; i++) {
        const slice *part = all.slices[i];
        const sst_facts *facts = &part->sorted->facts;
        sql_run(self,
                "INSERT OR IGNORE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                "iiiiiiiiiiiiii", facts->number, facts->bytes, facts->rows, facts->records,
                facts->markers, facts->row_markers, facts->age_span, facts->min_timestamp,
                facts->max_timestamp, facts->sealed_at, facts->written_at, facts->last_delete_at,
                facts->expiring, facts->mean_expiry);
        sql_run(self, "INSERT INTO slices VALUES (?, ?, ?, ?, ?, ?, ?)", "iiiibbi", table->id,
                (uint64_t)family->id, i, facts->number, part->rows.start, part->rows.stop,
                part->bytes);
    }
}

void catalog_add_table(catalog *self, const view *table)
{
    cfs_buffer settings = {0};
    table_name name = names_split_table(table->name);
    cfs_format_table_settings(&table->settings, &settings);
    sql_run(self, "INSERT INTO tables VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)",
            "ittttiiiiiiib", table->id, name.space, name.name, buffer_bytes(&settings),
            bytes_of(table->snapshot.table), table->snapshot.taken_at, table->snapshot.expires_at,
            table->snapshot.emptied_since, table->feed.origin, table->feed.floor, table->feed.last,
            table->feed.log_at, buffer_bytes(&table->feed.spans));
    for (size_t i = 0; i < view_region_count(table); i++)
        sql_run(self, "INSERT INTO regions VALUES (?, ?, ?)", "ibi", table->id,
                view_region_at(table, i)->start, view_region_at(table, i)->id);
    for (size_t i = 0; i < view_family_count(table); i++) {
        const view_family *family = view_family_at(table, i);
        settings.len = 0;
        cfs_format_family(&family->settings, &settings);
        sql_run(self, "INSERT INTO families VALUES (?, ?, ?, ?)", "iitt", table->id,
                (uint64_t)family->id, view_family_name(family), buffer_bytes(&settings));
        add_slices(self, table, family);
    }
    save_properties(self, table->id, buffer_bytes(&table->properties));
    digest_stamp_table(self, table->id);
    if (settings.failed && self->failure.status == CFS_OK)
        error_set(&self->failure, CFS_NO_MEMORY, "out of memory");
    cfs_buffer_free(&settings);
}

void catalog_add_run(catalog *self, const catalog_run *run)
{
    sql_run(self, "INSERT INTO compactions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            "tttiiiiiiii", bytes_of(run->kind), bytes_of(run->table->name),
            view_family_name(run->family), run->region_id, run->started_at, run->duration_ms,
            run->files_in, run->bytes_in, run->bytes_out, run->records_in, run->records_out);
    sql_run(self, "DELETE FROM compactions WHERE id <= last_insert_rowid() - ?", "i",
            (int64_t)RUNS_KEPT);
}

cfs_status catalog_commit(catalog *self, const catalog_counters *counters, bool *in_doubt,
                          cfs_error *err)
{
    sql_run(self, "DELETE FROM files WHERE number NOT IN (SELECT file FROM slices)", "");
    sql_run(self, "UPDATE store SET log_start = ?, next_id = ?, next_file = ?, next_change = ?",
            "iiii", counters->log_start, counters->next_id, counters->next_file,
            counters->next_change);
    digest_stamp_store(self);
    bool reached_commit = self->failure.status == CFS_OK;
    sql_run(self, "COMMIT", "");
    cfs_status status = sql_status(self, err);
    /* A write that found no room never completed the commit's last page. */
    *in_doubt = status != CFS_OK && reached_commit && sqlite3_errcode(self->db) != SQLITE_FULL;
    if (!sqlite3_get_autocommit(self->db))
        sqlite3_exec(self->db, "ROLLBACK", NULL, NULL, NULL);
    return status;
}

cfs_status catalog_scrub(catalog *self, cfs_error *err)
{
    for (sqlite3_stmt *row = sql_query(self, "PRAGMA wal_checkpoint(TRUNCATE)", "");
         sql_row(self, row);)
        if (column_number(row, 0))
            error_set(&self->failure, CFS_BUSY,
                      "another program is reading %s/" CATALOG_FILE
                      ", so old row keys may be left in its log; end that, and try again",
                      self->dir->path);
    return sql_status(self, err);
}
