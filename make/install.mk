# Installing and packaging, which docs/install.md describes, and the tests of what is promised.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INSTALLED := $(DAEMON) $(NNAPI) $(LIBRARY)
PACKAGING = BUILD=$(BUILD) VERSION=$(VERSION) SONAME=$(LIBRARY_SONAME) EMULATOR='$(EMULATOR)'

# Through the environment, so that a folder's name may hold any character.
.PHONY: install uninstall
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export LIBDIR := $(LIBDIR)
install: $(INSTALLED)
install uninstall:
	$(Q)$(PACKAGING) packaging/install.sh $@

.PHONY: deb
deb: $(INSTALLED)
	$(Q)$(PACKAGING) packaging/deb.sh $(ARCH) $(DEBIAN_ARCH_$(ARCH)) '$(CC)'
ifneq ($(origin ARCH),command line)
	$(Q)$(MAKE) deb ARCH=$(filter-out $(ARCH),x86_64 aarch64)
endif

PYTEST_IN_PLACE = PYTHONDONTWRITEBYTECODE=1 $(PYTHON) -m pytest --quiet
TEST_PAGES = PYTHONPATH=bindings/tflite/tests:bindings/onnx/tests:server/tests \
	$(PYTEST_IN_PLACE) docs/tests
.PHONY: test-install test-packages test-slow-samples test-public test-readme
test-install: test-packages test-slow-samples

test-packages: $(TESTGEN) $(NODE_MODULES)
	$(PYTEST_IN_PLACE) packaging/tests

test-public: $(PRODUCTS) $(TESTGEN)
	$(PYTEST_IN_PLACE) public/tests

test-readme: $(CTS_NEEDS)
	$(TEST_PAGES) -k 'not slow'

test-slow-samples: $(CTS_NEEDS)
	$(TEST_PAGES) -k slow

ifeq ($(BUILD),build)
test: test-public test-readme
endif
