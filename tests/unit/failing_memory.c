#include "tests/unit/failing_memory.h"

#include <sqlite3.h>
#include <sys/mman.h>

#include "tests/support/fault.h"

void *real_malloc(size_t size) __asm__("__real_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void *real_realloc(void *old, size_t size) __asm__("__real_realloc");
void *real_mmap(void *at, size_t len, int protection, int flags, int fd,
                off_t offset) __asm__("__real_mmap");
void *failing_malloc(size_t size) __asm__("__wrap_malloc");
void *failing_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
void *failing_realloc(void *old, size_t size) __asm__("__wrap_realloc");
void *failing_mmap(void *at, size_t len, int protection, int flags, int fd,
                   off_t offset) __asm__("__wrap_mmap");

void *failing_malloc(size_t size)
{
    return fault_strikes(FAULT_MALLOC) ? NULL : real_malloc(size);
}

void *failing_calloc(size_t count, size_t size)
{
    return fault_strikes(FAULT_MALLOC) ? NULL : real_calloc(count, size);
}

void *failing_realloc(void *old, size_t size)
{
    return fault_strikes(FAULT_MALLOC) ? NULL : real_realloc(old, size);
}

void *failing_mmap(void *at, size_t len, int protection, int flags, int fd, off_t offset)
{
    return fault_strikes(FAULT_MALLOC) ? MAP_FAILED
                                       : real_mmap(at, len, protection, flags, fd, offset);
}

static sqlite3_mem_methods sqlite_own;

static void *failing_sqlite_malloc(int size)
{
    return fault_strikes(FAULT_SQLITE_MALLOC) ? NULL : sqlite_own.xMalloc(size);
}

static void *failing_sqlite_realloc(void *old, int size)
{
    return fault_strikes(FAULT_SQLITE_MALLOC) ? NULL : sqlite_own.xRealloc(old, size);
}

void failing_memory_install_in_sqlite(void)
{
    if (sqlite3_config(SQLITE_CONFIG_GETMALLOC, &sqlite_own) != SQLITE_OK)
        abort();
    sqlite3_mem_methods failing = sqlite_own;
    failing.xMalloc = failing_sqlite_malloc;
    failing.xRealloc = failing_sqlite_realloc;
    if (sqlite3_config(SQLITE_CONFIG_MALLOC, &failing) != SQLITE_OK)
        abort();
}
