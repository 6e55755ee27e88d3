#include "tools/shell/nesting.h"

#include <ctype.h>

#include "store/base/text.h"
#include "tools/shell/value.h"

static bool is_in_word(uint8_t byte)
{
    return isalnum(byte) || byte == '_' || byte >= 0x80;
}

static size_t token_length(cfs_bytes line)
{
    size_t len = 1;
    uint8_t first = line.ptr[0];
    if (first == '\'' || first == '"') {
        while (len < line.len && line.ptr[len] != first)
            len += line.ptr[len] == '\\' ? 2 : 1;
        return MIN(len + 1, line.len);
    }
    while (is_in_word(first) && len < line.len && is_in_word(line.ptr[len]))
        len++;
    return len;
}

void nesting_take_line(nesting *self, cfs_bytes line)
{
    uint8_t before = ';';
    bool owns_do = false;
    for (cfs_bytes token; line.len && line.ptr[0] != '#'; line = bytes_from(line, token.len)) {
        token = bytes_first(line, token_length(line));
        uint8_t first = token.ptr[0];
        if (isspace(first))
            continue;
        bool is_keyword = islower(first) && before != '.' && before != ':',
             starts = before == ';' || before == '=';
        if (first == '(' || first == '[' || first == '{') {
            self->brackets++;
            self->braces_of_blocks = self->braces_of_blocks << 1 |
                                     (first == '{' && (before == ')' || is_in_word(before)));
        } else if (first == ')' || first == ']' || first == '}') {
            self->brackets -= self->brackets > 0;
            self->braces_of_blocks >>= 1;
        } else if (is_keyword && word_is_among(token, "end")) {
            self->blocks -= self->blocks > 0;
        } else if (is_keyword && word_is_among(token, "do")) {
            self->blocks += !owns_do;
            owns_do = false;
        } else if (is_keyword && starts &&
                   word_is_among(token, "if unless case def class module begin for while until")) {
            self->blocks++;
            owns_do = word_is_among(token, "for while until");
        }
        self->continues = first == ',' || first == '\\' || (first == '>' && before == '=');
        before = first;
    }
}

bool nesting_may_end_string(cfs_bytes line)
{
    line = text_trim(line);
    bool single = false, twice = false;
    for (size_t i = 0; i < line.len; i += line.ptr[i] == '\\' ? 2 : 1) {
        single ^= line.ptr[i] == '\'';
        twice ^= line.ptr[i] == '"';
    }
    return single || twice || (line.len && !isdigit(line.ptr[0]) && token_length(line) == line.len);
}
