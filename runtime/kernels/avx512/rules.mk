ifeq ($(ARCH),x86_64)
RUNTIME_SOURCES += $(wildcard runtime/kernels/avx512/*.c)
$(BUILD)/obj/runtime/kernels/avx512/%.o: FILE_CFLAGS += -mavx512f -mavx512bw -mavx512dq -mavx512vl \
	-mfma -mf16c
$(addprefix $(BUILD)/obj/runtime/kernels/avx512/,vnni.o vnni_compressed.o vnni_depthwise.o): \
	FILE_CFLAGS += -mavx512vnni
$(BUILD)/obj/runtime/kernels/avx512/vbmi.o: FILE_CFLAGS += -mavx512vbmi
$(BUILD)/obj/runtime/kernels/avx512/bf16.o: FILE_CFLAGS += -mavx512bf16
endif
