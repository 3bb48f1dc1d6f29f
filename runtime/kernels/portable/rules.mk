RUNTIME_SOURCES += $(wildcard runtime/kernels/portable/*.c)
