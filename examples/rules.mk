# The C example, which a test runs, and `make demo [PICTURE=FILE] [SPEC=FILE]`.

PICTURE ?= /usr/share/matplotlib/mpl-data/sample_data/grace_hopper.jpg
SPEC ?= examples/average.mod.py

$(BUILD)/examples/xor: $(call objects,examples/xor.c) $(LIBRARY)
	$(call announce,LD)
	$(Q)$(LINK) $< $(LINK_LIBRARY) -o $@

test-js: $(BUILD)/examples/xor

# Through the environment, so that a file's name may hold any character.
.PHONY: demo
demo: export DEMO_PICTURE = $(value PICTURE)
demo: export DEMO_SPEC = $(value SPEC)
demo: $(PRODUCTS) $(NODE_MODULES) $(WANTED_VENV)
	$(Q)mkdir -p build/demo
	$(Q)make/with_daemon.sh $(BUILD) build/demo/daemon.log \
		examples/demo.sh "$$DEMO_PICTURE" "$$DEMO_SPEC"
	@echo '== Stopped the daemon'
