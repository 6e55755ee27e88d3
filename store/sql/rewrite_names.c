/* The names in a query: of tables, views and columns. */
#include <stdlib.h>

#include "store/sql/expression.h"
#include "store/sql/rewriter.h"

enum { MAX_VIEW_DEPTH = 16, MAX_VIEW_BYTES = 16 << 20 };

#define JOINS "JOIN INNER LEFT RIGHT FULL CROSS NATURAL ON USING "

static bool is_among(const cfs_buffer *names, cfs_bytes name)
{
    for (size_t i = 0; i < BUFFER_COUNT(names, cfs_bytes); i++)
        if (token_names_alike(BUFFER_ITEMS(names, cfs_bytes)[i], name))
            return true;
    return false;
}

bool rewriter_is_alias(const rewriter *self, cfs_bytes name)
{
    return is_among(&self->aliases, name);
}

static bool note_alias(rewriter *self, const token *next)
{
    next += token_is(next, "AS");
    if (!token_is_name(next) || token_is_among(next, CLAUSES JOINS))
        return false;
    BUFFER_PUSH(&self->aliases, cfs_bytes, token_value(next, &self->session->memory));
    return true;
}

static cfs_status add_view(const rewriter *outer, const named *view, cfs_buffer *out,
                           cfs_error *err)
{
    parser words;
    if (outer->view_depth == MAX_VIEW_DEPTH)
        return fail(err, CFS_INVALID, "views nest at most %d deep; does %s read itself?",
                    MAX_VIEW_DEPTH, view->table);
    if (outer->session->memory.used_bytes > (size_t)MAX_VIEW_BYTES * MAX_VIEW_DEPTH)
        return fail(err, CFS_TOO_LARGE, "with its views written out, the statement is too long");
    TRY(parser_start(&words, bytes_of(view->select), &outer->session->memory, err));
    rewriter inner = {outer->session, view->space, outer->view_depth + 1, .out = out};
    buffer_add_byte(out, '(');
    TRY(rewriter_run(&inner, words.at, NULL, false, err));
    buffer_add_byte(out, ')');
    return CFS_OK;
}

static cfs_status add_table(rewriter *self, parser *words, cfs_buffer *text, cfs_error *err)
{
    named found;
    sql_table *table;
    TRY(naming_find(self->session, words, self->space, &found, err));
    if (found.schema) {
        TRY(tables_use(self->session, &found, &table, err));
        buffer_add_text(text, table->module);
    } else {
        TRY(add_view(self, &found, text, err));
    }
    if (token_is(words->at, "("))
        return fail(err, CFS_INVALID,
                    "dynamic columns are not supported; declare them with ALTER TABLE ... ADD");
    if (!note_alias(self, words->at)) {
        buffer_add_text(text, " AS ");
        token_add_quoted(text, bytes_of(found.name), '"');
        BUFFER_PUSH(&self->aliases, cfs_bytes, bytes_of(found.name));
    }
    return CFS_OK;
}

static cfs_status note_table(rewriter *self, token **at, cfs_error *err)
{
    arena *memory = &self->session->memory;
    parser words = {*at, memory};
    cfs_bytes name = token_value(*at, memory);
    if ((is_among(&self->query_names, name) && !token_is(*at + 1, ".")) ||
        (token_is_among(*at, "JSON_EACH JSON_TREE ") && token_is(*at + 1, "("))) {
        BUFFER_PUSH(&self->aliases, cfs_bytes, name);
        ++*at;
        note_alias(self, (*at)->closer ? token_after(*at) : *at);
        return CFS_OK;
    }
    cfs_buffer text = {0};
    cfs_status status = add_table(self, &words, &text, err);
    BUFFER_PUSH(&self->mentions, table_mention, {*at, words.at, arena_take_bytes(memory, &text)});
    *at = words.at;
    return status;
}

static bool defines_query(token *at)
{
    token *next = at[1].closer ? token_after(at + 1) : at + 1;
    return token_is_name(at) && token_is_among(at - 1, "WITH RECURSIVE , ") &&
           token_is(next, "AS") && token_is_among(next + 1, "( NOT MATERIALIZED ") &&
           (next[1].closer || next[2].closer || next[3].closer);
}

cfs_status rewriter_find_tables(rewriter *self, token *from, const token *to, bool starts_at_table,
                                cfs_error *err)
{
    bool in_from = starts_at_table, wants_table = starts_at_table;
    for (token *at = from; at != to && at->kind != TOKEN_END;) {
        if (wants_table && token_is_name(at)) {
            TRY(note_table(self, &at, err));
            wants_table = false;
            continue;
        }
        size_t outer_names = self->query_names.len;
        if (at->closer)
            TRY(rewriter_find_tables(self, at + 1, at->closer,
                                     wants_table && !token_is_among(at + 1, "SELECT WITH VALUES "),
                                     err));
        self->query_names.len = outer_names; /* What WITH defines ends with its brackets. */
        if (at->closer && wants_table)
            note_alias(self, at->closer + 1);
        if (!in_from && defines_query(at))
            BUFFER_PUSH(&self->query_names, cfs_bytes, token_value(at, &self->session->memory));
        bool starts_from =
            token_is(at, "JOIN") || (token_is(at, "FROM") && !token_is(at - 1, "DISTINCT"));
        in_from = starts_from || (in_from && !token_is_among(at, CLAUSES));
        wants_table = starts_from || (in_from && token_is(at, ","));
        at = token_after(at);
    }
    return self->mentions.failed || self->aliases.failed || self->query_names.failed
               ? fail_no_memory(err)
               : CFS_OK;
}

/* Sets *owners to how many undeclared tables have cells of the column, if there is a choice. */
static cfs_status count_owners(rewriter *self, cfs_bytes family, cfs_bytes name, size_t *owners,
                               cfs_error *err)
{
    size_t position = 0, loose_count = 0;
    for (sql_table *table; (table = tables_next_used(self->session, &position));)
        loose_count += !table->is_declared;
    position = 0;
    for (sql_table *table;
         loose_count > 1 && (table = tables_next_used(self->session, &position));) {
        cfs_status status = table_look_for_cells(table, family, name, err);
        TRY(ok_at_end(status));
        *owners += status == CFS_OK;
    }
    return CFS_OK;
}

/* Each table that may be meant learns of the column, since only SQLite knows which is. */
static cfs_status find_column(rewriter *self, bool names_table, cfs_bytes family, cfs_bytes name,
                              const table_field **out, cfs_error *err)
{
    bool has_family = family.len || memchr(name.ptr, ':', name.len);
    size_t owners = 0;
    if (has_family && !names_table)
        TRY(count_owners(self, family, name, &owners, err));
    size_t position = 0, index;
    *out = NULL;
    for (sql_table *table; (table = tables_next_used(self->session, &position));) {
        for (size_t i = FIRST_FIELD; !family.len && i < table_field_count(table); i++)
            if (bytes_equal(table_field_at(table, i)->name, name) &&
                (!*out || table_field_at(table, i)->padding))
                *out = table_field_at(table, i);
        cfs_status status = !has_family ? CFS_END
                            : owners && !table->is_declared
                                ? table_look_for_cells(table, family, name, err)
                                : CFS_OK;
        if (status == CFS_OK)
            status = table_find_field(table, family, name, &index, err);
        if (status == CFS_OK)
            *out = table_field_at(table, index);
        else if (status != CFS_NOT_FOUND && status != CFS_END)
            return status;
    }
    return CFS_OK;
}

/* Unless an undeclared table knows a bare name beforehand, SQLite would take an outer query's. */
static cfs_status share_bare_name(rewriter *self, const token *word, cfs_bytes name, cfs_error *err)
{
    bool is_keyword =
        word->kind == TOKEN_WORD && sqlite3_keyword_check(c_string(name), (int)name.len);
    if (!self->session->has_subquery || !self->session->has_loose_table ||
        (is_keyword && !rewriter_type_of(self, word)))
        return CFS_OK;
    size_t position = 0, index;
    for (sql_table *table; (table = tables_next_used(self->session, &position));) {
        cfs_status status = table_find_field(table, BYTES(""), name, &index, err);
        if (status != CFS_OK && status != CFS_NOT_FOUND)
            return status;
    }
    return CFS_OK;
}

cfs_status rewriter_add_name(rewriter *self, token **at, cfs_error *err)
{
    arena *memory = &self->session->memory;
    token *first = *at, *last = first;
    while (token_is(last + 1, ".") && token_is_name(last + 2))
        last += 2;
    *at = last + 1;
    cfs_bytes name = token_value(last, memory),
              owner = last > first ? token_value(last - 2, memory) : BYTES("");
    bool has_family =
        owner.len && (!rewriter_is_alias(self, owner) ||
                      (last - first == 4 && rewriter_is_alias(self, token_value(first, memory))));
    const table_field *field = NULL;
    if (!token_is(last - 1, "AS") && !token_is(last + 1, "(") && !token_is(last + 1, ".")) {
        if (first == last && !expression_ends_at(first - 1) && !memchr(name.ptr, ':', name.len))
            TRY(share_bare_name(self, last, name, err));
        TRY(find_column(self, last - first > (has_family ? 2 : 0), has_family ? owner : BYTES(""),
                        name, &field, err));
    }
    const token *table = has_family && field ? (last - first >= 4 ? last - 4 : NULL)
                         : owner.len         ? last - 2
                                             : NULL;
    if (table) {
        token_add_quoted(self->out, token_value(table, memory), '"');
        buffer_add_byte(self->out, '.');
    }
    if (field && (last->kind == TOKEN_QUOTED || has_family || field->padding))
        table_add_field_name(field, self->out);
    else if (last->kind == TOKEN_QUOTED)
        token_add_quoted(self->out, name, '"');
    else
        buffer_add(self->out, name);
    return CFS_OK;
}

const sql_type *rewriter_type_of(const rewriter *self, const token *last)
{
    size_t position = 0, index;
    cfs_error ignored;
    cfs_bytes name = token_value(last, &self->session->memory);
    for (sql_table *table; (table = tables_next_used(self->session, &position));)
        if (table->is_declared &&
            declaration_find(&table->declared, BYTES(""), name, &index, &ignored) == CFS_OK)
            return &declaration_column(&table->declared, index)->type;
    return NULL;
}
