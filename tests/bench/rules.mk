# make bench-scale   measures large stores against their goals; CELLS=N makes them smaller
# make bench-shell   times scripts of the shell against their goals; ROWS=N changes their size
# make bench-wide    times each interface on awkward tables; SHAPE='NAME...' picks some from wide.sh
# make bench         runs all the benchmarks, one after the other
#
# ROWS=N also sizes bench-bulk and bench-mount, and SHAPE=NAME picks a shape of bench-engine.

.PHONY: bench bench-scale bench-shell bench-wide

bench:
	@for part in engine mount bulk wide shell server scale; do \
		echo "== $$part" && $(MAKE) bench-$$part || exit; \
	done

$(BUILD)/bench/scale: $(call objects,$(wildcard tests/bench/scale*.c)) $(BUILD)/libcellfs.a
	$(call link,$(STORE_LIBS))

bench-scale:
	@tools/install-packages.sh $(BUILD_PACKAGES)
	@$(MAKE) $(JOBS) all $(BUILD)/bench/scale >&2
	@$(BUILD)/bench/scale $(BUILD)/cellfs $(BUILD)/bench/scale-data $(CELLS)

bench-shell:
	@tools/install-packages.sh $(BUILD_PACKAGES)
	@$(MAKE) $(JOBS) all >&2
	@tests/bench/shell.sh $(BUILD) $(ROWS)

bench-wide:
	@tools/install-packages.sh $(TEST_PACKAGES)
	@$(MAKE) $(JOBS) all test-clients >&2
	@tests/bench/wide.sh $(BUILD) $(SHAPE)
