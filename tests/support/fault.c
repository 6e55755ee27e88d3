#include "tests/support/fault.h"

#include <errno.h>
#include <pthread.h>

_Thread_local bool fault_spared;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static fault_plan plan;
static uint64_t calls;
static atomic_bool struck;

void fault_arm(fault_plan wanted)
{
    pthread_mutex_lock(&lock);
    plan = wanted;
    calls = 0;
    struck = false;
    pthread_mutex_unlock(&lock);
}

void fault_disarm(void)
{
    pthread_mutex_lock(&lock);
    plan.nth = 0;
    pthread_mutex_unlock(&lock);
}

bool fault_has_struck(void)
{
    return struck;
}

bool fault_strikes(fault_kind kind)
{
    if (fault_spared)
        return false;
    pthread_mutex_lock(&lock);
    bool strikes =
        plan.nth && plan.kind == kind && (++calls == plan.nth || (plan.lasting && struck));
    int code = plan.code;
    if (strikes)
        struck = true;
    pthread_mutex_unlock(&lock);
    if (strikes)
        errno = code;
    return strikes;
}

cfs_status fault_spare_again(cfs_status status)
{
    fault_spared = true;
    return status;
}
