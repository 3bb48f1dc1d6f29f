# The test generator: its virtual environment, its tests, and `make cts`.

TESTGEN := $(VENV)/bin/nnapi-testgen
# What `make setup` and `make demo` want: for the demo, the generator without the test tools will do.
WANTED_VENV := $(if $(wildcard $(VENV)/bin/pytest),$(TESTGEN),$(if $(FOR_DEMO),$(VENV)/.for-demo,$(TESTGEN)))
PIP_INSTALL := $(PYTHON) -m pip install --quiet --disable-pip-version-check

# The package is installed in place, so an edit to it needs no new install.
$(TESTGEN): pyproject.toml VERSION
	$(call announce,VENV)
	$(Q)python3 -m venv $(VENV)
	$(Q)$(PIP_INSTALL) --editable '.[dev]'
	$(Q)touch $@

# The command is left out of date, so that any other goal installs the rest.
$(VENV)/.for-demo: pyproject.toml VERSION
	$(call announce,VENV)
	$(Q)python3 -m venv $(VENV)
	$(Q)$(PIP_INSTALL) --editable .
	$(Q)touch --date=2000-01-01 $(TESTGEN)
	$(Q)touch $@

.PHONY: venv
venv: $(TESTGEN)
$(PYTHON): | $(TESTGEN)

# pip cannot build the library, so the package carries a copy of its operation table.
.PHONY: testgen-table
testgen-table: $(LIBRARY)
	$(Q)python3 test_generator/copy_table.py $(LIBRARY) > $(BUILD)/nnapid.json
	$(Q)cp $(BUILD)/nnapid.json test_generator/nnapi_testgen/targets/nnapid.json

# One command refreshes everything that is derived from the table.
operations-page: testgen-table

SPECS := specs
CTS_NEEDS = $(PRODUCTS) $(TESTGEN) $(NODE_MODULES)

# make cts [SPECS='DIR_OR_FILE...'] [TARGET=NAME_OR_FILE]
.PHONY: cts
cts: $(CTS_NEEDS)
	$(Q)test_generator/run_cts.sh $(TESTGEN) $(BUILD) $(BUILD)/cts $(SPECS) \
		$(if $(filter command line,$(origin TARGET)),--target $(TARGET))

# Python and Node load the library, so it must be a plain build for this machine.
ifeq ($(EMULATOR)$(SANITIZE),)
TEST_TARGETS += test-generator cts
endif

test-generator: $(CTS_NEEDS)
	NNAPID_BUILD=$(abspath $(BUILD)) NNAPID_SHARED=$(abspath $(SHARED)) $(PYTHON) -m pytest --quiet

# make cts-webnn [SPECS='DIR_OR_FILE...']
.PHONY: cts-webnn
cts-webnn: $(CTS_NEEDS)
	$(Q)$(TESTGEN) $(SPECS) --js $(BUILD)/cts-webnn --target webnn
	$(Q)NNAPID_ADDRESS=embedded node_modules/.bin/mocha --reporter dot $(BUILD)/cts-webnn

# The webnn target's page, in Debian's Chromium.
.PHONY: test-browser
test-browser: $(TESTGEN)
	$(Q)make/setup.sh browser
	$(PYTHON) -m pytest --quiet test_generator/tests/open_in_browser.py

# make compare-android-specs ANDROID_SPECS=DIR, a copy of Android's runtime/test/specs.
.PHONY: compare-android-specs
compare-android-specs: $(TESTGEN)
	$(call need_shared,$(SHARED)/cts/vectors)
	NNAPID_SHARED=$(abspath $(SHARED)) $(PYTHON) -m pytest --quiet \
		test_generator/tests/compare_android_specs.py

# A copy of the library with faulty kernels, which the random graphs must catch.

PLANTED_LIBRARY := $(BUILD)/planted/$(LIBRARY_SONAME)

$(PLANTED_LIBRARY): $(LIBRARY_OBJECTS) $(call objects,test_generator/tests/planted_faults.c)
	$(call announce,LD)
	$(Q)$(LINK) -shared -Wl,-soname,$(LIBRARY_SONAME),--version-script=bindings/c/exports.map \
		-Wl,--wrap=nn_choose_kernels $^ $(LIBRARY_LIBRARIES) -o $@

test-generator: $(PLANTED_LIBRARY)

# make mutants [MUTANTS=REGEX]: faults in a shim around the library, which the C tests must find.

MUTANT_SHIM := $(BUILD)/mutants/shim.so

$(MUTANT_SHIM): $(call objects,$(wildcard test_generator/mutants/*.c))
	$(call announce,LD)
	$(Q)$(LINK) -shared $^ -lm -o $@

.PHONY: mutants
mutants: $(MUTANT_SHIM) $(PRODUCTS) $(TESTGEN)
	$(Q)$(TESTGEN) $(SPECS) --c $(BUILD)/mutants/c
	$(Q)$(MAKE) --silent -C $(BUILD)/mutants/c \
		LIBRARY=$(abspath $(BUILD)/lib/libneuralnetworks.so)
	$(Q)make/with_daemon.sh $(BUILD) $(BUILD)/mutants/daemon.log $(BUILD)/mutants/c/nnapi-tests \
		>$(BUILD)/mutants/daemon.tap || { grep -A 1 '^not ok' $(BUILD)/mutants/daemon.tap; exit 1; }
	$(Q)$(PYTHON) test_generator/mutants/run_mutants.py $(BUILD)/mutants/c/nnapi-tests \
		$(MUTANT_SHIM) $(BUILD)/mutants/killers.json --only '$(MUTANTS)'

test-generator: $(MUTANT_SHIM)
