/* UPSERT and DELETE. Each reads all that it needs before it changes anything. */
#include <math.h>

#include "store/base/delay.h"
#include "store/model/decimal.h"
#include "store/model/names.h"
#include "store/sql/prepared.h"
#include "store/sql/rewrite.h"
#include "store/sql/row_writer.h"

static cfs_status parse_writable(sql_session *self, parser *words, sql_table **out, cfs_error *err)
{
    TRY(tables_parse(self, words, out, err));
    return (*out)->declared.is_view ? fail(err, CFS_READ_ONLY,
                                           "%s is a view, which only reads; DROP VIEW keeps its "
                                           "cells, and lets SQL write them as \"f:a\"",
                                           (*out)->name)
                                    : CFS_OK;
}

static cfs_status parse_target(row_writer *writer, parser *words, cfs_error *err)
{
    cfs_bytes family, name;
    size_t field;
    TRY(parser_dotted_name(words, "a column's name", &family, &name, err));
    if (words->at->kind == TOKEN_WORD)
        return fail(err, CFS_INVALID,
                    "dynamic columns are not supported; declare them with ALTER TABLE ... ADD");
    TRY(table_find_field(writer->table, family, name, &field, err));
    BUFFER_PUSH(&writer->targets, size_t, field);
    return CFS_OK;
}

/* With no list, the values go to the first columns. */
static cfs_status match_width(row_writer *writer, size_t width, cfs_error *err)
{
    const sql_table *table = writer->table;
    bool is_first = !writer->rooms;
    if (writer->targets.len == 0 && !table->is_declared)
        return fail(err, CFS_INVALID,
                    "table %s declares no columns; name them, as in UPSERT INTO t (row, \"f:a\") "
                    "VALUES ...",
                    table->name);
    for (size_t i = 0,
                count = writer->targets.len ? 0 : MIN(width, declaration_count(&table->declared));
         i < count; i++)
        BUFFER_PUSH(&writer->targets, size_t, FIRST_FIELD + i);
    if (width != row_writer_width(writer))
        return fail(err, CFS_INVALID, "a row has %zu value%s for %zu column%s", width,
                    width == 1 ? "" : "s", row_writer_width(writer),
                    row_writer_width(writer) == 1 ? "" : "s");
    return is_first ? row_writer_start(writer, true, err) : CFS_OK;
}

static token *end_of_item(token *at)
{
    while (at->kind != TOKEN_END && !token_is_among(at, ", ) "))
        at = token_after(at);
    return at;
}

static cfs_bytes value_for(const table_field *field, sqlite3_stmt *query, size_t column,
                           result_type type, short_text *room)
{
    type.is_exact |= field->column.type.kind == TYPE_DOUBLE ||
                     (field->column.type.kind == TYPE_INTEGER &&
                      sqlite3_column_type(query, (int)column) == SQLITE_FLOAT &&
                      fabs(sqlite3_column_double(query, (int)column)) > 1e14);
    type.is_truth &= field->column.type.kind <= TYPE_LOOSE;
    return prepared_value(query, column, type, room).text;
}

/* A literal keeps all its digits, and needs no engine. */
static cfs_status evaluate(row_writer *writer, size_t index, token *from, const token *to,
                           cfs_bytes *out, cfs_error *err)
{
    sql_session *session = writer->table->session;
    const token *number = from + token_is(from, "-");
    if (from + 1 == to &&
        (from->kind == TOKEN_STRING || token_is_among(from, "NULL TRUE FALSE "))) {
        *out = token_is(from, "NULL") ? BYTES("") : token_value(from, &session->memory);
        return CFS_OK;
    }
    if (number + 1 == to && number->kind == TOKEN_NUMBER &&
        (number == from || !number->before.len) && decimal_parse(number->text, &(decimal){0})) {
        *out = bytes_at(from->text.ptr, number->text.len + (number != from));
        return CFS_OK;
    }
    cfs_buffer text = {0};
    sqlite3_stmt *query = NULL;
    short_text room;
    buffer_add_text(&text, "SELECT (");
    cfs_status status = rewrite_query(session, session->space, from, to, false, &text, err);
    buffer_add_byte(&text, ')');
    if (status == CFS_OK && (status = prepared_open(session, &text, &query, err)) == CFS_OK &&
        (status = prepared_step(session, query, err)) == CFS_OK)
        *out = arena_copy(&session->memory, value_for(row_writer_field(writer, index), query, 0,
                                                      prepared_type(query, 0), &room));
    sqlite3_finalize(query);
    cfs_buffer_free(&text);
    return status;
}

static cfs_status parse_values(row_writer *writer, parser *words, cfs_bytes **out, cfs_error *err)
{
    size_t width = 0;
    TRY(parser_expect(words, "(", err));
    for (token *at = words->at - 1; !token_is(at, ")"); at = end_of_item(at + 1))
        width++;
    TRY(match_width(writer, width, err));
    cfs_bytes *values = *out = arena_array(words->memory, width, sizeof *values);
    for (size_t i = 0; values && i < width; i++, words->at++) {
        token *from = words->at;
        words->at = end_of_item(from);
        TRY(from == words->at ? parser_complain(words, "a value", err)
                              : evaluate(writer, i, from, words->at, &values[i], err));
    }
    return values && !words->memory->failed ? CFS_OK : fail_no_memory(err);
}

/* Opens a query of the new values, for the row whose key is its parameter. */
static cfs_status parse_updates(row_writer *updater, parser *words, sqlite3_stmt **out,
                                cfs_error *err)
{
    sql_table *table = updater->table;
    cfs_buffer text = {0};
    cfs_status status = CFS_OK;
    buffer_add_text(&text, "SELECT ");
    for (bool more = !parser_accept(words, "IGNORE"); more && status == CFS_OK;
         more = parser_accept(words, ",")) {
        if (updater->targets.len == 0)
            status = parser_expect(words, "UPDATE", err);
        if (status == CFS_OK && (status = parse_target(updater, words, err)) == CFS_OK &&
            (status = parser_expect(words, "=", err)) == CFS_OK) {
            token *from = words->at;
            words->at = end_of_item(from);
            status = rewrite_expression(table, from, words->at, &text, err);
        }
        buffer_add_text(&text, ", ");
    }
    buffer_printf(&text, "1 FROM %s AS ", table->module);
    token_add_quoted(&text, names_split_table(table->name).name, '"');
    buffer_add_text(&text, " WHERE " ROW_KEY_FIELD " = ?1");
    if (status == CFS_OK && (status = parser_expect_end(words, err)) == CFS_OK)
        status = prepared_open(table->session, &text, out, err);
    cfs_buffer_free(&text);
    return status == CFS_OK && updater->targets.len ? row_writer_start(updater, false, err)
                                                    : status;
}

static cfs_status add_condition(sql_table *table, cfs_bytes row, cfs_column column,
                                cfs_buffer *conditions, cfs_error *err)
{
    cfs_query query = {.row = row, .columns = &column, .column_count = 1, .unobserved = true};
    cfs_condition same = {CFS_IF_ABSENT, column.family, .qualifier = column.qualifier};
    cfs_scan *scan = NULL;
    cfs_cell cell;
    cfs_status status = cfs_find_family(table->schema, column.family)
                            ? table_scan(table, &query, &scan, err)
                            : CFS_END;
    if (status == CFS_OK && (status = cfs_scan_next(scan, &cell, err)) == CFS_OK) {
        same.kind = CFS_IF_VALUE;
        same.value = arena_copy(&table->session->memory, cell.value);
    }
    cfs_scan_close(scan);
    BUFFER_PUSH(conditions, cfs_condition, same);
    return ok_at_end(status);
}

/* A cluster has no tickets, so there each column that is known must still hold what it does now. */
static cfs_status read_conditions(sql_table *table, cfs_bytes row, cfs_buffer *conditions,
                                  cfs_error *err)
{
    for (size_t i = FIRST_FIELD; i < table_field_count(table); i++)
        if (!table_field_at(table, i)->column.is_key)
            TRY(add_condition(table, row, table_field_at(table, i)->column.cell, conditions, err));
    cfs_op marker = declaration_marker(&table->declared);
    return table->is_declared
               ? add_condition(table, row, (cfs_column){marker.family, marker.qualifier, false},
                               conditions, err)
               : CFS_OK;
}

/* CFS_UNMET if the row changed meanwhile. */
static cfs_status try_update(row_writer *inserter, const cfs_bytes *values, row_writer *updater,
                             sqlite3_stmt *query, cfs_buffer *conditions, cfs_error *err)
{
    sql_table *table = inserter->table;
    cfs_bytes *updated =
        arena_array(&table->session->memory, row_writer_width(updater), sizeof *updated);
    if (!updated)
        return fail_no_memory(err);
    conditions->len = 0;
    if (cfs_is_cluster(table->session->store))
        TRY(read_conditions(table, buffer_bytes(&inserter->key), conditions, err));
    cfs_status status = prepared_step(table->session, query, err);
    TRY(ok_at_end(status));
    row_writer *writer = status == CFS_OK ? updater : inserter;
    table->session->changed = row_writer_width(writer) > 0;
    if (!table->session->changed)
        return CFS_OK;
    for (size_t i = 0; writer == updater && i < row_writer_width(updater); i++) {
        short_text room;
        updated[i] =
            arena_copy(&table->session->memory, value_for(row_writer_field(updater, i), query, i,
                                                          prepared_type(query, i), &room));
    }
    TRY(table->session->memory.failed
            ? fail_no_memory(err)
            : row_writer_make_ops(writer, writer == updater ? updated : values, err));
    if (!cfs_is_cluster(table->session->store))
        BUFFER_PUSH(conditions, cfs_condition,
                    {CFS_IF_UNCHANGED, .ticket = cfs_scan_ticket(table->moment)});
    TRY(buffer_status(conditions, err));
    cfs_mutation change = {table->name,
                           buffer_bytes(&inserter->key),
                           BUFFER_ITEMS(conditions, cfs_condition),
                           BUFFER_COUNT(conditions, cfs_condition),
                           BUFFER_ITEMS(&writer->ops, cfs_op),
                           .op_count = BUFFER_COUNT(&writer->ops, cfs_op)};
    return cfs_mutate(table->session->store, &change, 1, err);
}

static cfs_status upsert_or_update(row_writer *inserter, const cfs_bytes *values, parser *words,
                                   cfs_error *err)
{
    sql_table *table = inserter->table;
    if (inserter->row_count)
        return fail(err, CFS_INVALID,
                    "ON DUPLICATE KEY takes one row of VALUES; write a statement for each");
    TRY(row_writer_make_key(inserter, values, err));
    row_writer updater = {.table = table};
    sqlite3_stmt *query = NULL;
    cfs_buffer conditions = {0};
    buffer_set(&updater.key, buffer_bytes(&inserter->key));
    cfs_status status = parse_updates(&updater, words, &query, err);
    if (status == CFS_OK)
        sqlite3_bind_text(query, 1, (const char *)inserter->key.ptr, (int)inserter->key.len,
                          SQLITE_STATIC);
    while (status == CFS_OK && (status = try_update(inserter, values, &updater, query, &conditions,
                                                    err)) == CFS_UNMET) {
        sqlite3_reset(query);
        table_forget_moment(table);
        status = delay_check(err);
    }
    sqlite3_finalize(query);
    cfs_buffer_free(&conditions);
    row_writer_free(&updater);
    return status;
}

static cfs_status upsert_values(row_writer *writer, parser *words, cfs_error *err)
{
    do {
        cfs_bytes *values;
        TRY(parse_values(writer, words, &values, err));
        if (parser_accept(words, "ON DUPLICATE KEY"))
            return upsert_or_update(writer, values, words, err);
        TRY(row_writer_add(writer, values, err));
    } while (parser_accept(words, ","));
    TRY(parser_expect_end(words, err));
    return row_writer_commit(writer, err);
}

static cfs_status upsert_rows(row_writer *writer, sqlite3_stmt *query, cfs_error *err)
{
    sql_session *session = writer->table->session;
    size_t width = (size_t)sqlite3_column_count(query);
    TRY(match_width(writer, width, err));
    cfs_bytes *values = arena_array(&session->memory, width, sizeof *values);
    result_type *types = arena_array(&session->memory, width, sizeof *types);
    short_text *rooms = arena_array(&session->memory, width, sizeof *rooms);
    if (!values || !types || !rooms)
        return fail_no_memory(err);
    for (size_t i = 0; i < width; i++)
        types[i] = prepared_type(query, i);
    cfs_status status;
    while ((status = prepared_step(session, query, err)) == CFS_OK) {
        for (size_t i = 0; i < width; i++)
            values[i] = value_for(row_writer_field(writer, i), query, i, types[i], &rooms[i]);
        TRY(row_writer_add(writer, values, err));
    }
    return status == CFS_END ? row_writer_commit(writer, err) : status;
}

static cfs_status upsert(row_writer *writer, parser *words, cfs_error *err)
{
    if (parser_accept(words, "(")) {
        do
            TRY(parse_target(writer, words, err));
        while (parser_accept(words, ","));
        TRY(parser_expect(words, ")", err));
    }
    if (parser_accept(words, "VALUES"))
        return upsert_values(writer, words, err);
    if (!token_is_among(words->at, "SELECT WITH "))
        return parser_complain(words, "VALUES or SELECT", err);
    sqlite3_stmt *query;
    TRY(prepared_open_rest(writer->table->session, "", words, false, &query, err));
    cfs_status status = upsert_rows(writer, query, err);
    sqlite3_finalize(query);
    return status;
}

cfs_status statement_upsert(sql_session *self, parser *words, cfs_error *err)
{
    row_writer writer = {0};
    TRY(parse_writable(self, words, &writer.table, err));
    cfs_status status = upsert(&writer, words, err);
    row_writer_free(&writer);
    return status;
}

cfs_status statement_delete(sql_session *self, parser *words, cfs_error *err)
{
    sql_table *table;
    parser after = *words;
    TRY(parse_writable(self, &after, &table, err));
    parser_accept(&after, "AS");
    after.at += token_is_name(after.at) && !token_is_among(after.at, "WHERE ORDER LIMIT JOIN ") &&
                (after.at[1].kind == TOKEN_END || token_is(after.at + 1, "WHERE"));
    if (!token_is_among(after.at, "WHERE ORDER LIMIT "))
        TRY(parser_expect_end(&after, err));
    /* A misspelt WHERE must not pass for an alias, and delete all. */
    if (after.at->kind == TOKEN_END &&
        after.at - words->at != (token_is(words->at + 1, ".") ? 3 : 1))
        return parser_complain(&(parser){after.at - 1, after.memory}, "WHERE", err);
    for (token *at = after.at; at->kind != TOKEN_END; at = token_after(at))
        if (token_is_among(at, "UNION EXCEPT INTERSECT GROUP HAVING "))
            return parser_complain(&(parser){at, after.memory}, "the end of the statement", err);

    sqlite3_stmt *query;
    TRY(prepared_open_rest(self, "SELECT " ROW_KEY_FIELD " FROM ", words, true, &query, err));
    write_batch batch = {.table = table->name};
    cfs_status status;
    while ((status = prepared_step(self, query, err)) == CFS_OK &&
           (status = write_batch_add(
                &batch, prepared_value(query, 0, (result_type){0}, &(short_text){0}).text,
                &(cfs_op){.kind = CFS_DELETE_ROW}, err)) == CFS_OK &&
           batch.bytes < CFS_MAX_COMMIT)
        continue;
    sqlite3_finalize(query);
    self->changed = (int64_t)BUFFER_COUNT(&batch.mutations, cfs_mutation);
    if (status == CFS_OK)
        status = fail(err, CFS_TOO_LARGE,
                      "that is too many rows for one commit; add LIMIT 1000000 and repeat, or use "
                      "the shell's truncate");
    if (status == CFS_END)
        status = write_batch_commit(&batch, self->store, err);
    write_batch_clear(&batch);
    return status;
}
