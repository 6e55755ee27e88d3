/* A table's columns and key, as CREATE TABLE or CREATE VIEW declared them. The table keeps them
 * in a property:
 *
 *     TABLE "f" ("id" INTEGER, "f"."name" VARCHAR(20), PRIMARY KEY ("id" DESC))
 *
 * The first name is the default family. Threads: any may read one. */
#ifndef CFS_TYPED_DECLARATION_H
#define CFS_TYPED_DECLARATION_H

#include "store/typed/type.h"

#define DECLARATION_PROPERTY "cellfs.sql"
/* The qualifier of the cell that keeps a row with nothing but a key. */
#define DECLARATION_MARKER "_0"

enum { DECLARATION_MAX_KEY_PARTS = 32, DECLARATION_MAX_COLUMNS = 1990 };

typedef struct {
    cfs_column cell; /* Its qualifier is the column's name. Both names end in a zero byte. */
    sql_type type;
    bool is_key, is_descending, is_required;
} declared_column;

/* Start zeroed. Its names live in the arena that it was parsed with. */
typedef struct {
    bool is_view; /* It only gives types to cells that others write. */
    cfs_bytes default_family;
    cfs_buffer columns;
    size_t key_count, key[DECLARATION_MAX_KEY_PARTS]; /* Indexes of columns. */
} declaration;

static inline size_t declaration_count(const declaration *self)
{
    return BUFFER_COUNT(&self->columns, declared_column);
}

static inline declared_column *declaration_column(const declaration *self, size_t index)
{
    return &BUFFER_ITEMS(&self->columns, declared_column)[index];
}

static inline const declared_column *declaration_key_part(const declaration *self, size_t part)
{
    return declaration_column(self, self->key[part]);
}

static inline cfs_op declaration_marker(const declaration *self)
{
    return (cfs_op){CFS_PUT, CFS_TEXT, self->default_family, BYTES(DECLARATION_MARKER),
                    .value = BYTES("x")};
}

/* Appends one column, as in `f.name VARCHAR(20)`. */
cfs_status declaration_parse_column(declaration *self, parser *words, cfs_error *err);
/* Appends a list in brackets, with its key. */
cfs_status declaration_parse_list(declaration *self, parser *words, cfs_error *err);
/* Gives the default family to the columns that have none, and checks the whole. */
cfs_status declaration_complete(declaration *self, cfs_error *err);
/* The index of the column meant: exactly, or else alone in any case. `family` may be empty. */
cfs_status declaration_find(const declaration *self, cfs_bytes family, cfs_bytes name, size_t *out,
                            cfs_error *err);
void declaration_remove(declaration *self, size_t index); /* Not of the key. */

void declaration_format(const declaration *self, cfs_buffer *out);
/* From a table's properties; CFS_END if it has none. */
cfs_status declaration_read(declaration *self, cfs_bytes properties, arena *memory, cfs_error *err);
void declaration_free(declaration *self);

#endif
