/* Allocators that ask fault.h. The linker puts in the engine's: see rules.mk. */
#ifndef TESTS_FAILING_MEMORY_H
#define TESTS_FAILING_MEMORY_H

/* Call it before any use of SQLite. */
void failing_memory_install_in_sqlite(void);

#endif
