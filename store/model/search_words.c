#include "store/model/search_words.h"

#include <unictype.h>
#include <unistr.h>

#include "store/base/text.h"

/* A token that stands for punctuation, so that no word is found across it. */
#define BARRIER " \uE000 "

enum { MAX_TERMS = 200 };

/* Chinese, Japanese, Korean and Thai put no spaces between their words. */
static bool stands_alone(ucs4_t character)
{
    return character >= 0xE00 &&
           (uc_is_alnum(character) || uc_is_property_ideographic(character)) &&
           (character < 0xE80 || uc_is_property_ideographic(character) ||
            (character >= 0x3040 && character < 0x3100) ||
            (character >= 0xAC00 && character < 0xD7B0));
}

void search_add_text(cfs_buffer *out, cfs_bytes text)
{
    bool follows_lone = false, is_parted = false;
    while (text.len) {
        ucs4_t character = text.ptr[0];
        cfs_bytes bytes = bytes_first(
            text, character < 0x80 ? 1 : (size_t)u8_mbtouc(&character, text.ptr, text.len));
        text = bytes_from(text, bytes.len);
        if (stands_alone(character)) {
            buffer_add(out, follows_lone && is_parted ? BYTES(BARRIER) : BYTES(" "));
            buffer_add(out, bytes);
            buffer_add_byte(out, ' ');
            follows_lone = true;
            is_parted = false;
            continue;
        }
        if (follows_lone && !uc_is_property_white_space(character)) {
            is_parted = true;
            follows_lone = !uc_is_alnum(character);
        }
        if (character >= 0xFF01 && character <= 0xFF5E &&
            character != 0xFF02) /* Full-width forms of ASCII. */
            buffer_add_byte(out, (uint8_t)(character - 0xFEE0));
        else
            buffer_add(out, character == '"' || character == 0 || character == 0xFFFD ? BYTES(" ")
                                                                                      : bytes);
    }
}

/* How long the quote or the space at the start of the text is; else 0. */
static size_t mark_length(cfs_bytes text, bool is_quote)
{
    static const cfs_bytes quotes[] = {BYTES("\""), BYTES("“"), BYTES("”")},
                           spaces[] = {BYTES(" "), BYTES("\t"), BYTES("\u3000")};
    for (size_t i = 0; i < COUNT_OF(quotes); i++)
        if (bytes_start_with(text, is_quote ? quotes[i] : spaces[i]))
            return (is_quote ? quotes[i] : spaces[i]).len;
    return 0;
}

static cfs_status take_term(cfs_bytes *rest, cfs_bytes *term, bool *is_quoted, cfs_error *err)
{
    size_t opening = mark_length(*rest, true), end = opening;
    *is_quoted = opening > 0;
    while (end < rest->len && !mark_length(bytes_from(*rest, end), *is_quoted))
        end++;
    if (*is_quoted && end == rest->len)
        return fail(err, CFS_INVALID, "the quote before '%s' is never closed",
                    SHOWN(bytes_from(*rest, opening)));
    *term = bytes_from(bytes_first(*rest, end), opening);
    *rest = bytes_from(*rest, end + mark_length(bytes_from(*rest, end), *is_quoted));
    return CFS_OK;
}

static cfs_status add_terms(cfs_buffer *wanted, cfs_buffer *unwanted, cfs_bytes rest,
                            cfs_error *err)
{
    const char *joint = "";
    for (size_t count = 0; rest.len;) {
        cfs_bytes term;
        bool is_quoted, is_excluded = rest.ptr[0] == '-';
        rest = bytes_from(rest, is_excluded);
        TRY(take_term(&rest, &term, &is_quoted, err));
        if (term.len == 0 || (!is_quoted && wanted->len && bytes_equal(term, BYTES("AND"))))
            continue;
        if (!is_quoted && wanted->len && text_trim(rest).len && bytes_equal(term, BYTES("OR"))) {
            joint = " OR ";
            continue;
        }
        if (++count > MAX_TERMS)
            return fail(err, CFS_INVALID, "a search takes at most %d words and phrases", MAX_TERMS);
        cfs_buffer *out = is_excluded ? unwanted : wanted;
        buffer_printf(out, "%s\"", is_excluded ? " NOT " : joint);
        search_add_text(out, term);
        bool is_prefix = is_quoted ? bytes_start_with(rest, BYTES("*")) : bytes_end_in(term, '*');
        rest = bytes_from(rest, is_quoted && is_prefix);
        buffer_add_text(out, is_prefix ? "\" *" : "\"");
        joint = is_excluded ? joint : " ";
    }
    return wanted->len ? CFS_OK : fail(err, CFS_INVALID, "a search needs a word to look for");
}

cfs_status search_add_query(cfs_buffer *out, cfs_bytes words, cfs_error *err)
{
    cfs_buffer wanted = {0}, unwanted = {0};
    cfs_status status = add_terms(&wanted, &unwanted, words, err);
    buffer_printf(out, "(%s)%s", buffer_text(&wanted), buffer_text(&unwanted));
    out->failed |= wanted.failed || unwanted.failed;
    cfs_buffer_free(&wanted);
    cfs_buffer_free(&unwanted);
    return status == CFS_OK ? buffer_status(out, err) : status;
}
