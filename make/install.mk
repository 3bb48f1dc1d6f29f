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
.PHONY: test-install test-public test-readme
test-install: $(TESTGEN) $(NODE_MODULES)
	$(PYTEST_IN_PLACE) packaging/tests

test-public: $(PRODUCTS) $(TESTGEN)
	$(PYTEST_IN_PLACE) public/tests

test-readme: $(CTS_NEEDS)
	$(PYTEST_IN_PLACE) docs/tests

ifeq ($(BUILD),build)
test: test-public test-readme
endif
