# The Node API's tests, once embedded and once through a daemon. They need a native, plain build.

MOCHA := node_modules/.bin/mocha
JS_TEST_OPTIONS := --reporter dot --timeout 30000

.PHONY: test-js
test-js: $(PRODUCTS) $(NODE_MODULES)
	NNAPID_SHARED=$(SHARED) NNAPID_ADDRESS=embedded $(MOCHA) $(JS_TEST_OPTIONS) js_tests/*.test.js
	NNAPID_SHARED=$(SHARED) $(MOCHA) $(JS_TEST_OPTIONS) \
		--require js_tests/support/through_daemon.js --grep @once --invert js_tests/*.test.js

# The web-platform-tests' WebNN cases, which are not part of the project.
WEBNN_RUNNER := $(SHARED)/webnn/run.mjs

.PHONY: conformance-webnn
conformance-webnn: $(PRODUCTS)
	$(call need_shared,$(WEBNN_RUNNER))
	$(Q)NNAPID_ADDRESS=embedded node $(WEBNN_RUNNER) nnapid/webnn
	$(Q)make/with_daemon.sh $(BUILD) $(BUILD)/conformance-webnn.log node $(WEBNN_RUNNER) nnapid/webnn

ifeq ($(BUILD),build)
TEST_TARGETS += test-js
endif
