/* cellfs import. The command reads the file and sends it; the daemon loads it. */
#include "store/import/import.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/base/delay.h"
#include "store/base/text.h"
#include "tools/channel.h"
#include "tools/client.h"
#include "tools/daemon.h"

static const struct {
    const char *name;
    import_format format;
} formats[] = {{"csv", IMPORT_CSV},     {"tsv", IMPORT_TSV}, {"jsonl", IMPORT_JSONL},
               {"cells", IMPORT_CELLS}, {"tab", IMPORT_TSV}, {"json", IMPORT_JSONL},
               {"ndjson", IMPORT_JSONL}};

static bool find_format(const char *name, import_format *format)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (text_equal_any_case(bytes_of(name), formats[i].name)) {
            *format = formats[i].format;
            return true;
        }
    }
    return false;
}

static cfs_status parse_quotes(const char *word, import_quotes *out, cfs_error *err)
{
    if (text_equal_any_case(bytes_of(word), "enclose"))
        *out = QUOTES_ENCLOSE;
    else if (text_equal_any_case(bytes_of(word), "text"))
        *out = QUOTES_ARE_TEXT;
    else
        return fail(err, CFS_INVALID, "--quotes takes enclose or text");
    return CFS_OK;
}

static cfs_status parse_options(const cfs_buffer *arguments, import_options *out, cfs_error *err)
{
    const char *file = arguments_get(arguments, "[FILE]"),
               *format = arguments_get(arguments, "format"),
               *delimiter = arguments_get(arguments, "delimiter"),
               *quotes = arguments_get(arguments, "quotes");
    *out = (import_options){arguments_get(arguments, "TABLE"),
                            IMPORT_CSV,
                            arguments_get(arguments, "encoding"),
                            arguments_get(arguments, "family"),
                            arguments_get(arguments, "key"),
                            arguments_get(arguments, "key-separator"),
                            arguments_get(arguments, "columns"),
                            .replace = arguments_get(arguments, "replace"),
                            .last_wins = arguments_get(arguments, "last-wins")};
    if (format && !find_format(format, &out->format))
        return fail(err, CFS_INVALID, "there is no format '%s'; use csv, tsv, jsonl or cells",
                    format);
    if (!format && file && strrchr(file, '.'))
        find_format(strrchr(file, '.') + 1, &out->format);
    if (delimiter && strcmp(delimiter, "\\t") == 0)
        delimiter = "\t";
    if (delimiter && (strlen(delimiter) != 1 || strchr("\"\r\n", *delimiter)))
        return fail(err, CFS_INVALID,
                    "--delimiter takes one ASCII character other than a quote, or \\t");
    out->delimiter = *(delimiter ? delimiter : "");
    if (quotes)
        TRY(parse_quotes(quotes, &out->quotes, err));
    if ((out->columns || delimiter || quotes) && out->format > IMPORT_TSV)
        return fail(err, CFS_INVALID,
                    "--columns, --delimiter and --quotes are for csv and tsv; leave them out");
    if ((out->key || out->family) && out->format == IMPORT_CELLS)
        return fail(
            err, CFS_INVALID,
            "the cells format names its own rows and families; leave out --key and --family");
    return CFS_OK;
}

static int run_import(cfs_buffer *arguments)
{
    import_options options;
    cfs_error err;
    if (parse_options(arguments, &options, &err) != CFS_OK)
        return complain(EXIT_USAGE, "%s", err.message);
    const char *file = arguments_get(arguments, "[FILE]");
    client_input from = {.name = file && strcmp(file, "-") != 0 ? file : NULL};
    from.fd = from.name ? open(from.name, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    struct stat about;
    if (from.fd < 0 || fstat(from.fd, &about) != 0)
        return complain(EXIT_FAILURE, "cannot read %s: %m", from.name ? from.name : "stdin");
    if (S_ISDIR(about.st_mode))
        return complain(EXIT_FAILURE, "%s is a directory; name a file",
                        from.name ? from.name : "stdin");
    from.size = S_ISREG(about.st_mode) ? (uint64_t)about.st_size : 0;
    return client_run_on_store(arguments, true, &from);
}

typedef struct {
    int socket;
    cfs_buffer payload;
} upload;

/* Only the command's own word ends the input: one that was killed has not sent it all. */
static cfs_status receive_input(void *context, cfs_buffer *out, cfs_error *err)
{
    upload *self = context;
    message_type type;
    if (!channel_receive(self->socket, &type, &self->payload) || type != MESSAGE_INPUT)
        return fail(err, CFS_INTERRUPTED, "the input was cut off");
    buffer_add(out, buffer_bytes(&self->payload));
    return self->payload.len ? CFS_OK : CFS_END;
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void report(int socket, const char *table, const import_summary *done, int64_t elapsed_us)
{
    const cfs_load_summary *loaded = &done->loaded;
    if (done->title_lines)
        channel_note(socket, "skipped %" PRIu64 " line%s above the header", done->title_lines,
                     plural(done->title_lines));
    if (done->empty_rows)
        channel_note(socket, "skipped %" PRIu64 " row%s with a key and no values", done->empty_rows,
                     plural(done->empty_rows));
    if (loaded->rows_replaced)
        channel_note(socket, "a later row with the same key replaced %" PRIu64 " row%s",
                     loaded->rows_replaced, plural(loaded->rows_replaced));
    channel_note(socket,
                 "imported %" PRIu64 " row%s and %" PRIu64 " cell%s into %s%s in %.2f s%s%s",
                 loaded->rows, plural(loaded->rows), loaded->cells, plural(loaded->cells),
                 loaded->made_table ? "the new table " : "", table, (double)elapsed_us / 1e6,
                 *done->key.text ? ", keyed by " : "", done->key.text);
}

static cfs_status serve_import(job *work, cfs_error *err)
{
    int64_t started_us = delay_clock_us();
    import_options options;
    import_summary summary;
    upload from = {.socket = work->socket};
    TRY(parse_options(&work->arguments, &options, err));
    options.read = receive_input;
    options.context = &from;
    if (cfs_is_cluster(work->daemon->store))
        channel_note(work->socket,
                     "the input is checked whole first, but a cluster then takes it row by row");
    cfs_status status = import_run(work->daemon->store, &options, &summary, err);
    cfs_buffer_free(&from.payload);
    if (status != CFS_OK)
        return err->cause == CFS_PARTLY_DONE ? status : fail_within(err, "nothing was imported");
    report(work->socket, options.table, &summary, delay_clock_us() - started_us);
    return CFS_OK;
}

const command import_command = {
    "import",
    "Loads a file, or stdin, into a table: all of it or nothing.",
    {"STORE", "TABLE", "[FILE]"},
    (const command_option[]){
        {"format", 0, "FORMAT", "csv, tsv, jsonl or cells; else by the extension, or csv"},
        {"key", 0, "COLUMNS", "what the row key is made of; else the first column"},
        {"key-separator", 0, "TEXT", "what joins the key's parts; else -"},
        {"family", 0, "FAMILY", "for names without one; else the table's only one, or f"},
        {"columns", 0, "NAMES", "the fields of a file that has no header"},
        {"delimiter", 0, "CHAR", "else one of , ; tab and |, as the file shows"},
        {"quotes", 0, "ROLE", "enclose (fields) or text; else enclose, unless in doubt"},
        {"encoding", 0, "NAME", "as for iconv; else UTF-8"},
        {"last-wins", 0, NULL, "of rows with the same key, keep the last"},
        {"replace", 0, NULL, "drop what the table held, instead of merging"},
        {0},
    },
    "Makes STORE and TABLE if they are absent.\n\n"
    "--key takes columns between commas, or # for the row's number. Each may end in\n"
    ":reverse, :pad=WIDTH, :md5=DIGITS, :crc32=DIGITS or :countdown, as in\n"
    "  --key user:md5=4,time:countdown\n",
    run_import,
    .serve = serve_import,
};
