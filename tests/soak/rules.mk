# make soak        runs the seeded tests and real kills for SOAK_MINUTES, and fails on any finding
# make soak-kill   runs only the kills, KILL_ROUNDS of them

SOAK_MINUTES ?= 30
KILL_ROUNDS ?= 100
SOAK_TESTS = model power fault recovery threads query
SOAK_PACKAGES = $(BUILD_PACKAGES) libcmocka-dev python3

.PHONY: soak soak-kill

soak:
	@tools/install-packages.sh $(SOAK_PACKAGES)
	@$(MAKE) $(JOBS) all $(SOAK_TESTS:%=$(BUILD)/tests/%_test)
	@tests/soak/soak.sh $(BUILD) $(SOAK_MINUTES) $(SOAK_TESTS)

soak-kill:
	@tools/install-packages.sh $(SOAK_PACKAGES)
	@$(MAKE) $(JOBS) all
	@tests/soak/kill.py $(BUILD)/cellfs $(KILL_ROUNDS)
