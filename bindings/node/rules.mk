ALL_MODULES := node_modules/.package-lock.json
DEMO_MODULES := node_modules/.for-demo
NODE_MODULES := $(or $(wildcard $(ALL_MODULES)),$(if $(FOR_DEMO),$(DEMO_MODULES),$(ALL_MODULES)))
ADDON := $(BUILD)/lib/nnapid.node
ADDON_OBJECTS := $(call objects,$(wildcard bindings/node/addon/*.c))
ADDON_CPPFLAGS := -isystem node_modules/node-api-headers/include -DNAPI_VERSION=8

# Node itself is not built with a sanitizer, so it could not load such an addon.
PRODUCTS += $(if $(SANITIZE),,$(ADDON))

$(ALL_MODULES): package-lock.json
	npm ci --ignore-scripts --include=dev
	@touch $@

$(DEMO_MODULES): package-lock.json
	make/demo_modules.sh node-api-headers @mediapipe/face_detection sharp mocha chai
	@touch $@

$(ADDON_OBJECTS): FILE_CFLAGS := $(ADDON_CPPFLAGS) -fvisibility=hidden
$(ADDON_OBJECTS): | $(NODE_MODULES)

# nodelete: Node unloads an addon when a worker ends, and the pool's threads outlive that.
# An RPATH, unlike a RUNPATH, also serves the library's own dependencies in the npm package.
$(ADDON): $(ADDON_OBJECTS) $(LIBRARY)
	$(call announce,LD)
	$(Q)$(LINK) -shared $(ADDON_OBJECTS) -L$(BUILD)/lib -lneuralnetworks -lm \
		-Wl,-z,nodelete,--disable-new-dtags,-rpath,'$$ORIGIN' -o $@

# What the npm package carries for one CPU.
.PHONY: npm-binaries
npm-binaries: $(ADDON) $(BUILD)/bin/nnapid $(BUILD)/bin/nnapi
	$(Q)bindings/node/scripts/stage-binaries.sh $(BUILD) $(ARCH) '$(CC)' $(SYSROOT)
