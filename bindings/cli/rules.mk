NNAPI := $(BUILD)/bin/nnapi
CLI_OBJECTS := $(call objects,$(wildcard bindings/cli/*.c))
PRODUCTS += $(NNAPI)

# stb is compiled in, and is not ours to hold to the sanitizer's rules on shifts.
$(call objects,bindings/cli/stb.c): FILE_CFLAGS := -fno-sanitize=undefined,float-cast-overflow -w

$(NNAPI): $(CLI_OBJECTS) $(LIBRARY)
	$(call announce,LD)
	$(Q)$(LINK) $(CLI_OBJECTS) $(LINK_LIBRARY) -ljson-c -lm -o $@

$(eval $(call c_tests,bindings/tflite/tests,$(LIBRARY),$$(API_TEST_FLAGS)))
CLI_TESTED := $(call objects,bindings/cli/npy.c bindings/cli/elements.c bindings/cli/stb.c \
	bindings/tflite/tests/builder.c)
$(eval $(call c_tests,bindings/cli/tests,$(CLI_TESTED),-ljson-c -lm))
