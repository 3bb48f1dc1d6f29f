/* Codes that nnapid adds to NNAPI's.
 *
 * NNAPI keeps its own codes below 65536 and leaves the upper half of a code for the library to hand
 * out, so none of these can ever name something else. */
#ifndef NNAPID_TYPES_H
#define NNAPID_TYPES_H

#include "NeuralNetworksTypes.h"

enum { NNAPID_FIRST_CODE = 0x4E4E0000 };

typedef enum {
    /* The bias of 16-bit convolutions and fully connected layers. */
    NNAPID_TENSOR_INT64 = NNAPID_FIRST_CODE,
    /* A uint8 filter with a scale and a zero point for each channel. */
    NNAPID_TENSOR_QUANT8_ASYMM_PER_CHANNEL = NNAPID_FIRST_CODE + 1,
    /* An int16 filter with a scale for each channel. */
    NNAPID_TENSOR_QUANT16_SYMM_PER_CHANNEL = NNAPID_FIRST_CODE + 2,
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
} nnapid_operation_code;

/* How SCATTER_ND combines an update with the element in its place. */
typedef enum {
    NNAPID_SCATTER_REPLACE = 0,
    NNAPID_SCATTER_ADD = 1,
    NNAPID_SCATTER_MULTIPLY = 2,
    NNAPID_SCATTER_MAXIMUM = 3,
    NNAPID_SCATTER_MINIMUM = 4,
} nnapid_scatter_code;

/* The arithmetic in which a compilation runs FP32 operations. */
typedef enum {
    NNAPID_PRECISION_DEFAULT = 0,
    NNAPID_PRECISION_FP16 = 1,
    NNAPID_PRECISION_BF16 = 2,
} nnapid_precision;

#endif
