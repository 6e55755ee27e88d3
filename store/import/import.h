/* Loading a table from text: CSV, TSV, JSON lines or the cells format.
 * Threads: one at a time per import. */
#ifndef CFS_IMPORT_IMPORT_H
#define CFS_IMPORT_IMPORT_H

#include "store/base/text.h"

typedef enum { IMPORT_CSV, IMPORT_TSV, IMPORT_JSONL, IMPORT_CELLS } import_format;

typedef enum { QUOTES_GUESSED, QUOTES_ENCLOSE, QUOTES_ARE_TEXT } import_quotes;

/* Appends at least one byte of input, or gives CFS_END. */
typedef cfs_status import_source(void *context, cfs_buffer *out, cfs_error *err);

/* NULL and 0 leave the default. docs/import.md says what each means. */
typedef struct {
    const char *table;
    import_format format;
    const char *encoding, *family;
    const char *key, *key_separator;
    const char *columns;
    char delimiter;
    import_quotes quotes;
    bool replace, last_wins;

    import_source *read;
    void *context;
} import_options;

typedef struct {
    cfs_load_summary loaded;
    uint64_t title_lines; /* Skipped above the header. */
    uint64_t empty_rows;  /* Skipped for having a key and no value. */
    shown_text key;       /* What the keys were made of; empty for cells. */
} import_summary;

/* Loads all of it, or nothing. A fault in the input is reported with its line. */
cfs_status import_run(cfs_store *store, const import_options *options, import_summary *summary,
                      cfs_error *err);

#endif
