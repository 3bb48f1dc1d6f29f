/* The Fourier transform of audio front ends, as matrix products, and its complex results. */
#include <math.h>

#include "bindings/tflite/import.h"

enum { LONGEST_TRANSFORM = 4096 };

/* Cuts an axis to `length`, or fills it up with zeros. */
static tfl_value *fit_axis(tfl_graph *graph, tfl_value *value, uint32_t axis, int32_t length) {
    int32_t size = tfl_size(graph, value, (int32_t)axis);
    return size > length ? tfl_slice(graph, value, axis, 0, length)
                         : tfl_pad(graph, value, axis, 0, length - size);
}

/* The first `bins` rows of the transform's matrix: its real part, or its imaginary one. */
static tfl_value *basis(tfl_graph *graph, uint32_t bins, uint32_t length, double (*wave)(double)) {
    float *turn = tfl_allocate(graph->session, length, sizeof *turn);
    for (uint32_t i = 0; i < length; i++) turn[i] = (float)wave(-2 * M_PI * i / length);
    tfl_value *matrix =
        tfl_new_constant(graph, tfl_of_type(graph, NN_F32), (nn_shape){2, {bins, length}});
    float *entry = matrix->tensor.data;
    for (uint32_t bin = 0; bin < bins; bin++)
        for (uint32_t i = 0; i < length; i++) *entry++ = turn[bin * i % length];
    return matrix;
}

static tfl_value *project(tfl_graph *graph, tfl_value *rows, tfl_value *matrix) {
    tfl_value *product = tfl_dense(graph, rows, rows, matrix, NULL, TFL_FUSED_NONE);
    return tfl_with_rows_of(graph, product, rows, tfl_size(graph, matrix, 0));
}

static tfl_value *swap_last_axes(tfl_graph *graph, tfl_value *value) {
    uint32_t rank = tfl_rank(graph, value);
    tfl_value *order = tfl_count_up(graph, rank);
    ((int32_t *)order->tensor.data)[rank - 2]++;
    ((int32_t *)order->tensor.data)[rank - 1]--;
    return TFL_EMIT(graph, TRANSPOSE, value, value, order);
}

static tfl_value *lower_rfft(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *signal = tfl_input(op, 0);
    const int32_t *lengths = tfl_read_ints(graph, tfl_input(op, 1), 2, "transform length");
    uint32_t first = tfl_axis(graph, -2, tfl_rank(graph, signal));
    for (uint32_t i = 0; i < 2; i++) {
        if (lengths[i] < 1 || lengths[i] > LONGEST_TRANSFORM)
            tfl_refuse(graph->session, "its lengths must be 1 to %d", LONGEST_TRANSFORM);
        signal = fit_axis(graph, signal, first + i, lengths[i]);
    }
    uint32_t height = (uint32_t)lengths[0], width = (uint32_t)lengths[1];
    tfl_value *real = project(graph, signal, basis(graph, width / 2 + 1, width, cos));
    tfl_value *imaginary = project(graph, signal, basis(graph, width / 2 + 1, width, sin));
    if (height > 1) {
        tfl_value *a = swap_last_axes(graph, real), *b = swap_last_axes(graph, imaginary);
        tfl_value *c = basis(graph, height, height, cos), *s = basis(graph, height, height, sin);
        real = swap_last_axes(
            graph, TFL_ARITHMETIC(graph, SUB, project(graph, a, c), project(graph, b, s)));
        imaginary = swap_last_axes(
            graph, TFL_ARITHMETIC(graph, ADD, project(graph, a, s), project(graph, b, c)));
    }
    real->imaginary = imaginary;
    return real;
}

static tfl_value *lower_imaginary(tfl_operator *op) {
    tfl_value *imaginary = tfl_input(op, 0)->imaginary;
    if (!imaginary) tfl_refuse(op->graph->session, "its input must be complex");
    return imaginary;
}

/* A copy, which has no imaginary part. */
static tfl_value *lower_real(tfl_operator *op) {
    tfl_value *number = tfl_input(op, 0);
    return TFL_EMIT(op->graph, RESHAPE, number, number, tfl_shape_of(op->graph, number));
}

static tfl_value *lower_magnitude(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *a = tfl_input(op, 0), *b = lower_imaginary(op);
    tfl_value *power = TFL_ARITHMETIC(graph, ADD, TFL_ARITHMETIC(graph, MUL, a, a),
                                      TFL_ARITHMETIC(graph, MUL, b, b));
    return TFL_EMIT(graph, SQRT, power, power);
}

const tfl_lowering tfl_spectral_lowerings[] = {
    {TFL_RFFT2D, lower_rfft, .flags = TFL_COMPLEX},
    {TFL_REAL, lower_real, .flags = TFL_COMPLEX},
    {TFL_IMAG, lower_imaginary, .flags = TFL_COMPLEX},
    {TFL_COMPLEX_ABS, lower_magnitude, .flags = TFL_COMPLEX},
    {0},
};
