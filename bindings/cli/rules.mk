NNAPI := $(BUILD)/bin/nnapi
CLI_OBJECTS := $(call objects,$(wildcard bindings/cli/*.c))
PRODUCTS += $(NNAPI)

# stb is compiled in, and is not ours to hold to the sanitizer's rules on shifts.
$(call objects,bindings/cli/stb.c): FILE_CFLAGS := -fno-sanitize=undefined,float-cast-overflow -w

$(NNAPI): $(CLI_OBJECTS) $(LIBRARY)
	$(call announce,LD)
	$(Q)$(LINK) $(CLI_OBJECTS) $(LINK_LIBRARY) -ljson-c -lm -o $@

# The C sources in both folders of tests are fuzzers.
$(eval $(call c_tests,bindings/tflite/tests,$(LIBRARY_OBJECTS),$(LIBRARY_LIBRARIES)))
$(eval $(call c_tests,bindings/cli/tests,$(call objects,bindings/cli/npy.c bindings/cli/elements.c),-lm))

IMPORT_PYTEST = PYTHONPATH=bindings/tflite/tests PYTHONPYCACHEPREFIX=build/pycache \
	NNAPID_BUILD=$(abspath $(BUILD)) NNAPID_SHARED=$(abspath $(SHARED)) \
	$(PYTHON) -m pytest --quiet -p nnapi_command \
	bindings/tflite/tests bindings/cli/tests

.PHONY: test-import fuzz-import
ifeq ($(EMULATOR),)
TEST_TARGETS += test-import
endif
test-import: $(NNAPI) $(BUILD)/bin/nnapid venv
	$(IMPORT_PYTEST)

# make SANITIZE=fuzz fuzz-import [FUZZ_SECONDS=N]. The files that the tests write are the seeds.
FUZZ_SECONDS ?= 600
fuzz-import: $(NNAPI) $(BUILD)/bindings/tflite/tests/fuzz_tflite $(BUILD)/bindings/cli/tests/fuzz_npy venv
	$(IMPORT_PYTEST) --basetemp=$(BUILD)/seeds -k 'not daemon and not shared'
	for kind in tflite npy; do \
		mkdir -p $(BUILD)/corpus/$$kind && \
		find $(BUILD)/seeds -type f -name "*.$$kind" -size -16k \
			-exec cp --backup=numbered -t $(BUILD)/corpus/$$kind {} + && \
		$(BUILD)/bindings/*/tests/fuzz_$$kind -max_total_time=$(FUZZ_SECONDS) -timeout=20 \
			-artifact_prefix=$(BUILD)/ $(BUILD)/corpus/$$kind || exit 1; \
	done
