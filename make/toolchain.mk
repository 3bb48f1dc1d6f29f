# Compilers, flags and the build folder, and the helpers that the parts' rules use.

VERSION := $(shell cat VERSION)
HOST_ARCH := $(shell uname -m)
ifneq ($(origin ARCH),command line)
ARCH := $(HOST_ARCH)
BUILD := build$(if $(SANITIZE),/$(SANITIZE))
else
BUILD := build/$(ARCH)$(if $(SANITIZE),/$(SANITIZE))
endif
SHARED ?= ../shared
VENV := build/venv
PYTHON := $(VENV)/bin/python

ifneq ($(ARCH),$(HOST_ARCH))
SYSROOT := build/sysroot/$(ARCH)
ifeq ($(origin CC),default)
CC := $(ARCH)-linux-gnu-gcc
endif
ifeq ($(shell command -v $(CC)),)
$(error Building for $(ARCH) needs $(CC); `make setup PACKAGES='build cross'` installs it)
endif
TARGET_CPPFLAGS := -isystem $(SYSROOT)/usr/include -isystem $(SYSROOT)/usr/include/$(ARCH)-linux-gnu
TARGET_LIBRARIES := $(CURDIR)/$(SYSROOT)/usr/lib/$(ARCH)-linux-gnu
TARGET_LDFLAGS := -L$(TARGET_LIBRARIES) -Wl,-rpath-link,$(TARGET_LIBRARIES)
EMULATOR := qemu-$(ARCH) -L /usr/$(ARCH)-linux-gnu -E LD_LIBRARY_PATH=$(TARGET_LIBRARIES)
endif

SANITIZE_address := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
SANITIZE_thread := -fsanitize=thread
SANITIZE_fuzz := $(SANITIZE_address) -fsanitize=fuzzer-no-link
ifeq ($(SANITIZE),fuzz)
CC := clang-19
endif

CFLAGS ?= $(if $(SANITIZE),-O1 -fno-omit-frame-pointer,-O2) -g1
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wvla -Wno-missing-field-initializers \
	-Wno-missing-braces $(if $(WERROR),-Werror)
PROJECT_CPPFLAGS := -I. -Ibindings/c/include -D_GNU_SOURCE -DNNAPID_VERSION='"$(VERSION)"' \
	$(TARGET_CPPFLAGS)
# Contraction is off because quantized results must round alike on every CPU.
PROJECT_CFLAGS := -std=gnu11 -fPIC -pthread -ffp-contract=off -fno-math-errno \
	-fno-semantic-interposition -fno-strict-aliasing $(WARNINGS) $(SANITIZE_$(SANITIZE))
LINK = $(CC) -pthread $(SANITIZE_$(SANITIZE)) $(TARGET_LDFLAGS) -Wl,--as-needed $(LDFLAGS)

# $(call objects,SOURCES)
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
announce = @mkdir -p $(@D); echo '  $(1) $@'
Q := $(if $(V),,@)

# FILE_CFLAGS is for a part's target-specific flags.
$(BUILD)/obj/%.o: %.c | $(SYSROOT)
	$(call announce,CC)
	$(Q)$(CC) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS) $(FILE_CFLAGS) \
		-MMD -MP -c $< -o $@

$(call objects,$(shell grep -l NNAPID_VERSION server/*.c bindings/*/*.c)): VERSION

# Parts add what `make` builds, their cmocka programs, and their other targets of `make test`.
PRODUCTS :=
C_TESTS :=
TEST_TARGETS :=

# $(eval $(call c_tests,FOLDER,OBJECTS,LIBRARIES)): a program for each FOLDER/test_*.c, linked with
# the folder's other sources except its fuzzers, and a libFuzzer program for each FOLDER/fuzz_*.c.
define c_tests
C_TESTS += $(patsubst %.c,$(BUILD)/%,$(wildcard $(1)/test_*.c))
$(1)_SUPPORT := $(call objects,$(filter-out $(1)/test_% $(1)/fuzz_%,$(wildcard $(1)/*.c)))
$(BUILD)/$(1)/test_%: $(BUILD)/obj/$(1)/test_%.o $$($(1)_SUPPORT) $(2)
	$$(call announce,LD)
	$$(Q)$$(LINK) $$^ $(3) -lcmocka -o $$@
$(BUILD)/$(1)/fuzz_%: $(BUILD)/obj/$(1)/fuzz_%.o $$($(1)_SUPPORT) $(2)
	$$(call announce,LD)
	$$(Q)$$(LINK) -fsanitize=fuzzer $$^ $(3) -lcmocka -o $$@
endef
