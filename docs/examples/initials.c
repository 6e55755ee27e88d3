/* A SQL function. INITIALS('Ada King Lovelace') is 'AKL'; without a word, it is NULL. */
#include "coprocessor.h"

static cfs_status initials(cfs_host *host, const cfs_bytes *arguments)
{
    cfs_bytes name = arguments[0];
    for (size_t i = 0; i < name.len; i++) {
        if (name.ptr[i] == ' ' || (i > 0 && name.ptr[i - 1] != ' '))
            continue;
        size_t len = 1;
        while (i + len < name.len && (name.ptr[i + len] & 0xC0) == 0x80) /* UTF-8 goes on. */
            len++;
        host->answer(host, (cfs_bytes){name.ptr + i, len});
    }
    return CFS_OK;
}

const cfs_coprocessor cfs_coprocessor_entry = {
    .version = CFS_COPROCESSOR_VERSION,
    .functions = (const cfs_function[]){{"initials", 1, initials}, {0}},
};
