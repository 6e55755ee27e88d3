# What the tests of `cellfs serve` need: HBase's Java client, and happybase.
# make bench-server   times that client against cellfs and against HBase; see tests/bench/server.sh

CLIENTS = build/clients
JAVA_SOURCES := $(wildcard tests/clients/java/*.java) $(wildcard tests/bench/*.java)
JAVA_PACKAGES = $(if $(shell command -v javac),,default-jdk-headless) $(if $(shell command -v mvn),,maven)
TEST_PACKAGES += $(JAVA_PACKAGES) $(shell python3 -c 'import ensurepip' 2>/dev/null || echo python3-venv)

.PHONY: test-clients bench-server

test-clients: $(CLIENTS)/classes.ok $(CLIENTS)/happybase_test.py

$(CLIENTS)/classes.ok: $(JAVA_SOURCES) tests/clients/pom.xml
	@echo "JAVAC $(CLIENTS)/classes"
	@rm -rf $(CLIENTS)/classes
	@jars=$$(tests/clients/hbase.sh classpath) && \
		javac -proc:none -encoding UTF-8 -cp "$$jars" -d $(CLIENTS)/classes $(JAVA_SOURCES)
	@touch $@

$(CLIENTS)/venv.ok: tests/clients/requirements.txt
	@echo "PIP $(CLIENTS)/venv"
	@python3 -m venv --clear $(CLIENTS)/venv
	@$(CLIENTS)/venv/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

# happybase's own tests come only with its source. As shipped, they pass the port as a string
# and never define assert_raises.
$(CLIENTS)/happybase_test.py: $(CLIENTS)/venv.ok
	@$(CLIENTS)/venv/bin/pip download --quiet --disable-pip-version-check --no-deps \
		--no-binary happybase --dest $(CLIENTS) happybase==1.3.0
	@tar -xzOf $(CLIENTS)/happybase-1.3.0.tar.gz happybase-1.3.0/tests/test_api.py >$@.new
	@sed -i -e 's/port=HAPPYBASE_PORT/port=int(HAPPYBASE_PORT)/' \
		-e 's/^import six$$/import six; from pytest import raises as assert_raises/' $@.new
	@mv $@.new $@

bench-server:
	@tools/install-packages.sh $(BUILD_PACKAGES) $(JAVA_PACKAGES) python3
	@$(MAKE) $(JOBS) all $(CLIENTS)/classes.ok >&2
	@tests/bench/server.sh $(BUILD) '$(ROWS)' '$(DURATION)' '$(THREADS)'
