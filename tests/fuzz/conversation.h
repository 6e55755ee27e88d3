/* What the targets that speak to a server share. */
#ifndef CFS_TESTS_FUZZ_CONVERSATION_H
#define CFS_TESTS_FUZZ_CONVERSATION_H

#include "tests/fuzz/fuzz.h"

/* Makes sure that the store has the table t, enabled, with the family f and some rows. */
void conversation_prepare(void);
/* Runs `converse` on a socket from which it reads `said` and then the end. */
void conversation_hold(cfs_bytes said, void (*converse)(int socket));

#endif
