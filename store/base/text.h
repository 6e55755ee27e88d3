/* Bytes as text: what counts as a line, whole numbers, and backslash escapes.
 * Threads: no shared state. */
#ifndef CFS_BASE_TEXT_H
#define CFS_BASE_TEXT_H

#include "store/base/buffer.h"

/* The length of the UTF-8 character that starts `bytes`; 0 if it is none. */
size_t text_character(cfs_bytes bytes);
bool text_is_utf8(cfs_bytes bytes);
/* Not empty, UTF-8, and with no control byte but tab. */
bool text_is_line(cfs_bytes bytes);

static inline bool text_is_control(uint8_t byte)
{
    return byte < 0x20 || byte == 0x7F;
}

/* Without spaces, tabs and line ends at either side. */
cfs_bytes text_trim(cfs_bytes text);
cfs_bytes text_without_bom(cfs_bytes text);
bool text_equal_any_case(cfs_bytes text, const char *word);

/* Its index among the words, or else `count`. */
size_t text_find_word(cfs_bytes word, const char *const *words, size_t count);

/* Decimal digits with an optional sign, and nothing else. False on overflow. */
bool text_to_integer(cfs_bytes text, int64_t *out);
/* The same, with an optional K, M, G or T, as in 256M, 256MB or 256MiB. */
bool text_to_size(cfs_bytes text, int64_t *out);
void text_add_integer(cfs_buffer *out, int64_t number);

/* The byte that two leading hex digits spell, or -1. */
int text_hex_byte(cfs_bytes text);
void text_add_hex_byte(cfs_buffer *out, const char *prefix, uint8_t byte);

/* Writes \t, \n and \\, and \xNN for other control bytes and what is not UTF-8. */
void text_escape(cfs_buffer *out, cfs_bytes bytes);
/* Undoes that, and also takes \r, \" and \'. */
cfs_status text_unescape(cfs_buffer *out, cfs_bytes text, cfs_error *err);

typedef struct {
    char text[128];
} shown_text;

shown_text text_show(cfs_bytes bytes);
/* Users' bytes, escaped and shortened for a message, until the statement ends. */
#define SHOWN(bytes) (text_show(bytes).text)

/* A quick start for a loop over long text: some of the leading bytes that are printable ASCII, and
 * neither `one` nor `other`. */
static inline size_t text_skip_printable(cfs_bytes bytes, int8_t one, int8_t other)
{
    typedef int8_t lanes __attribute__((vector_size(16)));
    size_t at = 0;
    for (lanes next; at + sizeof next <= bytes.len; at += sizeof next) {
        memcpy(&next, bytes.ptr + at, sizeof next);
        lanes stops = (next < ' ') | (next == 0x7F) | (next == one) | (next == other);
        if (load_u64((const uint8_t *)&stops) | load_u64((const uint8_t *)&stops + 8))
            break;
    }
    return at;
}

#endif
