# The page that is written from the operation table.

$(BUILD)/operations.md: docs/write_operations.py $(BUILD)/lib/libneuralnetworks.so
	$(call announce,GEN)
	$(Q)python3 test_generator/copy_table.py $(lastword $^) | python3 $< > $@

.PHONY: operations-page check-operations-page

operations-page: $(BUILD)/operations.md testgen-table
	cp $< docs/operations.md

check-operations-page: $(BUILD)/operations.md
	@diff -u docs/operations.md $< || \
		{ echo 'docs/operations.md is stale: run `make operations-page`'; exit 1; }

# Python cannot load a library for another CPU, or one that needs a sanitizer's runtime.
ifeq ($(EMULATOR)$(SANITIZE),)
TEST_TARGETS += check-operations-page
endif
