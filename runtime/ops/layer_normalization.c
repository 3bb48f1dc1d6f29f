#include "runtime/ops/layer_normalization.h"

#include "runtime/ops/number_types.h"
#include "runtime/ops/open_sizes.h"
#include "runtime/ops/pace.h"
#include "runtime/ops/walk.h"

int nn_read_layer_normalization(const nn_call *call, nn_layer_normalization *layer) {
    *layer =
        (nn_layer_normalization){call->inputs,
                                 nn_input(call, "gamma"),
                                 nn_input(call, "beta"),
                                 call->outputs,
                                 .epsilon = nn_float(call, "epsilon"),
                                 .centers = call->definition->code == NNAPID_LAYER_NORMALIZATION};
    const nn_tensor *axes = nn_input(call, "axes");
    for (uint32_t i = 0, axis; i < axes->shape.dims[0]; i++) {
        NN_TRY(nn_resolve_axis(call, axes, ((const int32_t *)axes->data)[i],
                               layer->input->shape.rank, &axis));
        NN_REQUIRE(call, !(layer->axes >> axis & 1), axes, "names axis %u twice", axis);
        layer->axes |= 1U << axis;
    }
    NN_TRY(nn_expect_broadcast(call, layer->gamma, &layer->input->shape));
    return nn_expect_broadcast(call, layer->beta, &layer->input->shape);
}

static bool is_one_row(const nn_tensor *factor, size_t length, uint32_t rank) {
    size_t count = factor ? nn_element_count(factor) : 1;
    return count == 1 ||
           (count == length && (factor->shape.rank <= rank ||
                                nn_shape_span(&factor->shape, 0, factor->shape.rank - rank) == 1));
}

bool nn_normalizes_rows(const nn_layer_normalization *layer) {
    const nn_shape *shape = &layer->input->shape;
    uint32_t count = (uint32_t)__builtin_popcount(layer->axes), first = shape->rank - count;
    size_t length = nn_shape_span(shape, first, shape->rank);
    return layer->axes >> first << first == layer->axes &&
           is_one_row(layer->gamma, length, count) && is_one_row(layer->beta, length, count);
}

static int infer(const nn_call *call) {
    nn_layer_normalization layer;
    NN_TRY(nn_read_layer_normalization(call, &layer));
    return nn_infer_like_input(call);
}

static int outline(const nn_call *call) {
    return nn_parameters_are_known(call) ? infer(call) : nn_infer_like_input(call);
}

static int compute(const nn_call *call) {
    nn_layer_normalization layer;
    NN_TRY(nn_read_layer_normalization(call, &layer));
    const nn_shape *shape = &layer.input->shape;
    nn_walk kept = {0}, reduced = {0};
    for (uint32_t axis = 0; axis < shape->rank; axis++)
        nn_walk_add_axis(layer.axes >> axis & 1 ? &reduced : &kept, shape->dims[axis],
                         nn_shape_span(shape, axis + 1, shape->rank), 0);
    nn_walk factors = nn_broadcast_walk(layer.gamma ? &layer.gamma->shape : shape,
                                        layer.beta ? &layer.beta->shape : shape, shape);
    size_t length = nn_walk_count(&reduced), unpolled = 0;
    for (size_t line = 0, lines = nn_walk_count(&kept); line < lines; line++) {
        NN_TRY(nn_pace(call, &unpolled, 3 * length));
        size_t first = nn_walk_offset(&kept, 0, line);
        double mean = 0, squares = 0;
        for (size_t i = 0; layer.centers && i < length; i++)
            mean += nn_load(layer.input, first + nn_walk_offset(&reduced, 0, i));
        mean /= (double)length;
        for (size_t i = 0; i < length; i++) {
            double value = nn_load(layer.input, first + nn_walk_offset(&reduced, 0, i)) - mean;
            squares += value * value;
        }
        double deviation = sqrt(squares / (double)length + layer.epsilon);
        for (size_t i = 0; i < length; i++) {
            size_t at = first + nn_walk_offset(&reduced, 0, i);
            double value = (nn_load(layer.input, at) - mean) / deviation;
            if (layer.gamma) value *= nn_load(layer.gamma, nn_walk_offset(&factors, 0, at));
            if (layer.beta) value += nn_load(layer.beta, nn_walk_offset(&factors, 1, at));
            nn_store(layer.output, at, value);
        }
    }
    return 0;
}

static const nn_type_row types[] = {{{NN_F32}}, {{NN_F16}}, {{NN_F64}}};
static const nn_operand_rule inputs[] = {
    [NN_NORMALIZED_INPUT] = {"input", NN_T, NN_ANY_RANK},
    [NN_NORMALIZED_GAMMA] = {"gamma", NN_T, NN_ANY_RANK, NN_OMITTABLE},
    [NN_NORMALIZED_BETA] = {"beta", NN_T, NN_ANY_RANK, NN_OMITTABLE},
    {"axes", NN_I32, NN_RANK(1), NN_STEERS},
    NN_PARAMETER("epsilon", NN_SCALAR_F32),
};
static const nn_operand_rule outputs[] = {{"output", NN_T, NN_ANY_RANK}};

#define FUNCTIONS                                                                                  \
    .forms = NN_ONE_FORM(inputs, outputs, types), .infer = infer, .outline = outline,              \
    .compute = compute

NN_EXTENSION_OPERATION(LAYER_NORMALIZATION,
                       .summary = "Standardizes over some axes, then scales and shifts.",
                       FUNCTIONS);
NN_EXTENSION_OPERATION(
    RMS_NORMALIZATION,
    .summary = "Divides by the root mean square over some axes, then scales and shifts.",
    FUNCTIONS);
