# Link-time optimisation would take the wrappers for the C library's own, which touch no state.
$(call objects,tests/unit/failing_memory.c): override CFLAGS += -fno-lto
$(BUILD)/tests/fault_test: $(call objects,tests/unit/failing_memory.c)
$(BUILD)/tests/fault_test: override LDFLAGS += -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=mmap
