/* The table of operators, and how one is applied to a node. */
#pragma once

#include "bindings/onnx/operator.h"

enum { ONNX_OLDEST_OPERATOR_SET = 7, ONNX_NEWEST_OPERATOR_SET = 29 };

/* Each family's list ends with an empty row. */
// clang-format off
#define ONNX_FAMILIES(FAMILY) \
    FAMILY(activation) FAMILY(arithmetic) FAMILY(attention) FAMILY(bert) FAMILY(blocks) \
    FAMILY(control) FAMILY(einsum) FAMILY(indexing) FAMILY(loop) FAMILY(matmul) \
    FAMILY(normalization) FAMILY(quantization) FAMILY(recurrent) FAMILY(reduction) \
    FAMILY(sampling) FAMILY(sequence) FAMILY(shape) FAMILY(signal) FAMILY(slice) FAMILY(source) \
    FAMILY(window)
// clang-format on
#define ONNX_DECLARE_FAMILY(name) extern const onnx_lowering onnx_##name##_lowerings[];
ONNX_FAMILIES(ONNX_DECLARE_FAMILY)

typedef struct onnx_lowerings {
    onnx_lowering *items; /* By name. */
    uint32_t count;
} onnx_lowerings;

onnx_lowerings onnx_all_lowerings(nb_session *session);

/* Runs a lowering, which fills op->outputs. */
void onnx_apply(onnx_operator *op, const onnx_lowering *lowering);

/* What the families lend to one another. These read the node's attributes, but not its inputs. */
nb_value *onnx_convolve(onnx_operator *op, nb_value *x, nb_value *filter, nb_value *bias);
nb_value *onnx_average_pool(onnx_operator *op, nb_value *x, bool channels_first);
nb_value *onnx_gemm(onnx_operator *op, nb_value *a, nb_value *b, nb_value *c, float beta);
/* SOFTMAX or LOG_SOFTMAX, or for 0 Hardmax, as that operator set defines its axis. */
nb_value *onnx_normalize_scores(nb_graph *graph, int32_t code, nb_value *x, int32_t axis,
                                int32_t version);
/* The activation that a fused operator names, if any. `parameters` may be NULL. */
nb_value *onnx_fused_activation(onnx_operator *op, nb_value *x, nb_value *parameters);
/* The real product of 8-bit matrices. The zero points may be NULL. */
nb_value *onnx_scaled_product(nb_graph *graph, nb_value *a, nb_value *b, nb_value *a_scale,
                              nb_value *b_scale, nb_value *a_zero_point, nb_value *b_zero_point);
