# The ONNX importer, which is part of the library. Its field numbers come from the system's onnx.proto.

ONNX_PROTO ?= /usr/include/onnx/onnx.proto
ONNX_HEADER := build/generated/onnx.pb.h
ONNX_SOURCES := $(wildcard bindings/onnx/*.c)
# A static library, whose names exports.map hides.
ONNX_LIBRARIES := -lprotobuf-nanopb
PROJECT_CPPFLAGS += -isystem $(dir $(ONNX_HEADER))

$(ONNX_HEADER): $(ONNX_PROTO)
	$(call announce,GEN)
	$(Q)nanopb_generator.py --quiet -s type:FT_POINTER -I $(<D) -D $(@D) $<

$(call objects,$(ONNX_SOURCES)) $(patsubst %.c,$(BUILD)/tidy/%,$(ONNX_SOURCES)): | $(ONNX_HEADER)
