/* JSON: each object is a row. They may be on a line each, or in one array. */
#include <stdlib.h>

#include "store/base/text.h"
#include "store/import/importer.h"
#include "store/import/json_object.h"
#include "store/model/value.h"
#include "store/query/json_format.h"
#include "store/query/path_name.h"

/* Sets *key_member to the member that is the key and no cell, or SIZE_MAX. */
static cfs_status find_key(importer *self, const json_members *members, size_t *key_member,
                           cfs_error *err)
{
    const cfs_bytes *names = BUFFER_ITEMS(&members->names, cfs_bytes);
    size_t count = BUFFER_COUNT(&members->names, cfs_bytes);
    if (row_key_part_count(&self->key) == 0)
        TRY(row_key_of_column(&self->key, arena_copy(&self->memory, names[0]), err));
    for (size_t i = 0; i < row_key_part_count(&self->key); i++) {
        key_part *part = row_key_part(&self->key, i);
        part->field = part->is_row_number ? 0 : importer_match_name(part->column, names, count);
        if (part->field == SIZE_MAX)
            return importer_refuse_key(self, part->column, names, count, err);
        part->value = BUFFER_ITEMS(&members->values, cfs_bytes)[part->field];
    }
    *key_member = row_key_is_plain(&self->key) ? row_key_part(&self->key, 0)->field : SIZE_MAX;
    return CFS_OK;
}

static cfs_bytes unescape_name(cfs_bytes name, arena *memory)
{
    if (name.len == 0 || !memchr(name.ptr, '%', name.len) || !json_format_escapes_name(name))
        return name;
    return path_name_decoded(memory, name, PATH_COLUMN);
}

static cfs_status add_object(importer *self, json_members *members, cfs_bytes object, uint64_t line,
                             cfs_error *err)
{
    TRY(json_members_parse(members, object, err));
    const cfs_bytes *names = BUFFER_ITEMS(&members->names, cfs_bytes),
                    *values = BUFFER_ITEMS(&members->values, cfs_bytes);
    size_t count = BUFFER_COUNT(&members->names, cfs_bytes), filled = 0, key_member = SIZE_MAX;
    for (size_t i = 0; i < count; i++)
        filled += values[i].len > 0;
    if (filled == 0)
        return CFS_OK;
    TRY(find_key(self, members, &key_member, err));

    self->puts.len = 0;
    for (size_t i = 0; i < count; i++) {
        cfs_column column;
        if (i == key_member || values[i].len == 0)
            continue;
        TRY(importer_column(self, unescape_name(names[i], &members->memory),
                            bytes_equal(names[0], BYTES("row")), &column, err));
        BUFFER_PUSH(&self->puts, cfs_op,
                    {CFS_PUT, CFS_TEXT, column.family, column.qualifier, .value = values[i]});
    }
    if (self->puts.len)
        qsort(self->puts.ptr, BUFFER_COUNT(&self->puts, cfs_op), sizeof(cfs_op), order_ops);
    return members->memory.failed ? fail_no_memory(err) : importer_add_row(self, line, err);
}

static cfs_status read_all(importer *self, json_members *members, cfs_error *err)
{
    input *text = &self->text;
    for (bool in_array = false;;) {
        cfs_bytes window = input_window(text);
        uint8_t first = window.len ? window.ptr[0] : '{';
        size_t len = first == '{' ? json_value_extent(window) : 1;
        uint64_t line = text->line;
        if (len == 0 && !text->is_complete) {
            TRY(input_extend(text, err));
            continue;
        }
        if (len == 0)
            return window.len || in_array
                       ? importer_at_line(fail(err, CFS_INVALID,
                                               "a %c is missing; is the file cut short?",
                                               window.len ? '}' : ']'),
                                          line, err)
                       : CFS_OK;
        if (first == (in_array ? ']' : '['))
            in_array = !in_array;
        else if (first != '{' && first != ',' && text_trim(bytes_first(window, 1)).len)
            return importer_at_line(
                fail(err, CFS_INVALID,
                     "'%s' is no JSON object; give a {...} for each row, or name the --format",
                     SHOWN(bytes_first(window, 24))),
                line, err);
        TRY(input_take(text, len, input_count_lines(bytes_first(window, len)), err));
        if (first == '{')
            TRY(importer_at_line(add_object(self, members, bytes_first(window, len), line, err),
                                 line, err));
    }
}

cfs_status import_json(importer *self, cfs_error *err)
{
    json_members members = {0};
    cfs_status status = read_all(self, &members, err);
    json_members_free(&members);
    return status;
}
