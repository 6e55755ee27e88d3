#include "store/query/mutation_line.h"

#include "store/base/text.h"
#include "store/query/path_name.h"
#include "store/query/words.h"

typedef enum {
    VERB_IF,
    VERB_IF_ABSENT,
    VERB_PUT,
    VERB_INCR,
    VERB_APPEND,
    VERB_DELETE,
    VERB_TTL
} verb;

static const struct {
    const char *name, *usage;
    size_t least, most; /* Arguments. */
} verbs[] = {
    [VERB_IF] = {"if", "if COLUMN VALUE", 2, 2},
    [VERB_IF_ABSENT] = {"if-absent", "if-absent COLUMN", 1, 1},
    [VERB_PUT] = {"put", "put COLUMN VALUE", 2, 2},
    [VERB_INCR] = {"incr", "incr COLUMN [AMOUNT]", 1, 2},
    [VERB_APPEND] = {"append", "append COLUMN VALUE", 2, 2},
    [VERB_DELETE] = {"delete", "delete [COLUMN or FAMILY]", 0, 1},
    [VERB_TTL] = {"ttl", "ttl SECONDS", 1, 1},
};

cfs_status mutation_line_amount(cfs_bytes text, int64_t *amount, cfs_error *err)
{
    if (text_to_integer(text, amount))
        return CFS_OK;
    return fail(err, CFS_INVALID,
                "'%s' is no amount; give a whole number that fits 64 bits, such as 1 or -5",
                SHOWN(text));
}

static cfs_status find_verb(const cfs_bytes *words, size_t count, verb *found, cfs_error *err)
{
    for (*found = 0; *found < COUNT_OF(verbs); ++*found) {
        if (!text_equal_any_case(words[0], verbs[*found].name))
            continue;
        if (count - 1 < verbs[*found].least || count - 1 > verbs[*found].most)
            return fail(err, CFS_INVALID,
                        "write `%s`, with quotes around a value that is empty or has blanks",
                        verbs[*found].usage);
        return CFS_OK;
    }
    return fail(err, CFS_INVALID,
                "'%s' is no change; use if, if-absent, put, incr, append, delete or ttl",
                SHOWN(words[0]));
}

static cfs_status read_column(mutation_line *out, cfs_bytes word, bool may_be_family,
                              cfs_column *column, cfs_error *err)
{
    cfs_bytes name = path_name_decoded(&out->memory, word, PATH_COLUMN);
    if (bytes_start_with(name, BYTES(".")))
        return fail(err, CFS_INVALID, "'%s' names no family; a family cannot start with .",
                    SHOWN(name));
    return may_be_family && !column_split(name, column) ? CFS_OK : column_parse(name, column, err);
}

static cfs_status read_ttl(mutation_line *out, cfs_bytes word, cfs_error *err)
{
    int64_t seconds;
    if (!text_to_integer(word, &seconds) || seconds < 1 || seconds > INT32_MAX)
        return fail(err, CFS_INVALID, "'%s' is no TTL; give whole seconds, from 1", SHOWN(word));
    out->ttl_ms = seconds * 1000;
    return CFS_OK;
}

static cfs_status add_statement(mutation_line *out, const cfs_bytes *words, size_t count,
                                cfs_error *err)
{
    verb action;
    cfs_column column = {0};
    TRY(find_verb(words, count, &action, err));
    if (action == VERB_TTL)
        return read_ttl(out, words[1], err);
    if (count > 1)
        TRY(read_column(out, words[1], action == VERB_DELETE, &column, err));
    cfs_bytes value = count > 2 ? words[2] : (cfs_bytes){0};

    if (action == VERB_IF || action == VERB_IF_ABSENT) {
        BUFFER_PUSH(&out->conditions, cfs_condition,
                    {action == VERB_IF ? CFS_IF_VALUE : CFS_IF_ABSENT, column.family,
                     column.qualifier, value, .relation = CFS_EQUAL});
        return CFS_OK;
    }
    cfs_op op = {.form = CFS_TEXT,
                 .family = column.family,
                 .qualifier = column.qualifier,
                 .value = value,
                 .amount = 1};
    if (action == VERB_DELETE)
        op.kind = count == 1            ? CFS_DELETE_ROW
                  : column.whole_family ? CFS_DELETE_FAMILY
                                        : CFS_DELETE_COLUMN;
    else
        op.kind = action == VERB_PUT ? CFS_PUT : action == VERB_APPEND ? CFS_APPEND : CFS_INCREMENT;
    if (action == VERB_INCR && count > 2)
        TRY(mutation_line_amount(value, &op.amount, err));
    BUFFER_PUSH(&out->ops, cfs_op, op);
    return CFS_OK;
}

cfs_status mutation_line_parse(mutation_line *out, cfs_bytes line, cfs_error *err)
{
    cfs_buffer words = {0};
    cfs_status status = CFS_OK;
    while (status == CFS_OK && line.len) {
        status = words_split(&line, &out->memory, &words, err);
        if (status == CFS_OK && words.len)
            status = add_statement(out, BUFFER_ITEMS(&words, cfs_bytes),
                                   BUFFER_COUNT(&words, cfs_bytes), err);
    }
    cfs_buffer_free(&words);
    for (size_t i = 0; i < BUFFER_COUNT(&out->ops, cfs_op); i++)
        BUFFER_ITEMS(&out->ops, cfs_op)[i].tags.ttl_ms = out->ttl_ms;
    if (status == CFS_OK && (out->memory.failed || out->conditions.failed || out->ops.failed))
        return fail_no_memory(err);
    return status;
}

void mutation_line_free(mutation_line *parsed)
{
    cfs_buffer_free(&parsed->conditions);
    cfs_buffer_free(&parsed->ops);
    arena_free(&parsed->memory);
}
