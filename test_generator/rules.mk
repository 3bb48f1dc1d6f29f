# The test generator: its virtual environment, its tests, and `make cts`.

TESTGEN := $(VENV)/bin/nnapi-testgen

# The package is installed in place, so an edit to it needs no new install.
$(TESTGEN): pyproject.toml VERSION
	$(call announce,VENV)
	$(Q)python3 -m venv $(VENV)
	$(Q)$(PYTHON) -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	$(Q)touch $@

.PHONY: venv
venv: $(TESTGEN)
$(PYTHON): | $(TESTGEN)
