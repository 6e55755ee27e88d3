#include "store/base/delay.h"

#include <time.h>

#include "store/base/error.h"

static _Thread_local struct {
    bool (*keep_going)(void *context);
    void *context;
} hook;

void cfs_on_delay(bool (*keep_going)(void *context), void *context)
{
    hook.keep_going = keep_going;
    hook.context = context;
}

void delay_begins(void)
{
    if (hook.keep_going)
        hook.keep_going(hook.context);
}

cfs_status delay_check(cfs_error *err)
{
    if (hook.keep_going && !hook.keep_going(hook.context))
        return fail(err, CFS_INTERRUPTED, "interrupted");
    return CFS_OK;
}

cfs_status delay_poll(cfs_error *err)
{
    enum { POLL_NS = 20 * 1000 * 1000 };
    TRY(delay_check(err));
    nanosleep(&(struct timespec){.tv_nsec = POLL_NS}, NULL);
    return CFS_OK;
}

void delay_lock(pthread_mutex_t *mutex)
{
    if (pthread_mutex_trylock(mutex) != 0) {
        delay_begins();
        pthread_mutex_lock(mutex);
    }
}

void delay_init_condition(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

void delay_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t at_most_ms)
{
    int64_t end_us = delay_clock_us() + at_most_ms * 1000;
    struct timespec end = {end_us / 1000000, end_us % 1000000 * 1000};
    pthread_cond_timedwait(condition, mutex, &end);
}

int64_t delay_clock_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}
