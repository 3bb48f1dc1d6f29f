#include "bindings/cli/tensor.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64, LEAST_DYNAMIC_CAPACITY = 1 << 16 };

void cli_reshape(cli_tensor *tensor, uint32_t rank, const uint32_t *dimensions) {
    if (rank > CLI_MOST_RANK) cli_fail("\"%s\" cannot have %u dimensions", tensor->name, rank);
    memmove(tensor->dimensions, dimensions, rank * sizeof *dimensions);
    tensor->rank = rank;
    tensor->bytes = tensor->element->size;
    for (uint32_t axis = 0; axis < rank; axis++)
        if (__builtin_mul_overflow(tensor->bytes, dimensions[axis], &tensor->bytes))
            cli_fail("\"%s\" would be too large", tensor->name);
    size_t wanted = tensor->bytes;
    if (tensor->is_dynamic && wanted < LEAST_DYNAMIC_CAPACITY) wanted = LEAST_DYNAMIC_CAPACITY;
    if (tensor->data && wanted <= tensor->capacity) return;
    free(tensor->data);
    tensor->capacity = wanted;
    if (posix_memalign(&tensor->data, ALIGNMENT, wanted + 1)) cli_fail("out of memory");
}

static json_object *describe_open_shape(const cli_tensor *tensor) {
    json_object *shape = json_object_new_array();
    for (uint32_t i = 0; i < tensor->rank; i++)
        json_object_array_add(shape, json_object_new_int64(tensor->open_axes >> i & 1
                                                               ? -1
                                                               : (int64_t)tensor->dimensions[i]));
    return shape;
}

json_object *cli_describe_tensor(const cli_tensor *tensor) {
    json_object *object = json_object_new_object(), *shape = json_object_new_array();
    for (uint32_t i = 0; i < tensor->rank; i++)
        json_object_array_add(shape, json_object_new_int64(tensor->dimensions[i]));
    json_object_object_add(object, "name", json_object_new_string(tensor->name));
    json_object_object_add(object, "type", json_object_new_string(tensor->element->name));
    json_object_object_add(object, "shape", shape);
    if (tensor->alias)
        json_object_object_add(object, "alias", json_object_new_string(tensor->alias));
    if (tensor->open_axes)
        json_object_object_add(object, "shape_signature", describe_open_shape(tensor));
    if (tensor->scale == 0) return object;
    json_object_object_add(object, "scale", json_object_new_double(tensor->scale));
    json_object_object_add(object, "zero_point", json_object_new_int(tensor->zero_point));
    return object;
}

cli_phrase cli_tensor_text(const cli_tensor *tensor) {
    cli_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%s %.200s", tensor->element->name,
             cli_shape_text(tensor->rank, tensor->dimensions).text);
    return phrase;
}

double cli_load_real(const cli_tensor *tensor, size_t index) {
    double stored = cli_load(tensor->element, tensor->data, index);
    return tensor->scale == 0 ? stored : (stored - tensor->zero_point) * tensor->scale;
}

void cli_store_real(const cli_tensor *tensor, size_t index, double value) {
    cli_store(tensor->element, tensor->data, index,
              tensor->scale == 0 ? value : value / tensor->scale + tensor->zero_point);
}
