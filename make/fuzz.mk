# libFuzzer: `make fuzz-NAME [FUZZ_SECONDS=N] [FUZZ_FLAGS=...]`, or `make fuzz` for each in turn.
# docs/fuzzing.md says what each one feeds.

FUZZ_TARGETS := $(addprefix fuzz-,graphs frames tflite onnx npy)
FUZZ_SECONDS ?= 900
.PHONY: fuzz $(FUZZ_TARGETS)

fuzz:
	$(Q)for target in $(FUZZ_TARGETS); do $(MAKE) $$target || exit; done

ifneq ($(SANITIZE),fuzz)
$(FUZZ_TARGETS):
	$(Q)$(MAKE) SANITIZE=fuzz $@
else
# Tracing comparisons takes a third of the time there, and finds the way only through parsers.
$(BUILD)/obj/runtime/%.o: CFLAGS += -fno-sanitize-coverage=trace-cmp

# Each names its program first, and may have a command that seeds its corpus.
CORPUS = $(BUILD)/corpus/$*
fuzz-graphs: $(BUILD)/runtime/tests/fuzz_graph
fuzz-graphs: LONGEST_INPUT := 150
fuzz-frames: $(BUILD)/server/tests/fuzz_frames
fuzz-frames: LONGEST_INPUT := 4000
fuzz-frames: SEED_CORPUS = python3 -B server/tests/write_fuzz_seeds.py $(CORPUS)
# The file's contents choose the reader, so one program serves both formats.
fuzz-tflite fuzz-onnx: $(BUILD)/bindings/tflite/tests/fuzz_tflite $(BUILD)/seeds
fuzz-npy: $(BUILD)/bindings/cli/tests/fuzz_npy $(BUILD)/seeds
fuzz-tflite fuzz-onnx fuzz-npy: LONGEST_INPUT := 16384
fuzz-tflite fuzz-onnx fuzz-npy: SEED_CORPUS = find $(BUILD)/seeds -type f -name '*.$*' -size -16k \
	-exec cp --backup=numbered -t $(CORPUS) {} +

# The files that the importer's and the command's tests write.
$(BUILD)/seeds: | $(NNAPI) venv
	$(IMPORT_PYTEST) --basetemp=$@ -k 'not daemon and not shared'

$(FUZZ_TARGETS): fuzz-%:
	$(Q)mkdir -p $(CORPUS)
	$(Q)$(SEED_CORPUS)
	$(firstword $^) -max_total_time=$(FUZZ_SECONDS) -max_len=$(LONGEST_INPUT) -timeout=20 \
		-artifact_prefix=$(BUILD)/$*- $(FUZZ_FLAGS) $(CORPUS)
endif
