#include "bindings/cli/tensor.h"

#include <stdio.h>

json_object *cli_describe_tensor(const cli_tensor *tensor) {
    json_object *object = json_object_new_object(), *shape = json_object_new_array();
    for (uint32_t i = 0; i < tensor->rank; i++)
        json_object_array_add(shape, json_object_new_int64(tensor->dimensions[i]));
    json_object_object_add(object, "name", json_object_new_string(tensor->name));
    json_object_object_add(object, "type", json_object_new_string(tensor->element->name));
    json_object_object_add(object, "shape", shape);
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
