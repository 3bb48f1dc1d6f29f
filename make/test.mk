# `make test` and the C tests that it runs.

C_TEST_RUNS := $(addprefix run/,$(C_TESTS))
.PHONY: test test-c $(C_TEST_RUNS) $(TEST_TARGETS)

test: test-c $(TEST_TARGETS)

test-c: $(C_TEST_RUNS)

$(C_TEST_RUNS): run/%: % $(PRODUCTS)
	NNAPID_BUILD=$(CURDIR)/$(BUILD) NNAPID_SHARED=$(SHARED) $(EMULATOR) $<

# Android's conformance cases, which are not part of the project: embedded, then through a daemon.
# make conformance [CONFORMANCE_FLAGS='--once --mode burst'] [SANITIZE=address]
CONFORMANCE_RUNNER := $(SHARED)/cts/run_vectors.py
# Python can load a sanitized library only after the sanitizer, and is itself full of leaks.
SANITIZER_RUNTIME = $(shell $(CC) -print-file-name=$(if $(findstring clang,$(CC)),libclang_rt.asan-$(ARCH).so,libasan.so))
CONFORM = $(if $(SANITIZE),env LD_PRELOAD=$(SANITIZER_RUNTIME) ASAN_OPTIONS=detect_leaks=0) \
	$(PYTHON) $(CONFORMANCE_RUNNER) --lib $(LIBRARY) $(CONFORMANCE_FLAGS)
CONFORMANCE_SUMMARY := grep -Ev '^(operation|[A-Z0-9_]+) +(passed|[0-9]+) +(failed|0)$$|^$$'

# A check that is asked for by name fails without its data.
need_shared = @test -e $(1) || { echo "There is no $(1); SHARED=DIR names the data's folder." >&2; exit 1; }

# $(call if_shared,FILE,TARGET) is the target, or without the file one that says that it skips it.
if_shared = $(if $(wildcard $(1)),$(2),skip-$(2))
skip-%:
	@echo "Skipping $*: its data is not in $(SHARED)."

.PHONY: conformance conformance-if-shared
conformance-if-shared: $(call if_shared,$(CONFORMANCE_RUNNER),conformance) \
	$(call if_shared,$(WEBNN_RUNNER),conformance-webnn)
conformance: SHELL := bash -o pipefail
conformance: $(LIBRARY) $(DAEMON) $(TESTGEN)
	$(call need_shared,$(CONFORMANCE_RUNNER))
	$(Q)NNAPID_ADDRESS=embedded $(CONFORM) | $(CONFORMANCE_SUMMARY)
	$(Q)make/with_daemon.sh $(BUILD) $(BUILD)/conformance.log $(CONFORM) | $(CONFORMANCE_SUMMARY)

# What TSan has most to say about: make SANITIZE=thread test-threads
.PHONY: test-threads
test-threads: $(filter %/test_threads %/test_weight_store %/test_scheduler %/test_lifetimes \
	%/test_events %/test_remote,$(C_TEST_RUNS)) stress-short
