#include "bindings/onnx/operator.h"

#include "bindings/onnx/names.h"

nb_value *onnx_optional_input(onnx_operator *op, uint32_t index) {
    if (index >= op->inputs.count) return NULL;
    op->is_input_read[index] = true;
    return op->inputs.items[index];
}

nb_value *onnx_input(onnx_operator *op, uint32_t index) {
    nb_value *input = onnx_optional_input(op, index);
    if (!input) ONNX_REFUSE(op, "it lacks input %u", index);
    return input;
}

nb_values onnx_inputs_from(onnx_operator *op, uint32_t first) {
    nb_values inputs = {0};
    for (uint32_t i = first; i < op->inputs.count; i++)
        nb_append(op->graph, &inputs, onnx_input(op, i));
    return inputs;
}

nb_value *onnx_scalar_input(onnx_operator *op, uint32_t index) {
    return nb_reshape(op->graph, onnx_input(op, index), ONNX_SCALAR);
}

nb_value *onnx_optional_scalar(onnx_operator *op, uint32_t index) {
    nb_value *input = onnx_optional_input(op, index);
    /* Some exporters leave an input out by passing an empty tensor. */
    return input && !nb_is_empty(input) ? onnx_scalar_input(op, index) : NULL;
}

void onnx_set_output(onnx_operator *op, uint32_t index, nb_value *value) {
    if (index < op->outputs.count) op->outputs.items[index] = value;
}

nb_value *onnx_set_outputs(onnx_operator *op, nb_values values) {
    for (uint32_t i = 0; i < values.count; i++) onnx_set_output(op, i, values.items[i]);
    return values.count ? values.items[0] : NULL;
}

onnx_attribute *onnx_find_attribute(onnx_operator *op, const char *name) {
    onnx_attribute *attribute = ONNX_FIND(op->attributes.items, op->attributes.count, name);
    if (attribute) attribute->is_read = true;
    return attribute;
}

onnx_bytes onnx_attribute_of_type(onnx_operator *op, const char *name, int32_t type) {
    const onnx_attribute *attribute = onnx_find_attribute(op, name);
    if (!attribute) return (onnx_bytes){op->graph->session};
    if (onnx_integer(attribute->message, ONNX_TAG(AttributeProto, type), 0) != type)
        ONNX_REFUSE(op, "its attribute %s has the wrong type", name);
    return attribute->message;
}

int64_t onnx_long(onnx_operator *op, const char *name, int64_t otherwise) {
    onnx_bytes attribute = ONNX_ATTRIBUTE(op, name, INT);
    return attribute.data ? onnx_integer(attribute, ONNX_TAG(AttributeProto, i), 0) : otherwise;
}

int32_t onnx_int(onnx_operator *op, const char *name, int32_t otherwise) {
    return nb_narrow(op->graph, onnx_long(op, name, otherwise));
}

int32_t onnx_required_int(onnx_operator *op, const char *name) {
    if (!onnx_find_attribute(op, name)) ONNX_REFUSE(op, "it lacks the attribute %s", name);
    return onnx_int(op, name, 0);
}

int32_t onnx_count(onnx_operator *op, const char *name) {
    int32_t count = onnx_required_int(op, name);
    if (count < 1) ONNX_REFUSE(op, "its %s is %d, but must be positive", name, count);
    return count;
}

float onnx_float(onnx_operator *op, const char *name, float otherwise) {
    onnx_bytes attribute = ONNX_ATTRIBUTE(op, name, FLOAT);
    if (!attribute.data) return otherwise;
    float number = 0;
    onnx_bytes bytes = onnx_all_reals(attribute, ONNX_TAG(AttributeProto, f), sizeof number);
    if (bytes.size) memcpy(&number, bytes.data + bytes.size - sizeof number, sizeof number);
    return number;
}

const char *onnx_string(onnx_operator *op, const char *name, const char *otherwise) {
    onnx_bytes attribute = ONNX_ATTRIBUTE(op, name, STRING);
    return attribute.data ? onnx_text(attribute, ONNX_TAG(AttributeProto, s)) : otherwise;
}

int32_t onnx_type_attribute(onnx_operator *op, const char *name, int32_t otherwise) {
    int64_t code = onnx_long(op, name, 0);
    return code ? onnx_whole_type(op->graph->session, code) : otherwise;
}

int32_t onnx_choose(onnx_operator *op, const char *name, const char *const *words, size_t count) {
    const char *word = onnx_string(op, name, words[0]);
    for (size_t i = 0; i < count; i++)
        if (!strcmp(word, words[i])) return (int32_t)i;
    ONNX_REFUSE(op, "the %s \"%s\" is not supported", name, word);
}

static nb_value *list_of(onnx_operator *op, int32_t type, const void *items, size_t count) {
    nb_value *list =
        nb_new_constant(op->graph, nb_of_type(op->graph, type),
                        (nn_shape){1, {(uint32_t)nb_narrow(op->graph, (int64_t)count)}});
    if (count) memcpy(list->tensor.data, items, nn_tensor_bytes(&list->tensor));
    return list;
}

nb_value *onnx_longs(onnx_operator *op, const char *name) {
    onnx_bytes attribute = ONNX_ATTRIBUTE(op, name, INTS);
    if (!attribute.data) return NULL;
    onnx_integers numbers = onnx_all_integers(attribute, ONNX_TAG(AttributeProto, ints));
    return list_of(op, NN_I64, numbers.items, numbers.count);
}

nb_value *onnx_ints(onnx_operator *op, const char *name) {
    nb_value *list = onnx_longs(op, name);
    return list ? nb_to_int32(op->graph, list) : NULL;
}

nb_value *onnx_floats(onnx_operator *op, const char *name) {
    onnx_bytes attribute = ONNX_ATTRIBUTE(op, name, FLOATS);
    if (!attribute.data) return NULL;
    onnx_bytes bytes = onnx_all_reals(attribute, ONNX_TAG(AttributeProto, floats), sizeof(float));
    return list_of(op, NN_F32, bytes.data, bytes.size / sizeof(float));
}

nb_value *onnx_optional_list(onnx_operator *op, uint32_t index, const char *name) {
    nb_value *input = onnx_optional_input(op, index);
    return input ? onnx_flatten(op->graph, nb_to_int32(op->graph, input)) : onnx_ints(op, name);
}

nb_value *onnx_list(onnx_operator *op, uint32_t index, const char *name) {
    nb_value *list = onnx_optional_list(op, index, name);
    if (!list) ONNX_REFUSE(op, "it lacks its %s", name);
    return list;
}

nb_value *onnx_lower_unary(onnx_operator *op) {
    nb_value *x = onnx_input(op, 0);
    return nb_emit(op->graph, op->code, x, NB_VALUES(x));
}

nb_value *onnx_lower_binary(onnx_operator *op) {
    nb_value *a = onnx_input(op, 0);
    return nb_emit(op->graph, op->code, a, NB_VALUES(a, onnx_input(op, 1)));
}
