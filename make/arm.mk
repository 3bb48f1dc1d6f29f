# The AArch64 build under qemu, on any host. docs/arm.md describes these targets.

ARM_TARGETS := test-arm conformance-arm test-arm-models bench-arm bench-arm-loops bench-arm-counts
.PHONY: $(ARM_TARGETS)

ifneq ($(ARCH),aarch64)
$(ARM_TARGETS):
	$(Q)$(MAKE) ARCH=aarch64 $@
else

# Between them these choose every tier, and the first has nothing beyond the baseline.
ARM_CPUS := cortex-a53 neoverse-n1 max
QEMU := $(or $(EMULATOR),qemu-aarch64)
# These differ from the first two only in their layers' kernels. An older qemu has no A55.
LAYER_CPUS := cortex-a72 cortex-a55
QEMU_CPU_max := max,sve=off
QEMU_CPU_cortex-a55 := cortex-a76,midr=0x411fd050
qemu_as = $(QEMU) -cpu $(or $(QEMU_CPU_$(1)),$(1))

# Clients are native, so that only the daemon is slow.
.PHONY: native-clients
native-clients: $(if $(EMULATOR),,$(NNAPI) $(TESTGEN))
	$(if $(EMULATOR),$(Q)$(MAKE) ARCH=$(HOST_ARCH) BUILD=build CC=cc build/bin/nnapi $(TESTGEN))
NATIVE_BUILD := $(if $(EMULATOR),build,$(BUILD))

KERNEL_TESTS := $(filter %_kernels %/test_layers %/test_passes %/test_precision \
	%/test_recurrent_step %/test_line_steps,$(C_TESTS))
KERNEL_RUNS := $(foreach cpu,$(ARM_CPUS),$(addsuffix @$(cpu),$(KERNEL_TESTS))) \
	$(addprefix $(filter %/test_layers,$(C_TESTS))@,$(LAYER_CPUS))
CONFORMANCE_RUNS := $(addprefix conformance@,$(ARM_CPUS))
.PHONY: $(KERNEL_RUNS) $(CONFORMANCE_RUNS)

$(KERNEL_RUNS): $(KERNEL_TESTS)
	NNAPID_TEST_BEST_ISA=1 $(call qemu_as,$(lastword $(subst @, ,$@))) $(firstword $(subst @, ,$@))

$(CONFORMANCE_RUNS): SHELL := bash -o pipefail
$(CONFORMANCE_RUNS): conformance@%: $(DAEMON) native-clients
	$(call need_shared,$(CONFORMANCE_RUNNER))
	$(Q)NNAPID_EMULATOR='$(call qemu_as,$*)' make/with_daemon.sh $(BUILD) $(BUILD)/$@.log \
		$(PYTHON) $(CONFORMANCE_RUNNER) --lib $(NATIVE_BUILD)/lib/libneuralnetworks.so --jobs 1 \
		--timeout 600 $(CONFORMANCE_FLAGS) | $(CONFORMANCE_SUMMARY) | sed 's/^/$*: /'

conformance-arm: $(CONFORMANCE_RUNS)

# make test-arm-models [ARM_MODELS='NAME...']
test-arm-models: $(DAEMON) native-clients
	$(call need_shared,$(SHARED)/models)
	$(Q)$(PYTHON) runtime/tests/arm_models.py --emulator '$(QEMU)' --build $(BUILD) \
		--native $(NATIVE_BUILD) $(SHARED)/models $(ARM_MODELS)

test-arm: CONFORMANCE_FLAGS := --once --filter '_(nhwc|relaxed|float16|quant8(_signed)?)$$'
test-arm: ARM_MODELS := kws_i8 face_detect_f16w
test-arm: $(KERNEL_RUNS) $(call if_shared,$(CONFORMANCE_RUNNER),conformance-arm) \
	$(call if_shared,$(SHARED)/models,test-arm-models)

bench-arm: bench-arm-loops
	$(Q)$(MAKE) bench-arm-counts

LOOP_OBJECTS := $(call objects,$(wildcard $(patsubst %,runtime/kernels/neon/%*.c,gemm_ depthwise_ compressed)))
bench-arm-loops: $(LOOP_OBJECTS)
	$(Q)$(MAKE) BUILD=$(BUILD)/clang CC='clang-19 --target=aarch64-linux-gnu' $(^:$(BUILD)/%=$(BUILD)/clang/%)
	$(Q)python3 bench/arm_loops.py $(BUILD) $(BUILD)/clang

# qemu knows the names of a program's functions, but not those of its libraries.
$(BUILD)/bench/nnapi: $(CLI_OBJECTS) $(LIBRARY_OBJECTS)
	$(call announce,LD)
	$(Q)$(LINK) $^ $(LIBRARY_LIBRARIES) $(CLI_LIBRARIES) -o $@

QEMU_MAJOR_VERSION = $(shell qemu-aarch64 --version | sed -n '1s/.*version \([0-9]*\).*/\1/p')
$(BUILD)/bench/count_instructions.so: bench/count_instructions.c
	$(call announce,CC)
	$(Q)cc -O2 -shared -fPIC $(WARNINGS) -DQEMU_MAJOR_VERSION=$(QEMU_MAJOR_VERSION) $< -o $@

bench-arm-counts: $(BUILD)/bench/nnapi $(BUILD)/bench/count_instructions.so $(TESTGEN) | $(NODE_MODULES)
	$(Q)$(PYTHON) bench/arm_counts.py --emulator '$(QEMU)' --tools $(BUILD)/bench \
		$(MODELS) $(BENCH_FLAGS)

endif
