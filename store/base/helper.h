/* A second thread that does one job at a time, while its owner prepares the next. Start it zeroed.
 * Threads: one owner at a time. */
#ifndef CFS_BASE_HELPER_H
#define CFS_BASE_HELPER_H

#include "store/base/thread.h"

typedef cfs_status helper_job(void *argument, cfs_error *err);

typedef struct {
    worker thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    _Atomic(helper_job *) job; /* Until it is done. */
    void *argument;
    bool ends;
    cfs_error failure; /* Once set, every helper_wait gives it. */
} helper;

/* Waits for the job in hand, and gives any failure so far. Accepts NULL. */
cfs_status helper_wait(helper *self, cfs_error *err);
/* Call it only after helper_wait. With NULL, or if no thread can be had, it runs the job itself. */
cfs_status helper_start(helper *self, helper_job *job, void *argument, cfs_error *err);
/* Lets the job in hand finish, and ends the thread. */
void helper_close(helper *self);

#endif
