NNAPI := $(BUILD)/bin/nnapi
CLI_OBJECTS := $(call objects,$(wildcard bindings/cli/*.c))
CLI_LIBRARIES := -ljson-c -lcsv -lexif -lm
PRODUCTS += $(NNAPI)

# stb is compiled in, and is not ours to hold to the sanitizer's rules on shifts.
$(call objects,bindings/cli/stb.c): FILE_CFLAGS := -fno-sanitize=undefined,float-cast-overflow -w

$(NNAPI): $(CLI_OBJECTS) $(LIBRARY)
	$(call announce,LD)
	$(Q)$(LINK) $(CLI_OBJECTS) $(LINK_LIBRARY) $(CLI_LIBRARIES) -o $@

# The C sources in both folders of tests are fuzzers.
$(eval $(call c_tests,bindings/tflite/tests,$(LIBRARY_OBJECTS),$(LIBRARY_LIBRARIES)))
$(eval $(call c_tests,bindings/cli/tests,$(call objects,bindings/cli/npy.c bindings/cli/elements.c),-lm))

IMPORT_PYTEST = PYTHONPATH=bindings/tflite/tests PYTHONPYCACHEPREFIX=build/pycache \
	NNAPID_BUILD=$(abspath $(BUILD)) NNAPID_SHARED=$(abspath $(SHARED)) \
	CC='$(CC) $(SANITIZE_$(SANITIZE))' $(PYTHON) -m pytest --quiet -p nnapi_command \
	bindings/tflite/tests bindings/onnx/tests bindings/cli/tests

.PHONY: test-import
ifeq ($(EMULATOR),)
TEST_TARGETS += test-import
endif
test-import: $(NNAPI) $(BUILD)/bin/nnapid venv
	$(IMPORT_PYTEST)
