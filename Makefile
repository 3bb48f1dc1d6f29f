# The one entry point. Each part keeps its rules in a rules.mk beside its sources.
#
#   ARCH=aarch64                 build for another CPU, in build/aarch64
#   SANITIZE=address|thread|fuzz build with sanitizers, in build/address and so on
#   WERROR=1                     make warnings errors
#   V=1                          show each command

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules --no-print-directory
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += --jobs=$(shell nproc)
endif

# Nothing may run beside `setup` or `clean`, so with those each goal gets a make of its own, in turn.
ifneq ($(and $(word 2,$(MAKECMDGOALS)),$(filter setup clean,$(MAKECMDGOALS))),)
.PHONY: $(MAKECMDGOALS) in-turn
$(MAKECMDGOALS): in-turn
	@:
in-turn:
	@for goal in $(MAKECMDGOALS); do $(MAKE) $$goal GOALS='$(MAKECMDGOALS)' || exit; done
else

# A command that asks for the demo and nothing else installs only what the demo needs.
GOALS := $(MAKECMDGOALS)
FOR_DEMO := $(if $(filter-out setup demo,$(GOALS)),,$(filter demo,$(GOALS)))

include make/toolchain.mk
include runtime/rules.mk server/rules.mk
include bindings/onnx/rules.mk bindings/c/rules.mk bindings/cli/rules.mk
include bindings/node/rules.mk docs/rules.mk test_generator/rules.mk js_tests/rules.mk
include examples/rules.mk bench/rules.mk
include make/test.mk make/fuzz.mk make/setup.mk make/lint.mk
-include make/arm.mk make/install.mk

.PHONY: all clean
all: $(PRODUCTS)

clean:
	rm -rf build

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
endif
