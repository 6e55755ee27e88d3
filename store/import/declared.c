#include "store/import/declared.h"

#include "store/query/path_name.h"
#include "store/typed/key.h"

cfs_status declared_start(importer *self, cfs_bytes properties, cfs_error *err)
{
    const declaration *table = &self->declared;
    if (self->options->format == IMPORT_CELLS)
        return CFS_OK;
    cfs_status status = declaration_read(&self->declared, properties, &self->memory, err);
    self->is_declared = status == CFS_OK && !table->is_view;
    if (!self->is_declared)
        return ok_at_end(status);
    if (self->options->key || self->options->family)
        return fail(err, CFS_INVALID,
                    "table %s has a declared key and families; leave out --key and --family",
                    self->options->table);
    for (size_t i = 0; i < table->key_count; i++)
        TRY(row_key_of_column(&self->key, declaration_key_part(table, i)->cell.qualifier, err));
    self->rooms = arena_array(&self->memory, declaration_count(table), sizeof *self->rooms);
    self->last_columns =
        arena_array(&self->memory, declaration_count(table), sizeof *self->last_columns);
    return self->memory.failed ? fail_no_memory(err) : CFS_OK;
}

cfs_status declared_find_column(const importer *self, cfs_bytes name, cfs_column *out,
                                cfs_error *err)
{
    size_t index;
    cfs_column named;
    cfs_status status = declaration_find(&self->declared, BYTES(""), name, &index, err);
    if (status == CFS_NOT_FOUND && column_split(name, &named))
        status = declaration_find(&self->declared, named.family, named.qualifier, &index, err);
    if (status == CFS_NOT_FOUND)
        return fail(err, CFS_INVALID,
                    "table %s declares no column '%s'; add it with ALTER TABLE, or name the fields "
                    "with --columns",
                    self->options->table, SHOWN(name));
    TRY(status);
    *out = declaration_column(&self->declared, index)->cell;
    return CFS_OK;
}

/* A put borrows its qualifier from the declaration. Rows tend to repeat their columns. */
static const declared_column *column_of_put(const importer *self, size_t position,
                                            const cfs_op *put)
{
    size_t *guess = &self->last_columns[position];
    while (declaration_column(&self->declared, *guess)->cell.qualifier.ptr != put->qualifier.ptr)
        *guess = (*guess + 1) % declaration_count(&self->declared);
    return declaration_column(&self->declared, *guess);
}

cfs_status declared_convert_row(importer *self, cfs_bytes *key, cfs_error *err)
{
    const declaration *table = &self->declared;
    cfs_bytes parts[DECLARATION_MAX_KEY_PARTS];
    for (size_t i = 0; i < table->key_count; i++)
        parts[i] = row_key_part(&self->key, i)->value;
    TRY(key_build(table, parts, &self->key.key, err));
    *key = buffer_bytes(&self->key.key);

    cfs_op *puts = BUFFER_ITEMS(&self->puts, cfs_op);
    size_t kept = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&self->puts, cfs_op); i++) {
        if (puts[i].family.len == 0)
            continue;
        if (kept == declaration_count(table))
            return fail(err, CFS_INVALID, "a column is there twice");
        const declared_column *column = column_of_put(self, kept, &puts[i]);
        if (!type_is_text(&column->type) && text_trim(puts[i].value).len == 0)
            continue;
        puts[kept] = puts[i];
        if (type_convert(&column->type, puts[i].value, &self->rooms[kept], &puts[kept].value,
                         err) != CFS_OK)
            return fail_within(err, "row '%s', column %s", SHOWN(*key),
                               SHOWN(column->cell.qualifier));
        kept++;
    }
    self->puts.len = kept * sizeof *puts;
    if (kept == 0)
        BUFFER_PUSH(&self->puts, cfs_op, declaration_marker(table));
    return buffer_status(&self->puts, err);
}
