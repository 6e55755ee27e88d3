/* A script's values as the commands see them, apart from the interpreter.
 * Threads: only the main one. */
#ifndef CFS_TOOLS_SHELL_VALUE_H
#define CFS_TOOLS_SHELL_VALUE_H

#include "store/base/arena.h"
#include "store/base/buffer.h"

typedef enum {
    VALUE_NIL,
    VALUE_FLAG,
    VALUE_INTEGER,
    VALUE_FLOAT,
    VALUE_STRING, /* Or a symbol, or a regular expression. */
    VALUE_TABLE,
    VALUE_LIST,
    VALUE_HASH,
    VALUE_JAVA, /* Its constructor's arguments, and then a list for each method called. */
} value_kind;

typedef struct value {
    value_kind kind;
    cfs_bytes key;  /* In a hash, or of a Java method. */
    cfs_bytes text; /* What Ruby's to_s gives, or a table's or class's name; ends in a zero byte. */
    int64_t number; /* Of a flag or an integer. */
    const struct value *items;
    size_t count;
} value;

/* In these, `what` names the value for a message. A number stands for its decimal text. */
cfs_status value_to_bytes(const value *self, const char *what, cfs_bytes *out, cfs_error *err);
cfs_status value_to_name(const value *self, const char *what, const char **out, cfs_error *err);
/* Numbers and flags may come quoted. */
cfs_status value_to_integer(const value *self, const char *what, int64_t least, int64_t *out,
                            cfs_error *err);
cfs_status value_to_flag(const value *self, const char *what, bool *out, cfs_error *err);

/* NULL if it is no hash, or has nothing but nil at that key. `hash` may be NULL. */
const value *value_at(const value *hash, const char *key);
/* A list of the items, with lists among them spread out and nil left out. */
value value_flatten(const value *items, size_t count, arena *memory);
/* `words` has spaces between them. */
bool word_is_among(cfs_bytes word, const char *words);

/* As Ruby prints it. */
void value_add_float(cfs_buffer *out, double number);

#endif
