# make bench-scale   measures large stores against their goals; CELLS=N makes them smaller
# make bench-shell   times scripts of the shell against their goals; ROWS=N changes their size

.PHONY: bench-scale bench-shell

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
