# make bench-scale   measures large stores against their goals; CELLS=N makes them smaller

.PHONY: bench-scale

$(BUILD)/bench/scale: $(call objects,$(wildcard tests/bench/scale*.c)) $(BUILD)/libcellfs.a
	$(call link,$(STORE_LIBS))

bench-scale:
	@tools/install-packages.sh $(BUILD_PACKAGES)
	@$(MAKE) $(JOBS) all $(BUILD)/bench/scale >&2
	@$(BUILD)/bench/scale $(BUILD)/cellfs $(BUILD)/bench/scale-data $(CELLS)
