RUNTIME_SOURCES := $(wildcard runtime/model/*.c runtime/ops/*.c runtime/builder/*.c runtime/weights/*.c runtime/compiler/*.c \
	runtime/compiler/passes/*.c runtime/compiler/steps/*.c runtime/executor/*.c runtime/kernels/*.c)

# Each instruction set's folder adds its sources and flags, if it suits ARCH.
include $(wildcard runtime/kernels/*/rules.mk)

# These rely on the compiler to unroll and vectorize, which gcc does only at -O3.
ifndef SANITIZE
$(BUILD)/obj/runtime/kernels/%.o: FILE_CFLAGS += -O3
$(addprefix $(BUILD)/obj/runtime/compiler/steps/,attention.o pack_panels.o masks.o integers.o integer_reduction.o): FILE_CFLAGS += -O3
$(BUILD)/obj/runtime/compiler/steps/compressed_matrix.o: FILE_CFLAGS += -O3
# Without this, gcc copies and spills the sums of these tiles in every turn of their loops.
$(BUILD)/obj/runtime/kernels/%/vnni_compressed.o: FILE_CFLAGS += \
	$(if $(findstring clang,$(shell $(CC) --version)),,-fno-tree-coalesce-vars)
else
# Inlined and unrolled, a sanitized file takes minutes to compile. Tracing kernels only slows a fuzzer.
$(BUILD)/obj/runtime/kernels/%.o: FILE_CFLAGS += -DNNAPID_PLAIN_KERNELS \
	$(if $(filter fuzz,$(SANITIZE)),-fno-sanitize=fuzzer-no-link)
endif

# Linked as objects, not as an archive, because nothing refers to an operation's file by name.
RUNTIME_OBJECTS := $(call objects,$(RUNTIME_SOURCES))
RUNTIME_LIBRARIES := -lfarmhash -lnettle -lxxhash -lm

$(eval $(call c_tests,runtime/tests,$(RUNTIME_OBJECTS),$(RUNTIME_LIBRARIES) -ljson-c))
