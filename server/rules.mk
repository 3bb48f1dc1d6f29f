DAEMON := $(BUILD)/bin/nnapid
DAEMON_OBJECTS := $(RUNTIME_OBJECTS) \
	$(call objects,$(filter-out server/main.c,$(wildcard server/*.c server/protocol/*.c)))
DAEMON_LIBRARIES := $(RUNTIME_LIBRARIES) -luv -ljson-c -lseccomp
PRODUCTS += $(DAEMON)

# The build id tells cache entries apart.
$(DAEMON): $(call objects,server/main.c) $(DAEMON_OBJECTS)
	$(call announce,LD)
	$(Q)$(LINK) -Wl,--build-id,-z,relro,-z,now $^ $(DAEMON_LIBRARIES) -o $@
