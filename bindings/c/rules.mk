LIBRARY_SONAME := libneuralnetworks.so.1
LIBRARY := $(BUILD)/lib/libneuralnetworks.so
LIBRARY_SOURCES := $(wildcard bindings/c/*.c bindings/c/remote/*.c bindings/file/*.c bindings/tflite/*.c \
	bindings/webnn/*.c server/protocol/*.c) $(ONNX_SOURCES)
LIBRARY_OBJECTS := $(call objects,$(LIBRARY_SOURCES)) $(RUNTIME_OBJECTS)
# Static and hidden, since Node exports a zlib of its own.
ZIP_LIBRARIES := -l:libminizip.a -l:libz.a
LIBRARY_LIBRARIES := $(RUNTIME_LIBRARIES) $(ONNX_LIBRARIES) $(ZIP_LIBRARIES) -ljson-c
# For a program in $(BUILD)/bin to link and find the library.
LINK_LIBRARY := -L$(BUILD)/lib -lneuralnetworks -Wl,-rpath,'$$ORIGIN/../lib'
PUBLIC_HEADERS := $(patsubst bindings/c/%,$(BUILD)/%,\
	$(wildcard bindings/c/include/*.h bindings/c/include/android/*.h))
PRODUCTS += $(LIBRARY) $(PUBLIC_HEADERS)

# nodelete: the library's threads outlive a dlclose.
$(BUILD)/lib/$(LIBRARY_SONAME): $(LIBRARY_OBJECTS) bindings/c/exports.map
	$(call announce,LD)
	$(Q)$(LINK) -shared -Wl,-soname,$(LIBRARY_SONAME),--version-script=bindings/c/exports.map \
		-Wl,-z,nodelete,-Bsymbolic-functions,--build-id $(if $(SANITIZE),,-z defs) \
		$(LIBRARY_OBJECTS) $(LIBRARY_LIBRARIES) -o $@

$(LIBRARY): $(BUILD)/lib/$(LIBRARY_SONAME)
	$(Q)ln -sf $(LIBRARY_SONAME) $@

$(BUILD)/include/%.h: bindings/c/include/%.h
	$(Q)install -D -m 644 $< $@

API_TEST_FLAGS := -Wl,-rpath,$(abspath $(BUILD)/lib) -ljson-c -lm
$(eval $(call c_tests,bindings/c/tests,$(LIBRARY),$$(API_TEST_FLAGS)))
$(BUILD)/obj/bindings/c/tests/%.o: FILE_CFLAGS := -Wno-unused-parameter
run/$(BUILD)/bindings/c/tests/%: export NNAPID_EMULATOR := $(EMULATOR)
run/$(BUILD)/bindings/c/tests/%: export NNAPID_SANITIZE := $(SANITIZE)

.PHONY: test-api test-abi
test-api: $(addprefix run/,$(filter $(BUILD)/bindings/c/tests/%,$(C_TESTS)))

# Python loads the library, which must therefore be native and free of sanitizers.
TEST_TARGETS += $(if $(EMULATOR)$(SANITIZE),,test-abi)
test-abi: $(LIBRARY) $(PUBLIC_HEADERS)
	NNAPID_BUILD=$(BUILD) NNAPID_SHARED=$(SHARED) python3 bindings/c/tests/check_abi.py
