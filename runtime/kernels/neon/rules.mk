ifeq ($(ARCH),aarch64)
RUNTIME_SOURCES += $(wildcard runtime/kernels/neon/*.c)

neon_objects = $(patsubst %,$(BUILD)/obj/runtime/kernels/neon/%.o,$(1))
$(call neon_objects,gemm_dot depthwise_dot compressed_dot): FILE_CFLAGS += -march=armv8.2-a+dotprod
$(call neon_objects,gemm_half_sums depthwise_half_sums half_math): FILE_CFLAGS += -march=armv8.2-a+fp16
$(call neon_objects,gemm_i8mm compressed_i8mm): FILE_CFLAGS += -march=armv8.2-a+dotprod+i8mm
$(call neon_objects,gemm_bfdot gemm_bfmmla): FILE_CFLAGS += -march=armv8.2-a+bf16
endif
