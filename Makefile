# The one entry point. Each part keeps its rules in a rules.mk beside its sources.
#
#   ARCH=aarch64                 build for another CPU, in build/aarch64
#   SANITIZE=address|thread|fuzz build with sanitizers, in build/address and so on
#   WERROR=1                     make warnings errors

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules --no-print-directory

include make/toolchain.mk
include runtime/rules.mk
-include server/rules.mk bindings/c/rules.mk bindings/cli/rules.mk bindings/node/rules.mk
-include docs/rules.mk
-include test_generator/rules.mk js_tests/rules.mk examples/rules.mk bench/rules.mk
include make/test.mk
-include make/setup.mk make/lint.mk make/install.mk

.PHONY: all clean
all: $(PRODUCTS)

clean:
	rm -rf build

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
