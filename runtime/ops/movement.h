/* What the operations that only move data share, and the parameters of those that the compiler
 * looks into. Each nn_read_ function checks what it reads, and needs only steering inputs. */
#pragma once

#include "runtime/ops/number_types.h"
#include "runtime/ops/view.h"

/* Every type that has one scale or none, as T, with U the scalar type that states an element. The
 * arguments tell which of NNAPI's types need extensions. */
// clang-format off
#define NN_ROW_WITH_INT32(type) {{type, NN_SCALAR_I32}, true}
#define NN_MOVABLE_ROWS(floats, quant8, int32, bool8) \
    {{NN_F32, NN_SCALAR_F32}, floats}, {{NN_F16, NN_SCALAR_F16}, floats}, \
    {{NN_QU8, NN_SCALAR_I32}, quant8}, {{NN_QS8, NN_SCALAR_I32}, quant8}, \
    {{NN_I32, NN_SCALAR_I32}, int32}, {{NN_BOOL8, NN_SCALAR_I32}, bool8}, \
    NN_ROW_WITH_INT32(NN_QS8_SYMM), NN_ROW_WITH_INT32(NN_QU16), NN_ROW_WITH_INT32(NN_QS16), \
    NN_EACH_OTHER_INTEGER(NN_ROW_WITH_INT32), NN_EXTENDED_ROW(NN_F64), NN_EXTENDED_ROW(NN_BF16)
// clang-format on
enum { NN_MOVABLE_COUNT = 18 };

/* Without extensions these allow floats and 8-bit quantized types; INT32 too; BOOL8 too; nothing.
 */
extern const nn_type_row nn_movable_types[NN_MOVABLE_COUNT],
    nn_movable_types_with_int32[NN_MOVABLE_COUNT], nn_movable_types_with_bool[NN_MOVABLE_COUNT],
    nn_extended_movable_types[NN_MOVABLE_COUNT];

/* The lone output, of the input's type and quantization. */
extern const nn_operand_rule nn_moved_output[1], nn_moved_output_up_to_4[1];

#define NN_RANK_FROM_1 NN_RANKS(1, NN_MAX_RANK)

/* One element as it lies in memory. */
typedef struct nn_element_bytes {
    _Alignas(int64_t) unsigned char bytes[sizeof(int64_t)];
} nn_element_bytes;

/* The element of `tensor` that the input named "value" states; without one, real zero. */
int nn_read_fill_value(const nn_call *call, const nn_tensor *tensor, nn_element_bytes *element);

/* Sets one dimension of an output's shape, refusing a size that no tensor can have. */
int nn_set_dimension(const nn_call *call, nn_shape *shape, uint32_t axis, uint64_t size);
/* Adds dims[first .. end) of `source` to an output's shape, refusing too high a rank. */
int nn_append_dimensions(const nn_call *call, nn_shape *shape, const nn_shape *source,
                         uint32_t first, uint32_t end);
/* The 1-D input named "shape", whose values are sizes. */
int nn_read_shape(const nn_call *call, nn_shape *shape);

/* PAD and PAD_V2; MIRROR_PAD too, but for `value`. */
typedef struct nn_padding {
    const nn_tensor *input;
    nn_tensor *output;
    uint32_t before[NN_MAX_RANK], after[NN_MAX_RANK];
    nn_element_bytes value;
    bool pads_with_zero; /* The value is real zero, as in a convolution's own padding. */
} nn_padding;

int nn_read_padding(const nn_call *call, nn_padding *padding);

typedef struct nn_transposition {
    const nn_tensor *input;
    nn_tensor *output;
    uint32_t order[NN_MAX_RANK]; /* Output axis i is input axis order[i]. */
} nn_transposition;

int nn_read_transposition(const nn_call *call, nn_transposition *transposition);

/* Whether only axes of size 1 change places. */
static inline bool nn_moves_nothing(const nn_shape *shape, const uint32_t *order) {
    for (uint32_t i = 0, previous = 0; i < shape->rank; i++) {
        if (shape->dims[order[i]] == 1) continue;
        if (order[i] < previous) return false;
        previous = order[i];
    }
    return true;
}

typedef struct nn_concatenation {
    const nn_tensor *inputs;
    nn_tensor *output;
    uint32_t input_count, axis;
    bool requantizes; /* Some input's scale or zero point is not the output's. */
} nn_concatenation;

int nn_read_concatenation(const nn_call *call, nn_concatenation *concatenation);

int nn_read_split_axis(const nn_call *call, uint32_t *axis);

/* For SLICE and STRIDED_SLICE: the part of the input, and the output with the same axes. */
int nn_read_slice(const nn_call *call, nn_view *from, nn_tensor *output);
