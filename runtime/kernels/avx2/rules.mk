ifeq ($(ARCH),x86_64)
RUNTIME_SOURCES += $(wildcard runtime/kernels/avx2/*.c)
$(BUILD)/obj/runtime/kernels/avx2/%.o: FILE_CFLAGS += -mavx2 -mfma -mf16c
$(addprefix $(BUILD)/obj/runtime/kernels/avx2/,vnni.o vnni_compressed.o): FILE_CFLAGS += -mavxvnni
endif
