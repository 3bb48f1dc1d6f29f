/* The 8-bit depthwise kernel, on values widened to 16 bits. */
#include "runtime/kernels/neon/vector.h"

enum { WEIGHT_BYTES = 2 };
enum { UNSIGNED, SIGNED };
typedef int16x8_t factors;

#include "runtime/kernels/neon/depthwise_bytes.h"
#include "runtime/kernels/neon/depthwise_rows.h"

INLINE factors load_weights(const char *tap) {
    return (factors)load_ints(tap);
}

INLINE factors load_channels(strip shape, const nn_depthwise_job *job, const char *data,
                             size_t count) {
    uint8x8_t bytes = count == CHANNELS ? vld1_u8((const uint8_t *)data)
                                        : vget_low_u8((uint8x16_t)load_some_bytes(data, count));
    uint8x8_t zero_point = vdup_n_u8(job->input_bytes.zero_point ^ job->input_bytes.flip);
    return shape.variant == SIGNED ? vsubl_s8((int8x8_t)bytes, (int8x8_t)zero_point)
                                   : (factors)vsubl_u8(bytes, zero_point);
}

INLINE pixel_sums add_products(pixel_sums sums, factors values, factors weights) {
    ACCUMULATE("smlal %0.4s, %1.4h, %2.4h", sums.low, values, weights);
    ACCUMULATE("smlal2 %0.4s, %1.8h, %2.8h", sums.high, values, weights);
    return sums;
}

STRIP_TABLE(strip_of_unsigned, UNSIGNED);
STRIP_TABLE(strip_of_signed, SIGNED);

static void convolve(const nn_depthwise_job *job) {
    convolve_line(job, job->input_bytes.flip ? strip_of_signed : strip_of_unsigned);
}

const nn_depthwise_kernel nn_neon_depthwise_wide = {"q8_depthwise_neon", convolve, NN_NUMBER_I16,
                                                    CHANNELS};
