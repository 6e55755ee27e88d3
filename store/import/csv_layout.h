/* Tells from the first records of delimited text what parts its fields, and how
 * many records stand above its header. Threads: no shared state. */
#ifndef CFS_IMPORT_CSV_LAYOUT_H
#define CFS_IMPORT_CSV_LAYOUT_H

#include "store/cellfs.h"

typedef struct {
    uint8_t delimiter;
    size_t records_above; /* Titles and blank rows. */
    bool is_doubtful;     /* The titles may as well start a list with one column. */
} csv_layout;

typedef struct {
    uint8_t usual_delimiter;
    bool delimiter_is_given;
    size_t width; /* Not 0: there is no header, and records have this many fields. */
    bool quotes_are_text;
} csv_hints;

csv_layout csv_layout_find(cfs_bytes start, bool is_complete, csv_hints hints);

#endif
