# Builds the tests that nnapi-testgen wrote here.
#
#   make                                        with the installed libneuralnetworks.so
#   make LIBRARY=/path/to/libneuralnetworks.so  with any other; the path is absolute or from here

OBJECTS := $(patsubst %.c,%.o,$(wildcard harness_*.c spec-*.c))
ifdef LIBRARY
LINK_LIBRARY := "$(LIBRARY)" -Wl,-rpath,"$$(cd "$$(dirname "$(LIBRARY)")" && pwd)"
else
LINK_LIBRARY := -lneuralnetworks
endif

# Linked every time, because LIBRARY may have changed.
.PHONY: nnapi-tests clean
nnapi-tests: $(OBJECTS)
ifdef LIBRARY
	@test -f "$(LIBRARY)" || \
		{ echo "LIBRARY is not a file: give its path in full, or from $(CURDIR)" >&2; exit 1; }
endif
	@$(CC) $(LDFLAGS) $^ $(LINK_LIBRARY) -lm -pthread -o $@

$(filter harness_%,$(OBJECTS)): $(wildcard harness_*.h)

%.o: %.c harness.h
	$(CC) -std=gnu11 -Iinclude $(CPPFLAGS) $(CFLAGS) -c $< -o $@

clean:
	rm -f nnapi-tests $(OBJECTS)
