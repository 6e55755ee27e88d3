/* A table's fields: their names for SQLite, and finding those of an undeclared table. */
#include "store/query/column_set.h"
#include "store/query/path_name.h"
#include "store/sql/table.h"

static cfs_status add_field(sql_table *self, table_field field, cfs_error *err)
{
    if (table_field_count(self) == FIRST_FIELD + DECLARATION_MAX_COLUMNS)
        return fail(err, CFS_TOO_LARGE,
                    "table %s has more than %d columns; name those that you want, as \"f:a\"",
                    self->name, DECLARATION_MAX_COLUMNS - 1);
    if (field.name.len && memchr(field.name.ptr, 0, field.name.len))
        return fail(
            err, CFS_INVALID,
            "SQL cannot name the column '%s' of table %s; name those that you want, as \"f:a\"",
            SHOWN(field.name), self->name);
    for (size_t i = 0; i < table_field_count(self); i++)
        field.padding += token_names_alike(table_field_at(self, i)->name, field.name);
    self->cell_count += field.column.cell.family.len > 0;
    self->is_registered = false;
    BUFFER_PUSH(&self->fields, table_field, field);
    return self->memory.failed ? fail_no_memory(err) : buffer_status(&self->fields, err);
}

/* Where two families have a column of one name, that name alone means neither. */
static cfs_bytes name_of_declared(sql_table *self, const declared_column *column)
{
    for (size_t i = 0; i < declaration_count(&self->declared); i++) {
        const declared_column *other = declaration_column(&self->declared, i);
        if (other != column && bytes_equal(other->cell.qualifier, column->cell.qualifier))
            return arena_printf(&self->memory, "%s.%s", c_string(column->cell.family),
                                c_string(column->cell.qualifier));
    }
    return column->cell.qualifier;
}

cfs_status table_start_fields(sql_table *self, cfs_error *err)
{
    const cfs_bytes hidden[] = {[FIELD_ROW_KEY] = BYTES(" key"),
                                [FIELD_SEARCH] = BYTES(" search"),
                                [FIELD_SCORE] = BYTES("_score")};
    for (size_t i = 0; i < FIRST_FIELD; i++)
        TRY(add_field(
            self, (table_field){hidden[i], .column.type = type_row_key, .is_hidden = true}, err));
    for (size_t i = 0; i < declaration_count(&self->declared); i++) {
        const declared_column *column = declaration_column(&self->declared, i);
        table_field field = {name_of_declared(self, column), .column = *column};
        while (column->is_key && self->declared.key[field.key_part] != i)
            field.key_part++;
        TRY(add_field(self, field, err));
    }
    return CFS_OK;
}

/* With no `alias`, its name is FAMILY:QUALIFIER. */
static cfs_status need_loose_field(sql_table *self, cfs_column cell, cfs_bytes alias, size_t *out,
                                   cfs_error *err)
{
    cfs_buffer joined = {0};
    column_join(&joined, cell.family, cell.qualifier);
    cfs_bytes name = arena_take_bytes(&self->memory, &joined);
    column_split(name, &cell);
    name = alias.len ? arena_copy(&self->memory, alias) : name;
    for (*out = FIRST_FIELD; *out < table_field_count(self); ++*out)
        if (bytes_equal(table_field_at(self, *out)->name, name))
            return CFS_OK;
    return add_field(self, (table_field){name, .column = {cell, type_loose}, .is_hidden = true},
                     err);
}

/* It stops early at a `wanted` qualifier that no other family could have. */
static cfs_status collect_columns(sql_table *self, cfs_bytes wanted, column_set *found,
                                  cfs_error *err)
{
    cfs_query query = {.keys_only = true, .unobserved = true};
    cfs_scan *scan;
    cfs_cell cell;
    cfs_status status;
    TRY(table_scan(self, &query, &scan, err));
    while ((status = cfs_scan_next(scan, &cell, err)) == CFS_OK) {
        if (wanted.len && !token_names_alike(cell.qualifier, wanted))
            continue;
        status = column_set_add(found, cell.family, cell.qualifier, err);
        if (status != CFS_OK || column_set_count(found) > DECLARATION_MAX_COLUMNS ||
            (wanted.len && self->schema->family_count == 1 && bytes_equal(cell.qualifier, wanted)))
            break;
    }
    cfs_scan_close(scan);
    return ok_at_end(status);
}

cfs_status table_find_all_fields(sql_table *self, cfs_error *err)
{
    if (self->is_declared || self->knows_all_columns)
        return CFS_OK;
    self->knows_all_columns = true;
    self->is_registered = false;
    column_set found = {0};
    cfs_status status = collect_columns(self, BYTES(""), &found, err);
    for (size_t i = 0, index; status == CFS_OK && i < column_set_count(&found); i++)
        if ((status = need_loose_field(self, *column_set_at(&found, i), BYTES(""), &index, err)) ==
            CFS_OK)
            table_field_at(self, index)->is_hidden = false;
    column_set_free(&found);
    return status;
}

static cfs_status choose_bare(sql_table *self, cfs_bytes name, const column_set *found, size_t *out,
                              cfs_error *err)
{
    size_t count = column_set_count(found), exact_count = 0, chosen = 0;
    for (size_t i = 0; i < count; i++) {
        if (bytes_equal(column_set_at(found, i)->qualifier, name)) {
            chosen = i;
            exact_count++;
        }
    }
    if (count == 0)
        return fail(err, CFS_NOT_FOUND,
                    "no such column: %s; in a table that SQL did not make, write \"FAMILY:%s\"",
                    SHOWN(name), SHOWN(name));
    if (count > 1 && exact_count != 1)
        return fail(err, CFS_INVALID,
                    "table %s has several columns named %s; write one as \"%s:%s\"", self->name,
                    SHOWN(name), SHOWN(column_set_at(found, chosen)->family),
                    SHOWN(column_set_at(found, chosen)->qualifier));
    return need_loose_field(self, *column_set_at(found, chosen), name, out, err);
}

static cfs_status find_bare(sql_table *self, cfs_bytes name, size_t *out, cfs_error *err)
{
    for (*out = FIRST_FIELD; *out < table_field_count(self); ++*out)
        if (token_names_alike(table_field_at(self, *out)->name, name))
            return CFS_OK;
    column_set found = {0};
    cfs_status status = collect_columns(self, name, &found, err);
    if (status == CFS_OK)
        status = choose_bare(self, name, &found, out, err);
    column_set_free(&found);
    return status;
}

cfs_status table_find_field(sql_table *self, cfs_bytes family, cfs_bytes name, size_t *out,
                            cfs_error *err)
{
    cfs_column cell = {family, name, false};
    if (family.len == 0 && !column_split(name, &cell))
        cell = (cfs_column){family, name, false};
    if (self->is_declared) {
        cfs_status status = declaration_find(&self->declared, family, name, out, err);
        if (status == CFS_NOT_FOUND && cell.family.len > family.len)
            status = declaration_find(&self->declared, cell.family, cell.qualifier, out, err);
        TRY(status);
        *out += FIRST_FIELD;
        return CFS_OK;
    }
    if (cell.family.len == 0)
        return find_bare(self, name, out, err);
    if (!cfs_find_family(self->schema, cell.family) && !self->schema->table.open)
        return fail(err, CFS_NOT_FOUND, "no such column: %s:%s; table %s has no such family",
                    SHOWN(cell.family), SHOWN(cell.qualifier), self->name);
    return need_loose_field(self, cell, BYTES(""), out, err);
}

void table_add_field_name(const table_field *field, cfs_buffer *out)
{
    token_add_quoted(out, field->name, '"');
    if (out->failed)
        return;
    out->len--;
    for (size_t i = 0; i < field->padding; i++)
        buffer_add_byte(out, NAME_PADDING);
    buffer_add_byte(out, '"');
}
