/* The operators that make a tensor of nothing: constants, ranges and random numbers. */
#include <string.h>

#include "bindings/onnx/lowerings.h"

static nb_value *lower_constant(onnx_operator *op) {
    nb_graph *graph = op->graph;
    if (op->attributes.count != 1) ONNX_REFUSE(op, "it must have one value");
    const char *name = op->attributes.items->name;
    if (!strcmp(name, "value"))
        return onnx_read_tensor(
            graph, op->storage,
            onnx_part(ONNX_ATTRIBUTE(op, name, TENSOR), ONNX_TAG(AttributeProto, t)));
    if (!strcmp(name, "sparse_value"))
        return onnx_read_sparse_tensor(graph, op->storage,
                                       onnx_part(ONNX_ATTRIBUTE(op, name, SPARSE_TENSOR),
                                                 ONNX_TAG(AttributeProto, sparse_tensor)));
    if (!strcmp(name, "value_floats")) return onnx_floats(op, name);
    if (!strcmp(name, "value_ints")) return onnx_longs(op, name);
    if (!strcmp(name, "value_float")) return onnx_scalar(graph, NN_F32, onnx_float(op, name, 0));
    if (strcmp(name, "value_int") != 0) ONNX_REFUSE(op, "the attribute %s is not supported", name);
    nb_value *number = onnx_scalar(graph, NN_I64, 0);
    *(int64_t *)number->tensor.data = onnx_long(op, name, 0);
    return number;
}

static nb_value *lower_range(onnx_operator *op) {
    nb_value *start = onnx_scalar_input(op, 0);
    onnx_find_attribute(op, "stash_type");
    return NB_EXTENSION(op->graph, RANGE, start, start, onnx_scalar_input(op, 1),
                        onnx_scalar_input(op, 2));
}

/* Two zeros ask for other numbers in each run. */
static nb_value *seeds(onnx_operator *op) {
    float seed = onnx_float(op, "seed", 0);
    int32_t bits;
    memcpy(&bits, &seed, sizeof bits);
    return NB_INTS(op->graph, bits, onnx_find_attribute(op, "seed") != NULL);
}

static nb_value *draw(onnx_operator *op, int32_t code, nb_value *shape) {
    return nb_emit(op->graph, code, nb_of_type(op->graph, NN_F32), NB_VALUES(shape, seeds(op)));
}

static nb_value *lower_random(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *like = onnx_optional_input(op, 0);
    nb_value *numbers =
        draw(op, op->code, like ? nb_shape_of(graph, like) : onnx_list(op, 0, "shape"));
    if (like) nb_refine(graph, numbers, like->tensor.shape);
    bool is_normal = op->code == NNAPID_RANDOM_NORMAL;
    double offset = onnx_float(op, is_normal ? "mean" : "low", 0);
    double spread = is_normal ? onnx_float(op, "scale", 1) : onnx_float(op, "high", 1) - offset;
    return nb_cast(graph, onnx_plus(graph, onnx_times(graph, numbers, spread), offset),
                   onnx_type_attribute(op, "dtype", like ? like->tensor.type : NN_F32));
}

static nb_value *lower_bernoulli(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *chances = onnx_input(op, 0);
    nb_value *numbers = draw(op, NNAPID_RANDOM_UNIFORM, nb_shape_of(graph, chances));
    return nb_cast(graph, NB_COMPARE(graph, LESS, numbers, nb_cast(graph, chances, NN_F32)),
                   onnx_type_attribute(op, "dtype", chances->tensor.type));
}

static nb_value *lower_multinomial(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *classes = NB_EMIT(graph, RANDOM_MULTINOMIAL, nb_of_type(graph, NN_I32),
                                nb_cast(graph, onnx_input(op, 0), NN_F32),
                                nb_int(graph, onnx_int(op, "sample_size", 1)), seeds(op));
    return nb_cast(graph, classes, onnx_type_attribute(op, "dtype", NN_I32));
}

const onnx_lowering onnx_source_lowerings[] = {
    {"Bernoulli", lower_bernoulli},
    {"Constant", lower_constant},
    {"Multinomial", lower_multinomial},
    {"RandomNormal", lower_random, NNAPID_RANDOM_NORMAL},
    {"RandomNormalLike", lower_random, NNAPID_RANDOM_NORMAL},
    {"RandomUniform", lower_random, NNAPID_RANDOM_UNIFORM},
    {"RandomUniformLike", lower_random, NNAPID_RANDOM_UNIFORM},
    {"Range", lower_range, .flags = ONNX_WIDE},
    {0},
};
