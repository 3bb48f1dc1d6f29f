# `make lint`: formatters, linters, type checkers, and the direction of includes.

tracked = $(shell git ls-files --cached --others --exclude-standard $(1))
.PHONY: lint lint-format lint-c lint-python lint-js lint-layers format
lint: lint-format lint-c lint-python lint-js lint-layers

lint-format:
	$(Q)clang-format-19 --dry-run --Werror $(call tracked,'*.c' '*.h')

format: $(TESTGEN)
	$(Q)clang-format-19 -i $(call tracked,'*.c' '*.h')
	$(Q)$(VENV)/bin/ruff format --quiet

# Every file is checked, as for the CPU that it is written for.
TIDY_ARCH = $(ARCH)
$(BUILD)/tidy/runtime/kernels/neon/%: TIDY_ARCH = aarch64
$(BUILD)/tidy/runtime/kernels/avx%: TIDY_ARCH = x86_64
TIDY_FEATURES_x86_64 := -march=sapphirerapids
TIDY_FEATURES_aarch64 := -march=armv8.6-a+fp16
TIDY_CPPFLAGS = $(ADDON_CPPFLAGS) -Itest_generator/nnapi_testgen/harness
$(BUILD)/tidy/%: %.c .clang-tidy | $(NODE_MODULES)
	$(call announce,TIDY)
	$(Q)clang-tidy-19 --quiet $< -- --target=$(TIDY_ARCH)-linux-gnu $(TIDY_FEATURES_$(TIDY_ARCH)) \
		$(PROJECT_CPPFLAGS) $(TIDY_CPPFLAGS) -std=gnu11 -w 2>/dev/null
	$(Q)touch $@

ifneq ($(filter lint lint-c,$(MAKECMDGOALS)),)
TIDIED := $(patsubst %.c,$(BUILD)/tidy/%,$(call tracked,'*.c'))
$(TIDIED): $(call tracked,'*.h')
lint-c: $(TIDIED)
endif

TYPED_PYTHON = $(call tracked,'*.py' ':!*.mod.py' ':!*/tests/*')
lint-python: $(TESTGEN)
	$(Q)$(VENV)/bin/ruff check
	$(Q)$(VENV)/bin/ruff format --check
	$(Q)$(VENV)/bin/mypy $(TYPED_PYTHON)

lint-js: $(NODE_MODULES)
	$(Q)node_modules/.bin/eslint .
	$(Q)node_modules/.bin/tsc

lint-layers:
	$(Q)python3 make/check_layers.py $(call tracked,'*.c' '*.h')
