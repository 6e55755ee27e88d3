/* Decides which I/O or allocation fails. Threads: any. */
#ifndef TESTS_FAULT_H
#define TESTS_FAULT_H

#include "tests/support/support.h"

typedef enum { FAULT_IO, FAULT_MALLOC, FAULT_SQLITE_MALLOC } fault_kind;

typedef struct {
    fault_kind kind;
    int code;     /* The errno. */
    bool lasting; /* All that follow fail too. */
    uint64_t nth; /* From 1; 0 is none. */
} fault_plan;

/* While set, this thread's calls neither count nor fail, so a test can do its own work. */
extern _Thread_local bool fault_spared;

void fault_arm(fault_plan wanted);
void fault_disarm(void);
bool fault_has_struck(void); /* Since it was last armed. */
/* Counts one call. If it is to fail, sets errno. */
bool fault_strikes(fault_kind kind);

/* Makes a call into the store in which faults can strike, from a spared thread. */
#define EXPOSED(call) (fault_spared = false, err.message[0] = '\0', fault_spare_again(call))
cfs_status fault_spare_again(cfs_status status);

#endif
