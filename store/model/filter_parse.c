/* HBase's filter language:
 *
 *     or    = and {"OR" and}
 *     and   = unary {"AND" unary}
 *     unary = ("SKIP" | "WHILE") unary | "(" or ")" | NAME "(" arguments ")"
 *
 * As in HBase, commas between arguments are optional, and a grouping "(" need
 * not be closed. */
#include <ctype.h>
#include <stdlib.h>

#include "store/base/text.h"
#include "store/model/filter.h"

/* A letter for each argument: string, 32-bit or 64-bit number, boolean, operator,
 * comparator. It may end at a |, and a * repeats the letter before. */
static const struct signature {
    const char *name;
    filter_kind kind;
    const char *types, *usage;
} signatures[] = {
    {"RowFilter", FILTER_ROW, "oc", "(=,'binary:KEY')"},
    {"PrefixFilter", FILTER_PREFIX, "s", "('PREFIX')"},
    {"InclusiveStopFilter", FILTER_INCLUSIVE_STOP, "s", "('KEY')"},
    {"PageFilter", FILTER_PAGE, "l", "(ROWS)"},
    {"FamilyFilter", FILTER_FAMILY, "oc", "(=,'binary:FAMILY')"},
    {"QualifierFilter", FILTER_QUALIFIER, "oc", "(=,'binary:QUALIFIER')"},
    {"ValueFilter", FILTER_VALUE, "oc", "(=,'binary:VALUE')"},
    {"TimestampsFilter", FILTER_TIMESTAMPS, "|l*", "(MS,MS,...)"},
    {"ColumnPrefixFilter", FILTER_COLUMN_PREFIX, "s", "('PREFIX')"},
    {"MultipleColumnPrefixFilter", FILTER_COLUMN_PREFIXES, "|s*", "('PREFIX','PREFIX',...)"},
    {"ColumnRangeFilter", FILTER_COLUMN_RANGE, "sbsb", "('FROM',true,'TO',false)"},
    {"ColumnValueFilter", FILTER_COLUMN_VALUE, "ssoc", "('f','q',=,'binary:VALUE')"},
    {"SingleColumnValueFilter", FILTER_SINGLE_COLUMN, "ssoc|bb",
     "('f','q',=,'binary:VALUE'[,DROP_IF_MISSING,NEWEST_ONLY])"},
    {"SingleColumnValueExcludeFilter", FILTER_SINGLE_COLUMN_EXCLUDE, "ssoc|bb",
     "('f','q',=,'binary:VALUE'[,DROP_IF_MISSING,NEWEST_ONLY])"},
    {"DependentColumnFilter", FILTER_DEPENDENT_COLUMN, "ss|b|oc",
     "('f','q'[,DROP_COLUMN[,=,'binary:VALUE']])"},
    {"KeyOnlyFilter", FILTER_KEY_ONLY, "|b", "([LENGTH_AS_VALUE])"},
    {"FirstKeyOnlyFilter", FILTER_FIRST_KEY_ONLY, "", "()"},
    {"ColumnPaginationFilter", FILTER_COLUMN_PAGINATION, "nn", "(LIMIT,OFFSET)"},
    {"ColumnCountGetFilter", FILTER_COLUMN_COUNT, "n", "(COLUMNS)"},
};

static const char *const operators[] = {
    [CFS_EQUAL] = "=",          [CFS_NOT_EQUAL] = "!=", [CFS_LESS] = "<",
    [CFS_LESS_OR_EQUAL] = "<=", [CFS_GREATER] = ">",    [CFS_GREATER_OR_EQUAL] = ">=",
};

static const char *const comparators[] = {
    [COMPARE_BINARY] = "binary",
    [COMPARE_PREFIX] = "binaryprefix",
    [COMPARE_SUBSTRING] = "substring",
    [COMPARE_REGEX] = "regexstring",
    [COMPARE_REGEX_ANY_CASE] = "regexstringnocase",
};

typedef struct {
    cfs_filter *filter;
    cfs_bytes text;
    size_t at, token_start;
    int depth;
    cfs_buffer token, strings, numbers;
} parser;

static size_t find_word(cfs_bytes word, const char *const *words, size_t count)
{
    size_t index = 0;
    while (index < count &&
           (word.len != strlen(words[index]) || memcmp(word.ptr, words[index], word.len) != 0))
        index++;
    return index;
}

/* The next byte after any blanks, or -1. A new token starts there. */
static int peek(parser *self)
{
    while (self->at < self->text.len && isspace(self->text.ptr[self->at]))
        self->at++;
    self->token_start = self->at;
    return self->at < self->text.len ? self->text.ptr[self->at] : -1;
}

static bool take_byte(parser *self, int byte)
{
    bool is_next = peek(self) == byte;
    self->at += is_next;
    return is_next;
}

/* Everything up to a blank, a parenthesis or a comma. */
static cfs_bytes next_word(parser *self)
{
    peek(self);
    size_t end = self->at;
    while (end < self->text.len && !isspace(self->text.ptr[end]) &&
           !memchr((char[]){'(', ')', ','}, self->text.ptr[end], 3))
        end++;
    return bytes_at(self->text.ptr + self->at, end - self->at);
}

static bool take_keyword(parser *self, const char *keyword)
{
    bool is_next = find_word(next_word(self), &keyword, 1) == 0;
    self->at += is_next ? strlen(keyword) : 0;
    return is_next;
}

static cfs_status new_node(parser *self, filter_kind kind, filter_node **out, cfs_error *err)
{
    cfs_filter *filter = self->filter;
    size_t index = BUFFER_COUNT(&filter->nodes, filter_node *);
    if (index == FILTER_MAX_NODES)
        return fail(err, CFS_INVALID, "it has over %d parts; split the query", FILTER_MAX_NODES);
    *out = buffer_room(&filter->nodes, sizeof(filter_node *))
               ? arena_alloc(&filter->memory, sizeof **out)
               : NULL;
    if (!*out)
        return fail_no_memory(err);
    **out = (filter_node){.kind = kind, .index = index};
    buffer_push_pointer(&filter->nodes, *out);
    filter->kinds |= FILTER_BIT(kind);
    return CFS_OK;
}

static cfs_status take_string(parser *self, cfs_bytes *out, cfs_error *err)
{
    if (!take_byte(self, '\''))
        return fail(err, CFS_INVALID, "a string in single quotes must come here");
    self->token.len = 0;
    for (;;) {
        cfs_bytes rest = bytes_from(self->text, self->at), part;
        if (!bytes_cut(&rest, '\'', &part))
            return fail(err, CFS_INVALID,
                        "this quote is never closed; write '' for a quote within a string");
        buffer_add(&self->token, part);
        self->at += part.len + 1;
        if (!bytes_start_with(rest, BYTES("'")))
            break;
        buffer_add_byte(&self->token, '\'');
        self->at++;
    }
    *out = arena_copy(&self->filter->memory, buffer_bytes(&self->token));
    return self->filter->memory.failed ? fail_no_memory(err) : buffer_status(&self->token, err);
}

static cfs_status take_comparator(parser *self, filter_node *node, cfs_error *err)
{
    cfs_bytes name;
    TRY(take_string(self, &node->test.operand, err));
    bool has_colon = bytes_cut(&node->test.operand, ':', &name);
    size_t kind = find_word(name, comparators, COUNT_OF(comparators));
    if (!has_colon || kind == COUNT_OF(comparators))
        return fail(err, CFS_INVALID,
                    "a comparator must come here: binary:, binaryprefix:, substring:, regexstring: "
                    "or regexstringnocase:, and then its operand");
    node->test.kind = (comparator_kind)kind;
    node->has_comparator = true;
    return comparator_prepare(&node->test, &self->filter->memory, err);
}

static cfs_status take_argument(parser *self, char type, filter_node *node, size_t *flag_count,
                                cfs_error *err)
{
    cfs_bytes word = next_word(self);
    int64_t number;
    if (type == 'c')
        return take_comparator(self, node, err);
    if (type == 's') {
        TRY(take_string(self, &word, err));
        BUFFER_PUSH(&self->strings, cfs_bytes, word);
        return CFS_OK;
    }
    self->at += word.len;
    if (type == 'o') {
        node->test.relation = (cfs_relation)find_word(word, operators, COUNT_OF(operators));
        if (node->test.relation == COUNT_OF(operators))
            return fail(err, CFS_INVALID, "one of = != < <= > >= must come here, without quotes");
    } else if (type == 'b') {
        node->flags[*flag_count] = text_equal_any_case(word, "true");
        if (!node->flags[(*flag_count)++] && !text_equal_any_case(word, "false"))
            return fail(err, CFS_INVALID, "true or false must come here");
    } else if (text_to_integer(word, &number) && isdigit(word.ptr[0]) &&
               (type == 'l' || number <= INT32_MAX)) {
        BUFFER_PUSH(&self->numbers, int64_t, number);
    } else {
        return fail(err, CFS_INVALID,
                    "a whole number from 0 to 2^%d-1 must come here, without quotes",
                    type == 'l' ? 63 : 31);
    }
    return CFS_OK;
}

static cfs_status take_arguments(parser *self, const struct signature *known, filter_node *node,
                                 cfs_error *err)
{
    size_t flag_count = 0;
    self->strings.len = self->numbers.len = 0;
    node->flags[1] = true; /* SingleColumnValueFilter's NEWEST_ONLY. */
    for (const char *type = known->types;;) {
        while (take_byte(self, ','))
            continue;
        bool may_end = *type == '\0' || *type == '|' || *type == '*';
        if (may_end && take_byte(self, ')'))
            return CFS_OK;
        if (peek(self) < 0)
            return fail(err, CFS_INVALID, "a ) is missing");
        if (*type == '\0' || peek(self) == ')')
            return fail(err, CFS_INVALID, "too %s arguments; write %s%s", *type ? "few" : "many",
                        known->name, known->usage);
        type += (*type == '|') - (*type == '*');
        TRY(take_argument(self, *type++, node, &flag_count, err));
    }
}

/* Sorts the prefixes, and drops those that a shorter one covers. */
static cfs_status tidy_prefixes(filter_node *node, cfs_error *err)
{
    size_t kept = 0;
    qsort(node->strings, node->string_count, sizeof *node->strings, order_bytes);
    for (size_t i = 1; i < node->string_count; i++)
        if (bytes_equal(node->strings[i - 1], node->strings[i]))
            return fail(err, CFS_INVALID, "the prefix '%s' is given twice; leave one out",
                        SHOWN(node->strings[i]));
    for (size_t i = 0; i < node->string_count; i++)
        if (kept == 0 || !bytes_start_with(node->strings[i], node->strings[kept - 1]))
            node->strings[kept++] = node->strings[i];
    node->string_count = kept;
    return CFS_OK;
}

static cfs_status parse_leaf(parser *self, filter_node **out, cfs_error *err)
{
    cfs_bytes name = next_word(self);
    const struct signature *known = signatures;
    while (known < signatures + COUNT_OF(signatures) && !bytes_equal(name, bytes_of(known->name)))
        known++;
    if (known == signatures + COUNT_OF(signatures))
        return name.len
                   ? fail(err, CFS_INVALID,
                          "there is no filter '%s'; names and AND, OR, SKIP and WHILE are "
                          "case-sensitive",
                          SHOWN(name))
                   : fail(err, CFS_INVALID, "a filter must come here, such as PrefixFilter('a')");
    self->at += name.len;
    if (!take_byte(self, '('))
        return fail(err, CFS_INVALID, "a ( is missing; write %s%s", known->name, known->usage);
    TRY(new_node(self, known->kind, out, err));
    filter_node *node = *out;
    TRY(take_arguments(self, known, node, err));

    arena *memory = &self->filter->memory;
    node->strings = arena_alloc(memory, self->strings.len);
    node->numbers = arena_alloc(memory, self->numbers.len);
    if (!node->strings || !node->numbers || self->strings.failed || self->numbers.failed)
        return fail_no_memory(err);
    bytes_copy(node->strings, buffer_bytes(&self->strings));
    bytes_copy(node->numbers, buffer_bytes(&self->numbers));
    node->string_count = BUFFER_COUNT(&self->strings, cfs_bytes);
    node->number_count = BUFFER_COUNT(&self->numbers, int64_t);
    if (node->kind == FILTER_TIMESTAMPS)
        qsort(node->numbers, node->number_count, sizeof *node->numbers, order_u64);
    return node->kind == FILTER_COLUMN_PREFIXES ? tidy_prefixes(node, err) : CFS_OK;
}

static cfs_status parse_list(parser *self, filter_kind kind, filter_node **out, cfs_error *err);

static cfs_status parse_unary(parser *self, filter_node **out, cfs_error *err)
{
    bool skips = take_keyword(self, "SKIP"), wraps = skips || take_keyword(self, "WHILE");
    if (!wraps && !take_byte(self, '('))
        return parse_leaf(self, out, err);
    if (++self->depth > FILTER_MAX_DEPTH)
        return fail(err, CFS_INVALID, "it nests over %d deep; flatten it", FILTER_MAX_DEPTH);
    if (wraps) {
        TRY(new_node(self, skips ? FILTER_SKIP : FILTER_WHILE, out, err));
        TRY(parse_unary(self, &(*out)->first_child, err));
    } else {
        TRY(parse_list(self, FILTER_OR, out, err));
        if (!take_byte(self, ')') && peek(self) >= 0)
            return fail(err, CFS_INVALID, "AND, OR or ) must come here");
    }
    self->depth--;
    return CFS_OK;
}

static cfs_status parse_operand(parser *self, filter_kind kind, filter_node **out, cfs_error *err)
{
    return kind == FILTER_OR ? parse_list(self, FILTER_AND, out, err) : parse_unary(self, out, err);
}

static cfs_status parse_list(parser *self, filter_kind kind, filter_node **out, cfs_error *err)
{
    filter_node *last, *list = NULL;
    TRY(parse_operand(self, kind, &last, err));
    for (*out = last; take_keyword(self, kind == FILTER_OR ? "OR" : "AND"); last = last->next) {
        if (!list) {
            TRY(new_node(self, kind, &list, err));
            list->first_child = last;
            *out = list;
        }
        TRY(parse_operand(self, kind, &last->next, err));
    }
    return CFS_OK;
}

static cfs_status parse(parser *self, cfs_error *err)
{
    filter_node *added, *earlier = self->filter->root;
    if (self->text.len > FILTER_MAX_BYTES)
        return fail(err, CFS_INVALID, "it is over %d bytes long; split the query",
                    FILTER_MAX_BYTES);
    TRY(parse_list(self, FILTER_OR, &added, err));
    if (peek(self) >= 0)
        return fail(err, CFS_INVALID,
                    peek(self) == ')'
                        ? "this ) has no ("
                        : "AND or OR must come here, in capitals and with a space after it");
    if (!earlier) {
        self->filter->root = added;
        return CFS_OK;
    }
    if (earlier->kind != FILTER_AND) {
        TRY(new_node(self, FILTER_AND, &self->filter->root, err));
        self->filter->root->first_child = earlier;
    }
    filter_node **end = &self->filter->root->first_child;
    while (*end)
        end = &(*end)->next;
    *end = added;
    return CFS_OK;
}

cfs_status cfs_filter_parse(cfs_bytes text, cfs_filter **filter, cfs_error *err)
{
    if (!*filter)
        *filter = calloc(1, sizeof **filter);
    if (!*filter)
        return fail_no_memory(err);
    parser self = {.filter = *filter, .text = text.len ? text : BYTES("")};
    cfs_status status = parse(&self, err);
    if (status == CFS_INVALID)
        error_add_context(err, "the filter is wrong at position %zu, %s%s%s", self.token_start + 1,
                          self.token_start < text.len ? "before \"" : "its end",
                          SHOWN(bytes_first(bytes_from(self.text, self.token_start), 24)),
                          self.token_start < text.len ? "\"" : "");
    cfs_buffer_free(&self.token);
    cfs_buffer_free(&self.strings);
    cfs_buffer_free(&self.numbers);
    return status;
}

void cfs_filter_free(cfs_filter *filter)
{
    if (!filter)
        return;
    for (size_t i = 0; i < BUFFER_COUNT(&filter->nodes, filter_node *); i++)
        regex_free(BUFFER_ITEMS(&filter->nodes, filter_node *)[i]->test.pattern);
    cfs_buffer_free(&filter->nodes);
    arena_free(&filter->memory);
    free(filter);
}
