# `make setup`, and the libraries that a build for another CPU links against.

DEBIAN_ARCH_aarch64 := arm64
DEBIAN_ARCH_x86_64 := amd64
SYSROOT_PACKAGES := libuv1 libuv1-dev libjson-c5 libjson-c-dev libcmocka0 libcmocka-dev \
	libxxhash0 libxxhash-dev libseccomp2 libseccomp-dev libstb0 libstb-dev libfarmhash0 libfarmhash-dev \
	libcsv3 libcsv-dev libexif12 libexif-dev libnettle8 nettle-dev libnanopb-dev \
	libminizip-dev zlib1g-dev

build/sysroot/%: make/setup.mk
	make/sysroot.sh $(DEBIAN_ARCH_$*) $@ $(SYSROOT_PACKAGES)

# make setup [PACKAGES='build test cross check']: `cross` is for ARCH= and test-arm, `check` for CI.
PACKAGES := $(if $(FOR_DEMO),demo,build test)
.PHONY: setup system-packages
setup: system-packages
	$(Q)$(MAKE) $(WANTED_VENV) $(NODE_MODULES)
system-packages:
	$(Q)make/setup.sh $(PACKAGES)
