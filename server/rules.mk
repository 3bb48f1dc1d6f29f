DAEMON := $(BUILD)/bin/nnapid
DAEMON_OBJECTS := $(RUNTIME_OBJECTS) \
	$(call objects,$(filter-out server/main.c,$(wildcard server/*.c server/protocol/*.c)))
DAEMON_LIBRARIES := $(RUNTIME_LIBRARIES) -luv -ljson-c -lseccomp
PRODUCTS += $(DAEMON)

$(DAEMON): $(call objects,server/main.c) $(DAEMON_OBJECTS)
	$(call announce,LD)
	$(Q)$(LINK) -Wl,--build-id,-z,relro,-z,now $^ $(DAEMON_LIBRARIES) -o $@

$(eval $(call c_tests,server/tests,$(DAEMON_OBJECTS),$(DAEMON_LIBRARIES)))

# These start a daemon themselves, so they need one that this machine runs.
ifeq ($(EMULATOR),)
STRESS_CLIENTS := $(addprefix $(BUILD)/bindings/c/tests/stress/,client survivor)
DAEMON_CLIENTS := $(STRESS_CLIENTS) $(BUILD)/bench/overhead $(BUILD)/bench/service
$(DAEMON_CLIENTS): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/lib/libneuralnetworks.so \
		$(call objects,bench/trial.c bindings/c/tests/dense.c bindings/c/tests/daemon_process.c)
	$(call announce,LD)
	$(Q)$(LINK) $^ $(API_TEST_FLAGS) -o $@

# make stress [STRESS_SECONDS=300]; both forms also take SANITIZE=address or thread.
STRESS_SECONDS := 300
STRESS = $(DAEMON_TEST_ENVIRONMENT) python3 server/tests/stress.py
.PHONY: stress stress-short bench-overhead bench-service
stress: $(DAEMON) $(STRESS_CLIENTS)
	$(STRESS) --seconds $(STRESS_SECONDS)
stress-short: $(DAEMON) $(STRESS_CLIENTS)
	$(STRESS) --seconds 5 --clients 16
TEST_TARGETS += stress-short

bench-overhead: $(DAEMON) $(BUILD)/bench/overhead
	NNAPID_BUILD=$(BUILD) $(BUILD)/bench/overhead \
		$(wildcard $(patsubst %,$(SHARED)/models/%/model.tflite,kws_i8 mobilenet_v2_f32))
bench-service: $(DAEMON) $(BUILD)/bench/service
	NNAPID_BUILD=$(BUILD) $(BUILD)/bench/service \
		$(patsubst %,$(SHARED)/models/%/model.tflite,mobilenet_v2_f32 deeplab_v3_u8 kws_i8)
endif

# A native Python speaks the protocol, so these also test a daemon built for another CPU.
DAEMON_TEST_ENVIRONMENT = NNAPID_BUILD=$(abspath $(BUILD)) NNAPID_EMULATOR='$(EMULATOR)' \
	PYTHONDONTWRITEBYTECODE=1
TEST_TARGETS += test-daemon
.PHONY: test-daemon
test-daemon: $(DAEMON) $(BUILD)/bin/nnapi | $(PYTHON)
	$(DAEMON_TEST_ENVIRONMENT) $(PYTHON) -m pytest --quiet server/tests
