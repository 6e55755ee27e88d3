#include "store/base/thread.h"

#include <signal.h>

#include "store/base/error.h"

cfs_status worker_start(worker *thread, const char *name, void *(*run)(void *), void *argument,
                        cfs_error *err)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int code = pthread_create(&thread->id, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (code != 0)
        return fail_errno(err, code, "starting the thread %s", name);
    pthread_setname_np(thread->id, name);
    thread->running = true;
    return CFS_OK;
}

void worker_join(worker *thread)
{
    if (thread->running)
        pthread_join(thread->id, NULL);
    thread->running = false;
}

bool worker_join_within(worker *thread, int ms)
{
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_nsec += ms * 1000000L;
    end = (struct timespec){end.tv_sec + end.tv_nsec / 1000000000, end.tv_nsec % 1000000000};
    thread->running = thread->running && pthread_timedjoin_np(thread->id, NULL, &end) != 0;
    return !thread->running;
}
