/* Codes that nnapid adds to NNAPI's.
 *
 * NNAPI keeps its own codes below 65536 and leaves the upper half of a code for the library to hand
 * out, so none of these can ever name something else. */
#ifndef NNAPID_TYPES_H
#define NNAPID_TYPES_H

#include "NeuralNetworksTypes.h"

enum { NNAPID_FIRST_CODE = 0x4E4E0000 };

typedef enum {
    /* Plain numbers, or the bias of 16-bit convolutions and fully connected layers. */
    NNAPID_TENSOR_INT64 = NNAPID_FIRST_CODE,
    /* A uint8 filter with a scale and a zero point for each channel. */
    NNAPID_TENSOR_QUANT8_ASYMM_PER_CHANNEL = NNAPID_FIRST_CODE + 1,
    /* An int16 filter with a scale for each channel. */
    NNAPID_TENSOR_QUANT16_SYMM_PER_CHANNEL = NNAPID_FIRST_CODE + 2,
    /* Plain numbers, with no scale. */
    NNAPID_TENSOR_INT8 = NNAPID_FIRST_CODE + 3,
    NNAPID_TENSOR_UINT8 = NNAPID_FIRST_CODE + 4,
    NNAPID_TENSOR_INT16 = NNAPID_FIRST_CODE + 5,
    NNAPID_TENSOR_UINT16 = NNAPID_FIRST_CODE + 6,
    NNAPID_TENSOR_UINT32 = NNAPID_FIRST_CODE + 7,
    NNAPID_TENSOR_UINT64 = NNAPID_FIRST_CODE + 8,
    NNAPID_TENSOR_FLOAT64 = NNAPID_FIRST_CODE + 9,
    NNAPID_TENSOR_BFLOAT16 = NNAPID_FIRST_CODE + 10,
} nnapid_operand_code;

typedef enum {
    NNAPID_GELU = NNAPID_FIRST_CODE,
    NNAPID_SQUARED_DIFFERENCE = NNAPID_FIRST_CODE + 1,
    NNAPID_GATHER_ND = NNAPID_FIRST_CODE + 2,
    NNAPID_FLOOR_DIV = NNAPID_FIRST_CODE + 3,
    NNAPID_BROADCAST_TO = NNAPID_FIRST_CODE + 4,
    NNAPID_SHAPE = NNAPID_FIRST_CODE + 5,
    NNAPID_RANGE = NNAPID_FIRST_CODE + 6,
    NNAPID_NONZERO = NNAPID_FIRST_CODE + 7,
    NNAPID_SCATTER_ND = NNAPID_FIRST_CODE + 8,
    NNAPID_NON_MAX_SUPPRESSION = NNAPID_FIRST_CODE + 9,
    NNAPID_ATAN2 = NNAPID_FIRST_CODE + 10,
    NNAPID_CEIL = NNAPID_FIRST_CODE + 11,
    NNAPID_ROUND = NNAPID_FIRST_CODE + 12,
    NNAPID_SIGN = NNAPID_FIRST_CODE + 13,
    NNAPID_COS = NNAPID_FIRST_CODE + 14,
    NNAPID_TAN = NNAPID_FIRST_CODE + 15,
    NNAPID_ERF = NNAPID_FIRST_CODE + 16,
    NNAPID_RECIPROCAL = NNAPID_FIRST_CODE + 17,
    NNAPID_SOFTPLUS = NNAPID_FIRST_CODE + 18,
    NNAPID_SOFTSIGN = NNAPID_FIRST_CODE + 19,
    NNAPID_HARD_SIGMOID = NNAPID_FIRST_CODE + 20,
    NNAPID_LEAKY_RELU = NNAPID_FIRST_CODE + 21,
    NNAPID_CLAMP = NNAPID_FIRST_CODE + 22,
    NNAPID_IS_NAN = NNAPID_FIRST_CODE + 23,
    NNAPID_IS_INFINITE = NNAPID_FIRST_CODE + 24,
    NNAPID_ASIN = NNAPID_FIRST_CODE + 25,
    NNAPID_ACOS = NNAPID_FIRST_CODE + 26,
    NNAPID_ATAN = NNAPID_FIRST_CODE + 27,
    NNAPID_SINH = NNAPID_FIRST_CODE + 28,
    NNAPID_COSH = NNAPID_FIRST_CODE + 29,
    NNAPID_ASINH = NNAPID_FIRST_CODE + 30,
    NNAPID_ACOSH = NNAPID_FIRST_CODE + 31,
    NNAPID_ATANH = NNAPID_FIRST_CODE + 32,
    NNAPID_BITWISE_NOT = NNAPID_FIRST_CODE + 33,
    NNAPID_TRUNCATE_DIV = NNAPID_FIRST_CODE + 34,
    NNAPID_FLOOR_MOD = NNAPID_FIRST_CODE + 35,
    NNAPID_TRUNCATE_MOD = NNAPID_FIRST_CODE + 36,
    NNAPID_LOGICAL_XOR = NNAPID_FIRST_CODE + 37,
    NNAPID_BITWISE_AND = NNAPID_FIRST_CODE + 38,
    NNAPID_BITWISE_OR = NNAPID_FIRST_CODE + 39,
    NNAPID_BITWISE_XOR = NNAPID_FIRST_CODE + 40,
    NNAPID_SHIFT_LEFT = NNAPID_FIRST_CODE + 41,
    NNAPID_SHIFT_RIGHT = NNAPID_FIRST_CODE + 42,
    NNAPID_CUMSUM = NNAPID_FIRST_CODE + 43,
    NNAPID_UPDATE_SLICE = NNAPID_FIRST_CODE + 44,
    NNAPID_GATHER_ELEMENTS = NNAPID_FIRST_CODE + 45,
    NNAPID_SCATTER_ELEMENTS = NNAPID_FIRST_CODE + 46,
    NNAPID_TOPK = NNAPID_FIRST_CODE + 47,
    NNAPID_UNIQUE = NNAPID_FIRST_CODE + 48,
    NNAPID_TRIANGULAR = NNAPID_FIRST_CODE + 49,
    NNAPID_BITCAST = NNAPID_FIRST_CODE + 50,
    NNAPID_RANDOM_UNIFORM = NNAPID_FIRST_CODE + 51,
    NNAPID_RANDOM_NORMAL = NNAPID_FIRST_CODE + 52,
    NNAPID_TO_SCALAR = NNAPID_FIRST_CODE + 53,
    NNAPID_LAYER_NORMALIZATION = NNAPID_FIRST_CODE + 100,
    NNAPID_RMS_NORMALIZATION = NNAPID_FIRST_CODE + 101,
    NNAPID_CONVOLUTION = NNAPID_FIRST_CODE + 102,
    NNAPID_TRANSPOSED_CONVOLUTION = NNAPID_FIRST_CODE + 103,
    NNAPID_INTEGER_CONVOLUTION = NNAPID_FIRST_CODE + 104,
    NNAPID_INTEGER_MATMUL = NNAPID_FIRST_CODE + 105,
    NNAPID_MAX_POOL = NNAPID_FIRST_CODE + 106,
    NNAPID_AVERAGE_POOL = NNAPID_FIRST_CODE + 107,
    NNAPID_NORM_POOL = NNAPID_FIRST_CODE + 108,
    NNAPID_RESIZE = NNAPID_FIRST_CODE + 109,
    NNAPID_RNN_LAYER = NNAPID_FIRST_CODE + 110,
    NNAPID_GRU_LAYER = NNAPID_FIRST_CODE + 111,
    NNAPID_LSTM_LAYER = NNAPID_FIRST_CODE + 112,
    NNAPID_QUANTIZE_LINEAR = NNAPID_FIRST_CODE + 113,
    NNAPID_DEQUANTIZE_LINEAR = NNAPID_FIRST_CODE + 114,
    NNAPID_QUANTIZE_DYNAMICALLY = NNAPID_FIRST_CODE + 115,
    NNAPID_PACK_BITS = NNAPID_FIRST_CODE + 116,
    NNAPID_UNPACK_BITS = NNAPID_FIRST_CODE + 117,
    NNAPID_ATTENTION = NNAPID_FIRST_CODE + 118,
    NNAPID_DEQUANTIZE_BLOCKS = NNAPID_FIRST_CODE + 140,
    NNAPID_FAKE_QUANTIZE_BLOCKS = NNAPID_FIRST_CODE + 141,
    NNAPID_GRID_SAMPLE = NNAPID_FIRST_CODE + 160,
    NNAPID_ALIGN_REGIONS = NNAPID_FIRST_CODE + 161,
    NNAPID_SELECT_BOXES = NNAPID_FIRST_CODE + 162,
    NNAPID_UPDATE_CACHE = NNAPID_FIRST_CODE + 220,
    NNAPID_ROTARY_EMBEDDING = NNAPID_FIRST_CODE + 230,
} nnapid_operation_code;

/* How a scatter combines an update with the element in its place. */
typedef enum {
    NNAPID_SCATTER_REPLACE = 0,
    NNAPID_SCATTER_ADD = 1,
    NNAPID_SCATTER_MULTIPLY = 2,
    NNAPID_SCATTER_MAXIMUM = 3,
    NNAPID_SCATTER_MINIMUM = 4,
} nnapid_scatter_code;

/* What a gather or a scatter makes of an index along an axis of size n. */
typedef enum {
    /* It must be from 0 to n - 1. */
    NNAPID_INDEX_CHECKED = 0,
    /* It must be from -n to n - 1, and counts from the end if negative. */
    NNAPID_INDEX_FROM_END = 1,
    /* It is clamped to that range, and then counts from the end if negative. */
    NNAPID_INDEX_CLAMPED = 2,
    /* Unless it is from 0 to n - 1, a scatter drops its update and a gather gives zero. */
    NNAPID_INDEX_SKIPPED = 3,
} nnapid_index_mode;

/* MIRROR_PAD's modes. NNAPI has the first two. */
typedef enum {
    NNAPID_PAD_REFLECT = 0,
    NNAPID_PAD_SYMMETRIC = 1,
    NNAPID_PAD_EDGE = 2,
    NNAPID_PAD_WRAP = 3,
} nnapid_pad_mode;

/* How CONVOLUTION, TRANSPOSED_CONVOLUTION and the general pools pad. The automatic kinds pad so
 * that only the stride changes a size, and put an odd position at the upper or the lower end. */
typedef enum {
    NNAPID_PADDING_EXPLICIT = 0,
    NNAPID_PADDING_SAME_UPPER = 1,
    NNAPID_PADDING_SAME_LOWER = 2,
} nnapid_padding_code;

/* Whether a pool has a last window that overhangs its padded input. */
typedef enum {
    NNAPID_ROUND_DOWN = 0,
    NNAPID_ROUND_UP = 1,
    NNAPID_ROUND_UP_INSIDE = 2, /* Unless it would begin past the input's end. */
} nnapid_rounding_code;

/* How RESIZE samples. The first four take one element. */
typedef enum {
    NNAPID_NEAREST_HALF_DOWN = 0,
    NNAPID_NEAREST_HALF_UP = 1,
    NNAPID_NEAREST_BELOW = 2,
    NNAPID_NEAREST_ABOVE = 3,
    NNAPID_INTERPOLATE_LINEAR = 4,
    NNAPID_INTERPOLATE_CUBIC = 5,
} nnapid_interpolation_code;

/* Where in its input RESIZE samples for output position x. */
typedef enum {
    NNAPID_COORDINATES_HALF_PIXEL = 0,           /* (x + 0.5) / scale - 0.5 */
    NNAPID_COORDINATES_HALF_PIXEL_SYMMETRIC = 1, /* Centred, where the size was rounded. */
    NNAPID_COORDINATES_HALF_PIXEL_OR_FIRST = 2,  /* At 0 if the output has one position. */
    NNAPID_COORDINATES_ALIGN_CORNERS = 3,
    NNAPID_COORDINATES_ASYMMETRIC = 4, /* x / scale */
    NNAPID_COORDINATES_CENTERS = 5,    /* (x + 0.5) / scale */
    NNAPID_COORDINATES_CROP = 6,       /* With the corners on those of a region. */
} nnapid_coordinates_code;

/* Whether RESIZE takes its sizes as they are, or scales all axes alike to meet them. */
typedef enum {
    NNAPID_ASPECT_STRETCH = 0,
    NNAPID_ASPECT_NOT_LARGER = 1,
    NNAPID_ASPECT_NOT_SMALLER = 2,
} nnapid_aspect_code;

/* How GRID_SAMPLE samples, and what it finds beyond the input's edges. */
typedef enum {
    NNAPID_SAMPLE_LINEAR = 0,
    NNAPID_SAMPLE_NEAREST = 1, /* Halfway between two positions, the even one. */
    NNAPID_SAMPLE_CUBIC = 2,
} nnapid_sampling_code;

typedef enum {
    NNAPID_BEYOND_ZEROS = 0,
    NNAPID_BEYOND_EDGE = 1,
    NNAPID_BEYOND_REFLECTION = 2,
} nnapid_beyond_code;

typedef enum {
    NNAPID_FORWARD = 0,
    NNAPID_BACKWARD = 1,
    NNAPID_BOTH_DIRECTIONS = 2,
} nnapid_direction_code;

/* The functions of RNN_LAYER, GRU_LAYER and LSTM_LAYER. */
typedef enum {
    NNAPID_GATE_LOGISTIC = 0,
    NNAPID_GATE_TANH = 1,
    NNAPID_GATE_RELU = 2,
    NNAPID_GATE_AFFINE = 3,           /* alpha * x + beta */
    NNAPID_GATE_LEAKY_RELU = 4,       /* alpha * x below 0 */
    NNAPID_GATE_THRESHOLDED_RELU = 5, /* 0 up to alpha */
    NNAPID_GATE_SCALED_TANH = 6,      /* alpha * tanh(beta * x) */
    NNAPID_GATE_HARD_SIGMOID = 7,     /* alpha * x + beta, from 0 to 1 */
    NNAPID_GATE_ELU = 8,
    NNAPID_GATE_SOFTSIGN = 9,
    NNAPID_GATE_SOFTPLUS = 10,
} nnapid_gate_function_code;

/* Which keys a query of ATTENTION sees: all, or those up to its own position, where the first query
 * stands at the first key or the last at the last. */
typedef enum {
    NNAPID_NOT_CAUSAL = 0,
    NNAPID_CAUSAL_FROM_START = 1,
    NNAPID_CAUSAL_FROM_END = 2,
} nnapid_causality_code;

/* The arithmetic in which a compilation runs FP32 operations. */
typedef enum {
    NNAPID_PRECISION_DEFAULT = 0,
    NNAPID_PRECISION_FP16 = 1,
    NNAPID_PRECISION_BF16 = 2,
} nnapid_precision;

#endif
