/* The depthwise kernel in FP16 arithmetic. */
#include "runtime/kernels/neon/halves.h"

enum { ELEMENT_BYTES = 2, HEADER_BYTES = 32, WEIGHT_BYTES = 2 };
typedef halves pixel_sums, factors;

#include "runtime/kernels/neon/depthwise_rows.h"

INLINE halves start_sums(const char *header) {
    return narrow(load_floats(header), load_floats(header + VECTOR_BYTES));
}

INLINE halves load_weights(const char *tap) {
    return (halves)load_floats(tap);
}

INLINE halves load_channels(strip shape, const nn_depthwise_job *job, const char *data,
                            size_t count) {
    (void)shape, (void)job;
    return load_some_halves(data, count);
}

INLINE halves add_products(halves sums, halves values, halves weights) {
    ACCUMULATE("fmla %0.8h, %1.8h, %2.8h", sums, values, weights);
    return sums;
}

INLINE void store_pixels(strip shape, const nn_depthwise_job *job, const char *header, halves *sums,
                         char *output, size_t wanted, size_t count) {
    (void)header;
    finish_halves(&job->finish, sums, shape.pixels);
    UNROLLED for (int p = 0; p < shape.pixels; p++) {
        if ((size_t)p < wanted) store_some_halves(output + p * job->output_stride, sums[p], count);
    }
}

STRIP_TABLE(strip_of_halves, 0);

static void convolve(const nn_depthwise_job *job) {
    convolve_line(job, strip_of_halves);
}

const nn_depthwise_kernel nn_neon_depthwise_half_sums = {"f16_depthwise_neon_fp16", convolve,
                                                         NN_NUMBER_F16, CHANNELS};
