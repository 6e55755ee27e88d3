/* The controls that describe and administer a table: .schema, .ctl, .stats and .regions. */
#include <inttypes.h>
#include <stdlib.h>

#include "fs/control.h"
#include "fs/long_names.h"
#include "store/base/text.h"
#include "store/model/backend.h"
#include "store/model/names.h"
#include "store/model/plugins.h"
#include "store/model/properties.h"
#include "store/query/moment.h"
#include "store/query/words.h"

typedef cfs_status statement_handler(void *context, const cfs_bytes *words, size_t count,
                                     cfs_error *err);

static cfs_status for_each_statement(line_source *lines, arena *memory,
                                     statement_handler *handle_one, void *context, cfs_error *err)
{
    cfs_buffer words = {0};
    cfs_status status = CFS_OK;
    for (cfs_bytes line = {0}; status == CFS_OK && (line.len || control_next_line(lines, &line));) {
        status = words_split(&line, memory, &words, err);
        if (status == CFS_OK && words.len)
            status = handle_one(context, BUFFER_ITEMS(&words, cfs_bytes),
                                BUFFER_COUNT(&words, cfs_bytes), err);
    }
    cfs_buffer_free(&words);
    return status;
}

static cfs_status as_name(cfs_bytes word, const char **name, cfs_error *err)
{
    *name = (const char *)word.ptr;
    return strlen(*name) == word.len
               ? CFS_OK
               : fail(err, CFS_INVALID, "'%s' holds a zero byte; write it as UTF-8 text",
                      SHOWN(word));
}

cfs_status control_read_schema(filesystem *fs, const place *at, cfs_buffer *out, cfs_error *err)
{
    cfs_schema *schema;
    TRY(cfs_describe(fs->store, at->table, &schema, err));
    for (size_t i = 0; i < schema->family_count; i++) {
        cfs_bytes name = bytes_of(schema->families[i].name);
        words_quote(out, name);
        buffer_add_text(out,
                        memchr(name.ptr, '=', name.len) || bytes_end_in(name, ',') ? ": " : " ");
        cfs_format_family(&schema->families[i], out);
        const char *scope =
            properties_find(schema->properties, schema->families[i].name, REPLICATION_SCOPE);
        if (scope) {
            buffer_add_text(out, " " REPLICATION_SCOPE "=");
            words_quote(out, bytes_of(scope));
        }
        buffer_add_byte(out, '\n');
    }
    free(schema);
    return CFS_OK;
}

typedef struct {
    arena memory;
    cfs_buffer settings;
} alteration;

/* HBase's clients know it as an attribute, so it is kept as a property. */
static cfs_status as_scope(cfs_setting *setting, cfs_error *err)
{
    *setting = (cfs_setting){setting->family, REPLICATION_SCOPE, setting->value, CFS_SET_PROPERTY};
    return strcmp(setting->value, "0") == 0 || strcmp(setting->value, "1") == 0
               ? CFS_OK
               : fail(err, CFS_INVALID, REPLICATION_SCOPE " cannot be '%s'; give 0 or 1",
                      SHOWN(bytes_of(setting->value)));
}

/* "FAMILY NAME=VALUE ...", or without the family for the table's own settings. */
static cfs_status add_settings(void *context, const cfs_bytes *words, size_t count, cfs_error *err)
{
    alteration *self = context;
    cfs_setting setting = {0};
    bool has_colon = bytes_end_in(words[0], ':'),
         names_family = has_colon || !memchr(words[0].ptr, '=', words[0].len);
    if (names_family && bytes_end_in(words[0], ','))
        return fail(err, CFS_INVALID,
                    "'%s' would be a family with a comma in its name; leave the comma out, or put "
                    "a colon after it",
                    SHOWN(words[0]));
    if (names_family) {
        TRY(as_name(arena_copy(&self->memory, bytes_first(words[0], words[0].len - has_colon)),
                    &setting.family, err));
        BUFFER_PUSH(&self->settings, cfs_setting, setting);
    }
    for (size_t i = names_family; i < count; i++) {
        cfs_bytes value = words[i], name;
        if (!bytes_cut(&value, '=', &name))
            return fail(
                err, CFS_INVALID,
                "'%s' is not NAME=VALUE; write one family a line, as in `f VERSIONS=3`, with "
                "no blanks around =",
                SHOWN(words[i]));
        TRY(as_name(arena_copy(&self->memory, name), &setting.name, err));
        TRY(as_name(value, &setting.value, err));
        setting.kind = CFS_SET;
        if (names_family && text_equal_any_case(name, REPLICATION_SCOPE))
            TRY(as_scope(&setting, err));
        BUFFER_PUSH(&self->settings, cfs_setting, setting);
    }
    return self->memory.failed ? fail_no_memory(err) : buffer_status(&self->settings, err);
}

cfs_status control_write_schema(filesystem *fs, const place *at, line_source *lines,
                                cfs_buffer *answer, cfs_error *err)
{
    alteration self = {0};
    uint64_t first_line = lines->number + 1;
    cfs_status status = for_each_statement(lines, &self.memory, add_settings, &self, err);
    if (status == CFS_OK && self.settings.len) {
        cfs_command command = {CFS_ALTER_TABLE, at->table, NULL,
                               BUFFER_ITEMS(&self.settings, cfs_setting),
                               .setting_count = BUFFER_COUNT(&self.settings, cfs_setting)};
        status = cfs_admin(fs->store, &command, err);
        if (lines->number > first_line) /* It could be any of them. */
            lines->last.len = 0;
    }
    arena_free(&self.memory);
    cfs_buffer_free(&self.settings);
    return status;
}

cfs_status control_read_state(filesystem *fs, const place *at, cfs_buffer *out, cfs_error *err)
{
    cfs_schema *schema;
    TRY(cfs_describe(fs->store, at->table, &schema, err));
    buffer_add_text(out, schema->table.enabled ? "enabled\n" : "disabled\n");
    cfs_format_table_settings(&schema->table, out);
    buffer_add_byte(out, '\n');
    free(schema);
    return CFS_OK;
}

typedef struct {
    filesystem *fs;
    const place *at;
} command_target;

typedef cfs_status command_runner(const command_target *target, const cfs_bytes *arguments,
                                  size_t count, cfs_error *err);

/* A row key, spelled as a listing would. */
static cfs_status read_key(const command_target *target, cfs_bytes word, cfs_buffer *key,
                           cfs_error *err)
{
    cfs_bytes start;
    if (path_name_is_shortened(word, &start))
        return long_names_resolve(target->fs, target->at, word, PATH_ROW, TO_CREATE, key, err);
    path_name_decode(key, word, PATH_ROW);
    return word.len ? buffer_status(key, err)
                    : fail(err, CFS_INVALID, "the row key is empty; give it at least one byte");
}

static cfs_status restore(const command_target *target, const cfs_bytes *arguments, size_t count,
                          cfs_error *err)
{
    int64_t time;
    cfs_buffer row = {0};
    TRY(moment_parse(arguments[0], &time, err));
    cfs_status status = count > 1 ? read_key(target, arguments[1], &row, err) : CFS_OK;
    if (status == CFS_OK)
        status = cfs_restore(target->fs->store, target->at->table, buffer_bytes(&row), time, err);
    cfs_buffer_free(&row);
    return status;
}

/* The new table is in this one's namespace, unless it is NAMESPACE:TABLE. */
static cfs_status clone_snapshot(const command_target *target, const cfs_bytes *arguments,
                                 size_t count, cfs_error *err)
{
    cfs_command command = {.verb = CFS_CLONE_SNAPSHOT};
    cfs_buffer name = {0};
    TRY(as_name(arguments[0], &command.argument, err));
    TRY(as_name(arguments[1], &command.target, err));
    if (!strchr(command.target, ':'))
        buffer_printf(&name,
                      "%s:", target->at->in_snapshots ? DEFAULT_NAMESPACE : target->at->space);
    buffer_add(&name, arguments[1]);
    command.target = buffer_text(&name);
    cfs_status status =
        name.failed ? fail_no_memory(err) : cfs_admin(target->fs->store, &command, err);
    cfs_buffer_free(&name);
    return status;
}

static const struct table_command {
    const char *name, *arguments; /* Those in [brackets] are optional. */
    cfs_verb verb;
    cfs_setting setting;
    command_runner *run; /* If it is more than the verb. */
} commands[] = {
    {"flush", .verb = CFS_FLUSH},
    {"compact", .verb = CFS_COMPACT},
    {"major_compact", .verb = CFS_MAJOR_COMPACT},
    {"disable", .verb = CFS_ALTER_TABLE, .setting = {.name = "ENABLED", .value = "FALSE"}},
    {"enable", .verb = CFS_ALTER_TABLE, .setting = {.name = "ENABLED", .value = "TRUE"}},
    {"truncate", .verb = CFS_TRUNCATE},
    {"purge", .verb = CFS_PURGE},
    {"drop_family", " FAMILY", .verb = CFS_DROP_FAMILY},
    {"split", " [KEY...]", .verb = CFS_SPLIT},
    {"merge", " KEY...", .verb = CFS_MERGE},
    {"snapshot", " NAME", .verb = CFS_SNAPSHOT},
    {"restore_snapshot", " NAME", .verb = CFS_RESTORE_SNAPSHOT},
    {"clone_snapshot", " NAME TABLE", .run = clone_snapshot},
    {"restore", " TIME [KEY]", .run = restore},
};

static cfs_status refuse_command(cfs_bytes word, cfs_error *err)
{
    cfs_buffer names = {0};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        buffer_printf(&names, "%s%s", i ? ", " : "", commands[i].name);
    error_set(err, CFS_INVALID, "'%s' is no command; use one of %s", SHOWN(word),
              buffer_text(&names));
    cfs_buffer_free(&names);
    return CFS_INVALID;
}

static cfs_status run_on_keys(const command_target *target, cfs_command command,
                              const cfs_bytes *words, size_t count, cfs_error *err)
{
    arena memory = {0};
    cfs_buffer key = {0};
    cfs_bytes *keys = arena_alloc(&memory, (count + 1) * sizeof *keys);
    cfs_status status = keys ? CFS_OK : fail_no_memory(err);
    for (size_t i = 0; i < count && status == CFS_OK; i++) {
        key.len = 0;
        status = read_key(target, words[i], &key, err);
        keys[i] = arena_copy(&memory, buffer_bytes(&key));
    }
    command.keys = keys;
    command.key_count = count;
    if (status == CFS_OK)
        status = memory.failed ? fail_no_memory(err) : cfs_admin(target->fs->store, &command, err);
    cfs_buffer_free(&key);
    arena_free(&memory);
    return status;
}

static cfs_status run_command(void *context, const cfs_bytes *words, size_t count, cfs_error *err)
{
    const command_target *target = context;
    const struct table_command *known = commands;
    while (known < commands + COUNT_OF(commands) && !text_equal_any_case(words[0], known->name))
        known++;
    if (known == commands + COUNT_OF(commands))
        return refuse_command(words[0], err);
    const char *usage = known->arguments ? known->arguments : "";
    size_t most = 0, optional = 0;
    for (const char *at = usage; *at; at++) {
        most += *at == ' ';
        optional += *at == '[';
    }
    bool takes_keys = strstr(usage, "KEY...");
    if ((count - 1 > most && !takes_keys) || count - 1 < most - optional)
        return fail(err, CFS_INVALID, "write `%s%s`, and nothing more%s", known->name, usage,
                    most ? "; put a word with blanks in quotes" : "");
    if (known->run)
        return known->run(target, words + 1, count - 1, err);
    cfs_command command = {known->verb, target->at->table, NULL, &known->setting,
                           .setting_count = known->setting.name != NULL};
    if (takes_keys)
        return run_on_keys(target, command, words + 1, count - 1, err);
    if (count > 1)
        TRY(as_name(words[1], &command.argument, err));
    return cfs_admin(target->fs->store, &command, err);
}

cfs_status control_write_commands(filesystem *fs, const place *at, line_source *lines,
                                  cfs_buffer *answer, cfs_error *err)
{
    arena memory = {0};
    cfs_status status =
        for_each_statement(lines, &memory, run_command, &(command_target){fs, at}, err);
    arena_free(&memory);
    return status;
}

cfs_status control_read_stats(filesystem *fs, const place *at, cfs_buffer *out, cfs_error *err)
{
    return cfs_stats(fs->store, at->table, out, err);
}

static void add_region(void *context, const cfs_region *region)
{
    cfs_buffer *out = context;
    path_name_escape(out, region->start, PATH_ROW);
    buffer_add_byte(out, '\t');
    path_name_escape(out, region->stop, PATH_ROW);
    buffer_printf(out, "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\n", region->files,
                  region->bytes, region->reads, region->writes);
}

cfs_status control_read_regions(filesystem *fs, const place *at, cfs_buffer *out, cfs_error *err)
{
    return cfs_regions(fs->store, at->table, add_region, out, err);
}

cfs_status control_read_call(filesystem *fs, const place *at, cfs_buffer *out, cfs_error *err)
{
    char name[CFS_MAX_NAME + 1];
    *bytes_copy(name, bytes_first(at->last.name, CFS_MAX_NAME)) = 0;
    return cfs_call(fs->store, at->table, name, out, err);
}

/* One that cannot be loaded counts, so that reading it tells why. */
static bool may_have_endpoint(filesystem *fs, const char *name)
{
    const cfs_coprocessor *code;
    cfs_error ignored;
    return plugins_find(backend_plugins(fs->store), name, &code, &ignored) != CFS_OK ||
           code->endpoint;
}

/* The least name above `after`, or NULL. A coprocessor can be attached twice. */
static const char *next_attached(attachment_list all, const char *after)
{
    const char *least = NULL;
    for (size_t i = 0; i < all.count; i++)
        if (strcmp(all.items[i].name, after) > 0 &&
            (!least || strcmp(all.items[i].name, least) < 0))
            least = all.items[i].name;
    return least;
}

cfs_status control_list_calls(filesystem *fs, const place *at, cfs_buffer *names, cfs_error *err)
{
    cfs_schema *schema;
    arena memory = {0};
    attachment_list all;
    TRY(cfs_describe(fs->store, at->table, &schema, err));
    cfs_status status = plugins_read_attachments(schema->properties, &memory, &all, err);
    for (const char *name = ""; status == CFS_OK && (name = next_attached(all, name));)
        if (may_have_endpoint(fs, name))
            buffer_add(names, bytes_at(name, strlen(name) + 1));
    arena_free(&memory);
    free(schema);
    return status == CFS_OK ? buffer_status(names, err) : status;
}
