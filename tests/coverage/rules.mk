# make coverage   runs the suites once on a build that counts, and prints what they reach of store/
#
# SUITES picks some, such as tests/unit/store_test.c, tests/mount/tree.bats or tests/cluster.

COVERAGE = build/coverage
# Threads would lose plain increments, and gcov derives most counts from the others.
COUNTING = BUILD=$(COVERAGE) CFLAGS='-Og --coverage -fprofile-update=atomic'

.PHONY: coverage

$(COVERAGE)/cellfs: $(call objects,tests/coverage/last_words.c)

coverage:
	@tools/install-packages.sh $(TEST_PACKAGES) gcovr
	@$(MAKE) $(JOBS) test-programs test-clients $(COUNTING)
	@tests/coverage/run.sh $(COVERAGE) $(SUITES)
