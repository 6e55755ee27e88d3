/* The expressions and clauses that Phoenix writes, or means, otherwise than SQLite. */
#include "store/model/decimal.h"
#include "store/model/names.h"
#include "store/sql/rewriter.h"

/* With more places than this, SQLite may read a number as the next double but one. */
enum { SURELY_READ_PLACES = 4 };

#define ORDERINGS "< <= > >= BETWEEN "
#define ROUNDINGS "ROUND TRUNC TRUNCATE FLOOR CEIL CEILING "
#define CLOCKS "CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP "
/* Words that may stand before a bracket and are no function. */
#define OPERATORS                                                                                  \
    "AND OR NOT IN IS LIKE ILIKE BETWEEN WHEN THEN ELSE CASE SELECT DISTINCT ALL WHERE HAVING ON " \
    "BY FROM JOIN AS VALUES LIMIT OFFSET "

static cfs_status add_range(rewriter *self, token *from, const token *to, cfs_error *err);

static bool is_date_literal(const token *at)
{
    return at[1].kind == TOKEN_STRING && token_is_among(at, "DATE TIME TIMESTAMP ");
}

static bool is_call(const token *at)
{
    return at->kind == TOKEN_WORD && at[1].closer && !token_is_among(at, OPERATORS);
}

static token *end_of_atom(token *at)
{
    if (is_call(at) || is_date_literal(at))
        return token_after(at + 1);
    while (token_is_name(at) && token_is(at + 1, ".") && token_is_name(at + 2))
        at += 2;
    return at->kind == TOKEN_END || token_is(at, ")") ? at : token_after(at);
}

/* Of signed atoms with these operators between them. */
static token *end_of_chain(token *at, const char *operators)
{
    for (;; at++) {
        while (token_is_among(at, "+ - "))
            at++;
        at = end_of_atom(at);
        if (!token_is_among(at, operators))
            return at;
    }
}

/* The last such word directly within a call's brackets, or NULL. */
static token *find_within(token *call, const char *word)
{
    token *found = NULL;
    for (token *at = call + 2; at < call[1].closer; at = token_after(at))
        found = token_is(at, word) ? at : found;
    return found;
}

static bool rounds_date(token *call)
{
    const token *comma = token_is_among(call, ROUNDINGS) ? find_within(call, ",") : NULL;
    return comma && (comma[1].kind == TOKEN_STRING || comma[-1].kind == TOKEN_STRING);
}

static bool gives_date(const rewriter *self, token *at)
{
    if (is_date_literal(at) || token_is_among(at, CLOCKS))
        return true;
    if (at->closer)
        return at + 1 != at->closer && gives_date(self, at + 1) &&
               end_of_atom(at + 1) == at->closer;
    if (is_call(at) && token_is(at, "CAST"))
        return token_is_among(at[1].closer - 1, "DATE TIME TIMESTAMP ");
    if (is_call(at))
        return token_is_among(at, "NOW TO_DATE TO_TIME TO_TIMESTAMP ") || rounds_date(at) ||
               (token_is_among(at, "MIN MAX COALESCE ") && gives_date(self, at + 2));
    const sql_type *type = token_is_name(at) ? rewriter_type_of(self, end_of_atom(at) - 1) : NULL;
    return type && type->kind == TYPE_DATE;
}

static void add_string(rewriter *self, cfs_bytes text)
{
    if (!memchr(text.ptr, 0, text.len)) {
        token_add_quoted(self->out, text, '\'');
        return;
    }
    buffer_add_text(self->out, "CAST(X'");
    for (size_t i = 0; i < text.len; i++)
        text_add_hex_byte(self->out, "", text.ptr[i]);
    buffer_add_text(self->out, "' AS TEXT)");
}

static void add_number(rewriter *self, cfs_bytes text)
{
    decimal number;
    bool is_delicate =
        decimal_parse(text, &number) && (number.scale > SURELY_READ_PLACES || number.scale < 0 ||
                                         (number.scale && text.len > TYPE_EXACT_DIGITS));
    buffer_printf(self->out, is_delicate ? "real('%.*s')" : "%.*s", (int)text.len, text.ptr);
}

/* SQLite's own CAST turns what it cannot read into 0. It still lends its affinity. */
static cfs_status add_cast(rewriter *self, token *call, cfs_error *err)
{
    token *as = find_within(call, "AS");
    parser words = {as ? as + 1 : call[1].closer, &self->session->memory};
    sql_type type;
    TRY(as ? type_parse(&words, &type, err) : error_nonzero(parser_complain(&words, "AS", err)));
    TRY(parser_expect(&words, ")", err));
    buffer_add_text(self->out, "CAST(convert(");
    TRY(add_range(self, call + 2, as, err));
    buffer_add_text(self->out, ", '");
    type_format(&type, self->out);
    buffer_printf(self->out, "') AS %s)",
                  type_is_text(&type) || type.kind == TYPE_DATE ? "TEXT" : "NUMERIC");
    return CFS_OK;
}

static cfs_status add_call(rewriter *self, token *call, cfs_error *err)
{
    token *from = call + 2, *closer = call[1].closer;
    if (token_is(call, "CAST"))
        return add_cast(self, call, err);
    if (token_is_among(call, CLOCKS))
        buffer_add_text(self->out, "now");
    else if (token_is(call, "APPROX_COUNT_DISTINCT"))
        buffer_add_text(self->out, "count");
    else
        buffer_printf(self->out, "%s%.*s", rounds_date(call) ? "date_" : "", (int)call->text.len,
                      call->text.ptr);
    buffer_add_text(self->out, token_is(call, "APPROX_COUNT_DISTINCT") ? "(DISTINCT " : "(");
    token *start = from;
    while (token_is(call, "SUBSTR") && start < closer && !token_is(start - 1, ","))
        start = token_after(start);
    if (start > from && bytes_equal(start->text, BYTES("0")) && token_is_among(start + 1, ", ) "))
        start->text = BYTES("1"); /* In Phoenix both mean the first character. */
    TRY(add_range(self, from, closer, err));
    buffer_add_byte(self->out, ')');
    return CFS_OK;
}

static cfs_status add_atom(rewriter *self, token **at, cfs_error *err)
{
    token *first = *at;
    arena *memory = &self->session->memory;
    *at = MAX(end_of_atom(first), first + 1);
    if (is_call(first))
        return add_call(self, first, err);
    if (first->closer) {
        buffer_add_byte(self->out, '(');
        TRY(add_range(self, first + 1, first->closer, err));
        buffer_add_byte(self->out, ')');
    } else if (is_date_literal(first)) {
        buffer_add_text(self->out, "convert(");
        add_string(self, token_value(first + 1, memory));
        buffer_printf(self->out, ", '%.*s')", (int)first->text.len, first->text.ptr);
    } else if (token_is_among(first, CLOCKS)) {
        buffer_add_text(self->out, "now()");
    } else if (token_is_name(first)) {
        return rewriter_add_name(self, &first, err);
    } else if (first->kind == TOKEN_STRING) {
        add_string(self, token_value(first, memory));
    } else if (first->kind == TOKEN_NUMBER) {
        add_number(self, first->text);
    } else {
        buffer_printf(self->out, first->kind == TOKEN_HEX ? "CAST(%.*s AS TEXT)" : "%.*s",
                      (int)first->text.len, first->text.ptr);
    }
    return CFS_OK;
}

/* SQLite would add to the year. */
static cfs_status add_date_sum(rewriter *self, token **at, cfs_error *err)
{
    for (token *sign = end_of_atom(*at); token_is_among(sign, "+ - ");
         sign = end_of_chain(sign + 1, "* / % "))
        buffer_add_text(self->out, "add_days(");
    TRY(add_atom(self, at, err));
    while (token_is_among(*at, "+ - ")) {
        token *sign = *at;
        *at = end_of_chain(sign + 1, "* / % ");
        buffer_printf(self->out, ", %c1,", sign->text.ptr[0]);
        TRY(add_range(self, sign + 1, *at, err));
        buffer_add_byte(self->out, ')');
    }
    return CFS_OK;
}

/* Text is ordered against a number as a number; without this cast SQLite puts all text last. */
static bool is_compared_number(token *at)
{
    const token *number = at + token_is(at, "-"), *before = at - 1;
    if (number->kind != TOKEN_NUMBER)
        return false;
    if (token_is(before, "AND")) {
        while (before->kind != TOKEN_END && at - before < 8 && !token_is(before, "BETWEEN"))
            before--;
    }
    return token_is_among(before, ORDERINGS) ||
           (number == at && token_is_among(number + 1, ORDERINGS) && !token_is(before, "-")) ||
           (token_is_among(before, "= == <> != ") && token_is_among(before - 1, ") END "));
}

static cfs_status add_wrapped(rewriter *self, const char *opening, token **at, token *end,
                              const char *closing, cfs_error *err)
{
    buffer_add_text(self->out, opening);
    while (*at < end) {
        buffer_add_text(
            self->out, (*at)->before.len && !bytes_end_in(buffer_bytes(self->out), '(') ? " " : "");
        TRY(add_atom(self, at, err));
    }
    buffer_add_text(self->out, closing);
    return CFS_OK;
}

/* [LIMIT n] [OFFSET n [ROWS]] [FETCH FIRST [n] ROWS ONLY] */
static cfs_status add_paging(rewriter *self, token **at, cfs_error *err)
{
    parser words = {*at, &self->session->memory};
    cfs_bytes offset = BYTES("0"), limit = BYTES("-1");
    if (parser_accept(&words, "OFFSET"))
        offset = words.at++->text;
    words.at += token_is_among(words.at, "ROW ROWS ");
    if (parser_accept(&words, "LIMIT")) {
        limit = words.at++->text;
    } else if (parser_accept(&words, "FETCH FIRST") || parser_accept(&words, "FETCH NEXT")) {
        limit = words.at->kind == TOKEN_NUMBER ? words.at++->text : BYTES("1");
        words.at += token_is_among(words.at, "ROW ROWS ");
        TRY(parser_expect(&words, "ONLY", err));
    }
    buffer_printf(self->out, "LIMIT %.*s OFFSET %.*s", (int)limit.len, limit.ptr, (int)offset.len,
                  offset.ptr);
    *at = words.at;
    return CFS_OK;
}

static cfs_status refuse_absent(const token *at, cfs_error *err)
{
    if (token_is(at, "[") || (token_is(at, "ARRAY") && token_is(at + 1, "[")))
        return fail(err, CFS_INVALID,
                    "ARRAY is not supported; keep JSON in a VARCHAR, and read it with json_each");
    if (token_is_among(at, "NEXT CURRENT ") && token_is(at + 1, "VALUE") && token_is(at + 2, "FOR"))
        return fail(err, CFS_INVALID,
                    "sequences are not supported; count with UPSERT ... ON DUPLICATE KEY UPDATE");
    if (token_is_among(at, "? : @ $ "))
        return fail(err, CFS_INVALID,
                    "syntax error near %s; write values into the statement, and a name with such a "
                    "character in \"quotes\"",
                    SHOWN(at->text));
    return CFS_OK;
}

static cfs_status add_next(rewriter *self, token **at, cfs_error *err)
{
    token *first = *at;
    TRY(refuse_absent(first, err));
    if (token_is(first, "ILIKE")) {
        ++*at;
        return add_wrapped(self, "REGEXP any_case_pattern(", at, end_of_chain(*at, "|| "), ")",
                           err);
    }
    if (token_is(first, "LIKE") && first[1].kind == TOKEN_STRING &&
        memchr(first[1].text.ptr, '\\', first[1].text.len) &&
        !token_is_among(first + 2, "ESCAPE || "))
        return add_wrapped(self, "", at, first + 2, " ESCAPE '\\'", err);
    if (token_is_name(first) && token_is(end_of_atom(first), "MATCH")) {
        *at = end_of_atom(first) + 1;
        cfs_bytes name = token_value(*at - 2, &self->session->memory);
        if (!rewriter_is_alias(self, name))
            return fail(err, CFS_INVALID,
                        "MATCH takes a table, and %s is none here; write WHERE table MATCH 'words'",
                        SHOWN(name));
        token_add_quoted(self->out, name, '"');
        buffer_add_text(self->out, "." SEARCH_FIELD " =");
        return CFS_OK;
    }
    if (token_is(first, "OFFSET") && first[1].kind == TOKEN_NUMBER &&
        token_is(first - 2, "LIMIT")) {
        TRY(add_wrapped(self, "", at, first + 2, "", err));
        *at += token_is_among(*at, "ROW ROWS ");
        return CFS_OK;
    }
    if ((token_is(first, "OFFSET") && first[1].kind == TOKEN_NUMBER) ||
        (token_is(first, "FETCH") && token_is_among(first + 1, "FIRST NEXT ")))
        return add_paging(self, at, err);
    if (is_compared_number(first))
        return add_wrapped(self, "CAST(", at, first + 1 + token_is(first, "-"), " AS NUMERIC)",
                           err);
    return token_is_among(end_of_atom(first), "+ - ") && gives_date(self, first)
               ? add_date_sum(self, at, err)
               : add_atom(self, at, err);
}

static cfs_status add_range(rewriter *self, token *from, const token *to, cfs_error *err)
{
    for (token *at = from; (!to || at < to) && at->kind != TOKEN_END;) {
        bool follows_word = self->out->len && !strchr("( .", self->out->ptr[self->out->len - 1]) &&
                            at[-1].kind != TOKEN_SYMBOL && at->kind != TOKEN_SYMBOL;
        if (at->before.len || follows_word)
            buffer_add_byte(self->out, ' ');
        const table_mention *mention =
            self->mentions_passed < BUFFER_COUNT(&self->mentions, table_mention)
                ? &BUFFER_ITEMS(&self->mentions, table_mention)[self->mentions_passed]
                : NULL;
        if (mention && mention->first == at) {
            buffer_add(self->out, mention->text);
            at = mention->end;
            self->mentions_passed++;
        } else {
            TRY(add_next(self, &at, err));
        }
    }
    return CFS_OK;
}

static cfs_status study_whole(rewriter *self, const token *from, const token *to, cfs_error *err)
{
    bool wants_all = false;
    for (const token *at = from; at != to && at->kind != TOKEN_END; at++) {
        wants_all |= token_is(at, "NATURAL") ||
                     (token_is(at, "*") && token_is_among(at - 1, "SELECT DISTINCT ALL , . "));
        self->session->shuns_indexes |=
            at->before.len > strlen("NO_INDEX") &&
            memmem(at->before.ptr, at->before.len, "/*+", 3) &&
            memmem(at->before.ptr, at->before.len, "NO_INDEX", strlen("NO_INDEX"));
    }
    size_t position = 0;
    for (sql_table *table; wants_all && (table = tables_next_used(self->session, &position));)
        TRY(table_find_all_fields(table, err));
    return CFS_OK;
}

cfs_status rewriter_run(rewriter *self, token *from, const token *to, bool starts_at_table,
                        cfs_error *err)
{
    cfs_status status = rewriter_find_tables(self, from, to, starts_at_table, err);
    if (status == CFS_OK)
        status = study_whole(self, from, to, err);
    if (status == CFS_OK)
        status = add_range(self, from, to, err);
    cfs_buffer_free(&self->mentions);
    cfs_buffer_free(&self->aliases);
    cfs_buffer_free(&self->query_names);
    TRY(status);
    return self->session->memory.failed ? fail_no_memory(err) : buffer_status(self->out, err);
}

cfs_status rewrite_query(sql_session *session, const char *space, token *from, const token *to,
                         bool starts_at_table, cfs_buffer *out, cfs_error *err)
{
    return rewriter_run(&(rewriter){session, space, .out = out}, from, to, starts_at_table, err);
}

cfs_status rewrite_expression(sql_table *table, token *from, const token *to, cfs_buffer *out,
                              cfs_error *err)
{
    rewriter self = {table->session, table->session->space, .out = out};
    BUFFER_PUSH(&self.aliases, cfs_bytes, names_split_table(table->name).name);
    return rewriter_run(&self, from, to, false, err);
}
