#include <stdlib.h>
#include <string.h>

#include "bindings/cli/npy.h"

/* Whatever parses must survive being written and read again. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    npy_array array, again;
    if (npy_parse(data, size, &array)) return 0;
    size_t bytes = array.count * array.element->size;
    char *file = malloc(NPY_HEADER_ROOM + bytes);
    size_t length = npy_write_header(file, array.element, array.rank, array.dimensions);
    npy_copy(&array, file + length);
    for (size_t i = 0; i < array.count; i++) cli_load(array.element, file + length, i);
    if (npy_parse(file, length + bytes, &again) || again.element != array.element ||
        again.rank != array.rank ||
        memcmp(again.dimensions, array.dimensions, array.rank * sizeof(uint32_t)) != 0)
        abort();
    free(file);
    return 0;
}
