# Speed beside other runtimes. MODELS is model files, folders with a manifest.json, or lists of
# models to download.

DEMO_MODEL := node_modules/@mediapipe/face_detection/face_detection_short_range.tflite
MODELS ?= $(or $(wildcard $(SHARED)/models $(SHARED)/onnx/models.json),$(DEMO_MODEL))
# The peers are large, and no test needs them.
BENCH_VENV := build/bench-venv
BENCH_PYTHON := $(BENCH_VENV)/bin/python

$(BENCH_VENV)/installed: bench/requirements.txt
	python3 -m venv $(BENCH_VENV)
	$(BENCH_PYTHON) -m pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

BENCH_CLOCK := $(call objects,runtime/model/control.c runtime/model/error.c)
$(addprefix $(BUILD)/bench/,peak compile_time bandwidth): $(BUILD)/%: $(BUILD)/obj/%.o $(BENCH_CLOCK) $(LIBRARY)
	$(call announce,LD)
	$(Q)$(LINK) $< $(BENCH_CLOCK) $(LINK_LIBRARY) -o $@

.PHONY: bench bench-start bench-compile
bench: all $(BUILD)/bench/peak $(BENCH_VENV)/installed
	$(BENCH_PYTHON) bench/compare.py $(MODELS) $(BENCH_FLAGS)
	$(MAKE) bench-busy BENCH_FLAGS='--only $(BUSY_MODEL)'

# `bench` takes its models whose names have this.
BUSY_MODEL ?= $(if $(wildcard $(MODELS)/manifest.json),mobilenet_v2,"")
.PHONY: bench-busy
bench-busy: all $(BENCH_VENV)/installed
	$(BENCH_PYTHON) bench/busy.py $(MODELS) $(BENCH_FLAGS)

# Models of microseconds, which the project's own writer makes.
SMALL_MODELS := $(BUILD)/bench/small
.PHONY: bench-small
bench-small: all $(BUILD)/bench/peak $(BENCH_VENV)/installed
	$(BENCH_PYTHON) bench/small_models.py $(SMALL_MODELS)
	$(BENCH_PYTHON) bench/compare.py $(SMALL_MODELS) --peers LiteRT $(BENCH_FLAGS)

bench-start: all $(BENCH_VENV)/installed
	$(BENCH_PYTHON) bench/first_result.py $(MODELS) $(BENCH_FLAGS)

# make bench-language MODELS='model.onnx model.tflite model.gguf'
.PHONY: bench-language
bench-language: all $(BUILD)/bench/bandwidth $(BENCH_VENV)/installed node_modules/.package-lock.json
	$(BENCH_PYTHON) bench/language_models.py $(MODELS) $(BENCH_FLAGS)

bench-compile: $(BUILD)/bench/compile_time
	$<

$(BUILD)/bench/new_shape: $(call objects,bench/new_shape.c runtime/tests/encoder.c) $(RUNTIME_OBJECTS)
	$(call announce,LD)
	$(Q)$(LINK) $^ $(RUNTIME_LIBRARIES) -o $@

.PHONY: bench-shapes
bench-shapes: $(BUILD)/bench/new_shape
	$<
