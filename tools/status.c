/* cellfs status: gathers a JSON document, and prints it as it is or as a table. */
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <unistd.h>
#include <uniwidth.h>

#include "store/base/text.h"
#include "tools/channel.h"
#include "tools/client.h"
#include "tools/daemon.h"

enum { MAX_VERSIONS_MEASURED = 5000000, ERRORS_SHOWN = 5 };

/* Paths need not be UTF-8, and may hold bytes that a terminal would obey. */
static json_t *json_of(cfs_bytes bytes)
{
    cfs_buffer text = {0};
    if (text_is_line(bytes))
        buffer_add(&text, bytes);
    else
        text_escape(&text, bytes);
    json_t *string = json_string(buffer_text(&text));
    cfs_buffer_free(&text);
    return string;
}

static cfs_status add_stats(cfs_store *store, const char *table, json_t *object, cfs_error *err)
{
    cfs_buffer lines = {0};
    cfs_status status = cfs_stats(store, table, &lines, err);
    for (cfs_bytes rest = buffer_bytes(&lines), value, name; bytes_cut(&rest, '\n', &value);) {
        int64_t number;
        bytes_cut(&value, ' ', &name);
        json_object_setn_new(object, (const char *)name.ptr, name.len,
                             text_to_integer(value, &number) ? json_integer(number)
                                                             : json_of(value));
    }
    cfs_buffer_free(&lines);
    return status;
}

/* Walks the keys, to tell current cells from history and count loose files. */
static cfs_status add_contents(cfs_store *store, const char *table, json_t *object, cfs_error *err)
{
    cfs_query query = {.table = table,
                       .max_versions = CFS_UNLIMITED,
                       .keys_only = true,
                       .with_deleted = true,
                       .with_hidden = true};
    json_int_t rows = 0, cells = 0, history_versions = 0, history_bytes = 0, loose_files = 0,
               seen = 0;
    bool row_counted = false, column_counted = false;
    cfs_scan *scan;
    cfs_cell cell;
    cfs_status status = cfs_scan_open(store, &query, &scan, err);
    while (status == CFS_OK && seen++ < MAX_VERSIONS_MEASURED &&
           (status = cfs_scan_next(scan, &cell, err)) == CFS_OK) {
        row_counted &= !cell.starts_row;
        column_counted &= !cell.starts_column;
        if (bytes_equal(cell.family, BYTES(CFS_HIDDEN_FAMILY))) {
            loose_files += cell.qualifier.len > 0;
        } else if (cell.deleted_at || column_counted) {
            history_versions++;
            history_bytes += cell.shares_value ? 0 : (json_int_t)cell.value.len;
        } else {
            rows += !row_counted;
            cells++;
            row_counted = column_counted = true;
        }
    }
    cfs_scan_close(scan);
    if (status <= CFS_END)
        json_object_update_new(
            object, json_pack("{sIsIsIsIsIsb}", "rows", rows, "cells", cells, "history_versions",
                              history_versions, "history_bytes", history_bytes, "loose_files",
                              loose_files, "counts_are_partial", status == CFS_OK));
    return ok_at_end(status);
}

/* One table's trouble is reported with it, and hides no other table. */
static cfs_status add_table(cfs_store *store, const char *table, json_t *tables, cfs_error *err)
{
    cfs_schema *schema;
    if (cfs_describe(store, table, &schema, err) != CFS_OK)
        return err->status == CFS_NOT_FOUND ? CFS_OK : err->status;
    json_t *families = json_array();
    for (size_t i = 0; i < schema->family_count; i++)
        json_array_append_new(families, json_string(schema->families[i].name));
    json_t *object = json_pack("{sssbso}", "name", table, "enabled", (int)schema->table.enabled,
                               "families", families);
    cfs_status status = add_stats(store, table, object, err);
    if (status == CFS_OK && schema->table.enabled)
        status = add_contents(store, table, object, err);
    if (status != CFS_OK)
        json_object_set_new(object, "error", json_of(bytes_of(err->message)));
    free(schema);
    if (json_array_append_new(tables, object) != 0)
        return fail_no_memory(err);
    return status == CFS_INTERRUPTED ? status : CFS_OK;
}

static cfs_status add_tables(cfs_store *store, json_t *tables, cfs_error *err)
{
    cfs_buffer spaces = {0}, names = {0}, table = {0};
    cfs_status status = cfs_list(store, NULL, &spaces, err);
    for (cfs_bytes rest = buffer_bytes(&spaces), space;
         status == CFS_OK && bytes_cut(&rest, '\0', &space);) {
        names.len = 0;
        status = cfs_list(store, (const char *)space.ptr, &names, err);
        for (cfs_bytes more = buffer_bytes(&names), name;
             status == CFS_OK && bytes_cut(&more, '\0', &name);) {
            table.len = 0;
            if (!bytes_equal(space, BYTES("default")))
                buffer_printf(&table, "%s:", (const char *)space.ptr);
            buffer_add(&table, name);
            status = add_table(store, buffer_text(&table), tables, err);
        }
    }
    cfs_buffer_free(&spaces);
    cfs_buffer_free(&names);
    cfs_buffer_free(&table);
    return status;
}

static cfs_status gather(daemon_state *daemon, json_t **out, cfs_error *err)
{
    pthread_mutex_lock(&daemon->lock);
    json_t *mounted_at = daemon->mounted_at ? json_of(bytes_of(daemon->mounted_at)) : json_null();
    pthread_mutex_unlock(&daemon->lock);
    *out = json_pack("{sososis{}s[]s[]}", "store", json_of(bytes_of(daemon->store_path)),
                     "mounted_at", mounted_at, "pid", getpid(), "stats", "tables", "errors");
    if (!*out)
        return fail_no_memory(err);

    cfs_buffer errors = {0};
    error_log_read(&daemon->errors, &errors);
    for (cfs_bytes rest = buffer_bytes(&errors), line; bytes_cut(&rest, '\n', &line);)
        json_array_append_new(json_object_get(*out, "errors"), json_of(line));
    cfs_buffer_free(&errors);
    TRY(add_stats(daemon->store, NULL, json_object_get(*out, "stats"), err));
    return add_tables(daemon->store, json_object_get(*out, "tables"), err);
}

static json_int_t number_in(const json_t *object, const char *name)
{
    return json_integer_value(json_object_get(object, name));
}

static const char *text_in(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

typedef struct {
    char text[32];
} figure;

static figure size_of(json_int_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    double size = (double)bytes;
    for (; size >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        size /= 1024;
    figure shown;
    snprintf(shown.text, sizeof shown.text, "%.*f %s", unit > 0, size, units[unit]);
    return shown;
}

static figure count_in(const json_t *table, const char *name)
{
    figure shown = {"-"};
    if (json_object_get(table, name))
        snprintf(shown.text, sizeof shown.text, "%lld%s", number_in(table, name),
                 json_is_true(json_object_get(table, "counts_are_partial")) ? "+" : "");
    return shown;
}

static int width_of(const char *text)
{
    return u8_strwidth((const uint8_t *)text, "UTF-8");
}

static void print_tables(const json_t *tables, cfs_buffer *out)
{
    int width = width_of("TABLE");
    for (size_t i = 0; i < json_array_size(tables); i++)
        width = MAX(width, width_of(text_in(json_array_get(tables, i), "name")));
    buffer_printf(out, "\n%-*s %10s %11s %10s %10s %10s %7s %5s %5s\n", width, "TABLE", "ROWS",
                  "CELLS", "ON DISK", "IN MEMORY", "HISTORY", "REGIONS", "FILES", "LOOSE");
    for (size_t i = 0; i < json_array_size(tables); i++) {
        const json_t *table = json_array_get(tables, i);
        const char *name = text_in(table, "name");
        buffer_printf(out, "%s%*s %10s %11s %10s %10s %10s %7lld %5lld %5s%s\n", name,
                      width - width_of(name), "", count_in(table, "rows").text,
                      count_in(table, "cells").text, size_of(number_in(table, "file_bytes")).text,
                      size_of(number_in(table, "memtable_bytes")).text,
                      size_of(number_in(table, "history_bytes")).text, number_in(table, "regions"),
                      number_in(table, "files"), count_in(table, "loose_files").text,
                      json_is_true(json_object_get(table, "enabled")) ? "" : "  disabled");
        if (text_in(table, "error"))
            buffer_printf(out, "  %s\n", text_in(table, "error"));
    }
}

static void print(const json_t *status, cfs_buffer *out)
{
    const json_t *stats = json_object_get(status, "stats"),
                 *tables = json_object_get(status, "tables"),
                 *errors = json_object_get(status, "errors");
    buffer_printf(out, "Store       %s\n", text_in(status, "store"));
    if (text_in(status, "mounted_at"))
        buffer_printf(out, "Mounted at  %s (process %lld)\n", text_in(status, "mounted_at"),
                      number_in(status, "pid"));
    else
        buffer_add_text(out, "Mounted at  nowhere\n");
    buffer_printf(out, "Memory      %s of memtables and %s of cache, in a budget of %s\n",
                  size_of(number_in(stats, "memtable_bytes")).text,
                  size_of(number_in(stats, "cache_bytes")).text,
                  size_of(number_in(stats, "memory_budget_bytes")).text);
    buffer_printf(out, "Cache       %lld hits, %lld misses\n", number_in(stats, "cache_hits"),
                  number_in(stats, "cache_misses"));
    buffer_printf(out, "Compaction  %s of backlog\n",
                  size_of(number_in(stats, "compaction_backlog_bytes")).text);
    if (text_in(stats, "background_error"))
        buffer_printf(out, "Failure     %s\n", text_in(stats, "background_error"));

    if (json_array_size(tables))
        print_tables(tables, out);
    else
        buffer_add_text(out, "\nNo tables.\n");
    size_t error_count = json_array_size(errors);
    buffer_add_text(out, error_count ? "\nRecent errors:\n" : "");
    for (size_t i = error_count - MIN(error_count, ERRORS_SHOWN); i < error_count; i++)
        buffer_printf(out, "  %s\n", json_string_value(json_array_get(errors, i)));
}

static cfs_status serve_status(job *work, cfs_error *err)
{
    json_t *document;
    cfs_buffer text = {0};
    cfs_status status = gather(work->daemon, &document, err);
    if (status == CFS_OK && arguments_get(&work->arguments, "json")) {
        char *dumped = json_dumps(document, JSON_INDENT(2));
        text.failed = !dumped;
        buffer_printf(&text, "%s\n", dumped ? dumped : "");
        free(dumped);
    } else if (status == CFS_OK) {
        print(document, &text);
    }
    if (status == CFS_OK)
        status = buffer_status(&text, err);
    if (status == CFS_OK)
        channel_send(work->socket, MESSAGE_OUTPUT, buffer_bytes(&text));
    json_decref(document);
    cfs_buffer_free(&text);
    return status;
}

static int run_status(cfs_buffer *arguments)
{
    return client_run_on_store(arguments, false, NULL);
}

const command status_command = {
    "status",
    "Shows tables, sizes, the compaction backlog, the cache and recent errors.",
    {"STORE"},
    (const command_option[]){{"json", 0, NULL, "print everything as one JSON object"}, {0}},
    "HISTORY is the uncompressed size of older and deleted versions. Counting stops\n"
    "after five million versions of a table; a + then marks its figures.\n",
    run_status,
    .serve = serve_status,
};
