/* The pieces of signature, and the rules on quantization, that arithmetic operations share. */
#pragma once

#include "runtime/ops/elements.h"
#include "runtime/ops/integers.h"
#include "runtime/ops/table.h"

/* Type rows. T is the tensors' type, and U that of any real scalar beside them. */
// clang-format off
#define NN_FLOAT_ROWS {{NN_F32, NN_SCALAR_F32}}, {{NN_F16, NN_SCALAR_F16}}
#define NN_EXTENDED_ROW(type) {{type, NN_SCALAR_F32}, true}
#define NN_QUANTIZED_ROWS \
    {{NN_QU8, NN_SCALAR_F32}}, {{NN_QS8, NN_SCALAR_F32}}, NN_EXTENDED_ROW(NN_QS16)
#define NN_EXTENDED_QUANTIZED_ROWS \
    NN_EXTENDED_ROW(NN_QU8), NN_EXTENDED_ROW(NN_QS8), NN_EXTENDED_ROW(NN_QS16)
/* ROW of each plain integer type but NNAPI's own INT32. */
#define NN_EACH_OTHER_INTEGER(ROW) \
    ROW(NN_I8), ROW(NN_U8), ROW(NN_I16), ROW(NN_U16), ROW(NN_U32), ROW(NN_I64), ROW(NN_U64)
/* Any plain integer, and any plain number. Those that NNAPI lacks need extensions. */
#define NN_INTEGER_ROWS {{NN_I32, NN_SCALAR_F32}}, NN_EACH_OTHER_INTEGER(NN_EXTENDED_ROW)
#define NN_EXTENDED_INTEGER_ROWS NN_EXTENDED_ROW(NN_I32), NN_EACH_OTHER_INTEGER(NN_EXTENDED_ROW)
#define NN_NUMBER_ROWS NN_FLOAT_ROWS, NN_EXTENDED_ROW(NN_F64), NN_INTEGER_ROWS
#define NN_NUMBER_ROWS_WITHOUT_INT32 \
    NN_FLOAT_ROWS, NN_EXTENDED_ROW(NN_F64), NN_EXTENDED_INTEGER_ROWS

#define NN_PARAMETER(name, type) {name, type, NN_NO_RANK}
#define NN_OPTIONAL_PARAMETER(name, type) {name, type, NN_NO_RANK, NN_MAY_END_BEFORE | NN_OMITTABLE}
#define NN_ROLE(name, type, flags) {name, type, NN_NO_RANK, flags}
#define NN_FUSED_ACTIVATION NN_ROLE("activation", NN_SCALAR_I32, NN_ACTIVATION)
#define NN_OPTIONAL_LAYOUT NN_ROLE("nchw", NN_SCALAR_BOOL, NN_LAYOUT | NN_MAY_END_BEFORE | NN_OMITTABLE)
#define NN_AXIS NN_ROLE("axis", NN_SCALAR_I32, NN_AXES)
#define NN_OPTIONAL_AXIS NN_ROLE("axis", NN_SCALAR_I32, NN_AXES | NN_MAY_END_BEFORE | NN_OMITTABLE)

/* The `.forms` of an operation that has just one. */
#define NN_ONE_FORM(inputs, outputs, rows) \
    {(const nn_form[]){{NN_LIST(inputs), NN_LIST(outputs), NN_LIST(rows)}}, 1}
// clang-format on

static inline bool nn_is_quantized(const nn_tensor *tensor) {
    return nn_type(tensor->type)->is_quantized;
}

/* The stored number less the zero point: exact for every quantized type. */
static inline float nn_load_centered(const nn_tensor *tensor, size_t index) {
    return (float)(nn_load_raw(tensor, index) - tensor->zero_point);
}

/* Unlike fmax and fmin, these keep NaN. */
static inline double nn_larger(double a, double b) {
    return a > b || isnan(a) ? a : b;
}
static inline double nn_smaller(double a, double b) {
    return a < b || isnan(a) ? a : b;
}

/* Where a quantized result goes: the arguments of nn_round_quantized. */
typedef struct nn_quantized_bounds {
    int32_t zero_point, lowest, highest;
} nn_quantized_bounds;

#define NN_UNBOUNDED ((nn_range){-INFINITY, INFINITY})

/* All zero for a tensor that is not quantized. */
nn_quantized_bounds nn_bounds_of(const nn_tensor *tensor, nn_range activation);

/* Stores `scaled`, which is in units of the tensor's scale, by the rounding rule. */
static inline void nn_store_scaled(const nn_tensor *tensor, size_t index, float scaled,
                                   nn_quantized_bounds bounds) {
    nn_store_raw(tensor, index,
                 nn_round_quantized(scaled, bounds.zero_point, bounds.lowest, bounds.highest));
}

/* The shape rule that gives the first output the first input's shape. */
int nn_infer_like_input(const nn_call *call);
/* That of an operation whose shapes depend on data, and that has nothing to check. */
int nn_infer_nothing(const nn_call *call);

/* Requires one element, at any rank. A NULL operand passes. */
int nn_expect_one_element(const nn_call *call, const nn_tensor *operand);

/* NNAPI's rules on a quantized first output, which a model that allows extensions is free of: it is
 * quantized as the input is, or so that it spans [0, 1), or [-1, 1). */
int nn_validate_output_like_input(const nn_call *call);
int nn_validate_unit_output(const nn_call *call);
int nn_validate_signed_unit_output(const nn_call *call);
