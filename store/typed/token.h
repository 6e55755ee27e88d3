/* The words of SQL as Phoenix writes it, and a cursor for parsing them.
 * Threads: one at a time per parser. */
#ifndef CFS_TYPED_TOKEN_H
#define CFS_TYPED_TOKEN_H

#include "store/base/arena.h"
#include "store/base/buffer.h"

enum { TOKEN_MAX_DEPTH = 200 };

typedef enum {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_QUOTED, /* A name in quotes, or one with a colon. */
    TOKEN_STRING,
    TOKEN_HEX,
    TOKEN_NUMBER,
    TOKEN_SYMBOL,
    TOKEN_UNCLOSED, /* A string, name or comment. */
} token_kind;

typedef struct token {
    token_kind kind;
    cfs_bytes text;
    cfs_bytes before;     /* The blanks and comments. */
    struct token *closer; /* Of an opening bracket. */
} token;

/* Takes the next one off *rest. */
token token_take(cfs_bytes *rest);
/* Without quotes and escapes, and followed by a zero byte. */
cfs_bytes token_value(const token *self, arena *memory);

/* `word` is in capitals, or a symbol. */
bool token_is(const token *self, const char *word);
/* `words` are each followed by a space. */
bool token_is_among(const token *self, const char *words);

static inline bool token_is_name(const token *self)
{
    return self->kind == TOKEN_WORD || self->kind == TOKEN_QUOTED;
}

/* The next one that is not within this one's brackets. */
static inline token *token_after(token *self)
{
    return (self->closer ? self->closer : self) + 1;
}

void token_add_quoted(cfs_buffer *out, cfs_bytes text, uint8_t quote);
bool token_names_alike(cfs_bytes a, cfs_bytes b); /* In any case. */

typedef struct {
    token *at; /* There is a TOKEN_END at either side of the statement. */
    arena *memory;
} parser;

/* The tokens live in `memory`, and borrow from the text. */
cfs_status parser_start(parser *self, cfs_bytes text, arena *memory, cfs_error *err);
/* Passes the words, given with single spaces between them, if they all come next. */
bool parser_accept(parser *self, const char *words);
cfs_status parser_expect(parser *self, const char *words, cfs_error *err);
cfs_status parser_expect_end(const parser *self, cfs_error *err);
cfs_status parser_name(parser *self, const char *what, cfs_bytes *out, cfs_error *err);
/* NAME or OWNER.NAME; *owner may come out empty. */
cfs_status parser_dotted_name(parser *self, const char *what, cfs_bytes *owner, cfs_bytes *name,
                              cfs_error *err);
cfs_status parser_complain(const parser *self, const char *expected, cfs_error *err);

#endif
