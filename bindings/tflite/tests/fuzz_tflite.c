#include <nnapid.h>
#include <stdlib.h>
#include <string.h>

static void check_tensors(const nnapid_tflite *tflite,
                          const nnapid_tflite_tensor *(*get)(const nnapid_tflite *, uint32_t)) {
    const nnapid_tflite_tensor *tensor;
    for (uint32_t i = 0; (tensor = get(tflite, i)); i++) {
        size_t count = 1;
        for (uint32_t axis = 0; axis < tensor->type.dimensionCount; axis++)
            count *= tensor->type.dimensions[axis];
        if (strchr(tensor->name, '\n') || (tensor->bytes && tensor->bytes < count)) abort();
    }
}

/* A file of odd length is also given a batch size. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    nnapid_tflite *tflite;
    if (nnapid_tflite_read(data, size, &(nnapid_tflite_sizes){size % 2 ? 3 : 0}, &tflite)) {
        if (tflite || !*nnapid_last_error()) abort();
        return 0;
    }
    check_tensors(tflite, nnapid_tflite_input);
    check_tensors(tflite, nnapid_tflite_output);
    check_tensors(tflite, nnapid_tflite_state);
    char *metadata;
    if (!nnapid_tflite_metadata(tflite, &metadata)) free(metadata);
    nnapid_tflite_free(tflite);
    return 0;
}
