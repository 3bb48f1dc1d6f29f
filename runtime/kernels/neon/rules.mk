ifeq ($(ARCH),aarch64)
RUNTIME_SOURCES += $(wildcard runtime/kernels/neon/*.c)
endif
