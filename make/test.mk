# `make test` and the C tests that it runs.

C_TEST_RUNS := $(addprefix run/,$(C_TESTS))
.PHONY: test test-c $(C_TEST_RUNS) $(TEST_TARGETS)

test: test-c $(TEST_TARGETS)

test-c: $(C_TEST_RUNS)

$(C_TEST_RUNS): run/%: % $(PRODUCTS)
	NNAPID_BUILD=$(CURDIR)/$(BUILD) NNAPID_SHARED=$(SHARED) $(EMULATOR) $<
