#include "store/model/comparator.h"

#include <unicase.h>
#include <unistr.h>

#include "store/model/value.h"

/* Bytes that are not UTF-8 become U+FFFD, as in Java. */
static void lower_case(cfs_bytes text, cfs_buffer *out)
{
    out->len = 0;
    for (uint8_t *room; (room = buffer_room(out, 4)) && text.len;) {
        ucs4_t character = text.ptr[0];
        if (character < 0x80) {
            *room = (uint8_t)(character - 'A' < 26 ? character | 0x20 : character);
            out->len++;
            text = bytes_from(text, 1);
        } else {
            text = bytes_from(text, (size_t)u8_mbtouc(&character, text.ptr, text.len));
            out->len += (size_t)u8_uctomb(room, uc_tolower(character), 4);
        }
    }
}

cfs_status comparator_prepare(comparator *self, arena *memory, cfs_error *err)
{
    if (self->kind >= COMPARE_SUBSTRING && self->relation != CFS_EQUAL &&
        self->relation != CFS_NOT_EQUAL)
        return fail(err, CFS_INVALID, "substring and regexstring take only = and !=");
    if (self->kind >= COMPARE_REGEX)
        return regex_compile(self->operand, self->kind == COMPARE_REGEX_ANY_CASE, &self->pattern,
                             err);
    if (self->kind != COMPARE_SUBSTRING)
        return CFS_OK;
    cfs_buffer lowered = {0};
    lower_case(self->operand, &lowered);
    self->operand = arena_copy(memory, buffer_bytes(&lowered));
    memory->failed |= lowered.failed;
    cfs_buffer_free(&lowered);
    return memory->failed ? fail_no_memory(err) : CFS_OK;
}

cfs_status comparator_test(const comparator *self, cfs_bytes subject, match_scratch *scratch,
                           bool *passes, cfs_error *err)
{
    if (self->kind <= COMPARE_PREFIX) {
        cfs_bytes compared =
            self->kind == COMPARE_PREFIX ? bytes_first(subject, self->operand.len) : subject;
        *passes = value_relates(bytes_compare(compared, self->operand), self->relation);
        return CFS_OK;
    }
    bool matches;
    if (self->kind == COMPARE_SUBSTRING) {
        lower_case(subject, &scratch->text);
        TRY(buffer_status(&scratch->text, err));
        matches = memmem(scratch->text.ptr, scratch->text.len, self->operand.ptr,
                         self->operand.len) != NULL;
    } else {
        TRY(regex_match(self->pattern, subject, scratch, &matches, err));
    }
    *passes = matches == (self->relation == CFS_EQUAL);
    return CFS_OK;
}
