/* The Fourier transform of audio front ends, as matrix products, and its complex results. */
#include <math.h>

#include "bindings/tflite/import.h"
#include "bindings/tflite/layers.h"

enum { LONGEST_TRANSFORM = 4096 };

/* Cuts an axis to `length`, or fills it up with zeros. */
static nb_value *fit_axis(nb_graph *graph, nb_value *value, uint32_t axis, int32_t length) {
    uint32_t size = value->tensor.shape.dims[axis];
    int32_t missing = size == NN_UNKNOWN_SIZE ? length : length - (int32_t)size;
    if (missing > 0) value = nb_pad(graph, value, (int32_t)axis, 0, missing);
    return size > (uint32_t)length ? nb_slice(graph, value, (int32_t)axis, 0, length) : value;
}

/* The first `bins` rows of the transform's matrix: its real part, or its imaginary one. */
static nb_value *basis(nb_graph *graph, uint32_t bins, uint32_t length, double (*wave)(double)) {
    float *turn = nb_allocate(graph->session, length, sizeof *turn);
    for (uint32_t i = 0; i < length; i++) turn[i] = (float)wave(-2 * M_PI * i / length);
    nb_value *matrix =
        nb_new_constant(graph, nb_of_type(graph, NN_F32), (nn_shape){2, {bins, length}});
    float *entry = matrix->tensor.data;
    for (uint32_t bin = 0; bin < bins; bin++)
        for (uint32_t i = 0; i < length; i++) *entry++ = turn[bin * i % length];
    return matrix;
}

static nb_value *project(nb_graph *graph, nb_value *rows, nb_value *matrix) {
    nb_value *product = tfl_dense(graph, rows, rows, matrix, NULL, TFL_FUSED_NONE);
    return tfl_with_rows_of(graph, product, rows, matrix);
}

static nb_value *swap_last_axes(nb_graph *graph, nb_value *value) {
    return nb_move_axis(graph, value, -1, -2);
}

static nb_value *lower_rfft(tfl_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *signal = tfl_input(op, 0);
    const int32_t *lengths = nb_read_ints(graph, tfl_input(op, 1), 2, "transform length");
    uint32_t first = nb_axis(graph, -2, nb_rank(graph, signal));
    for (uint32_t i = 0; i < 2; i++) {
        if (lengths[i] < 1 || lengths[i] > LONGEST_TRANSFORM)
            nb_refuse(graph->session, "its lengths must be 1 to %d", LONGEST_TRANSFORM);
        signal = fit_axis(graph, signal, first + i, lengths[i]);
    }
    uint32_t height = (uint32_t)lengths[0], width = (uint32_t)lengths[1];
    nb_value *real = project(graph, signal, basis(graph, width / 2 + 1, width, cos));
    nb_value *imaginary = project(graph, signal, basis(graph, width / 2 + 1, width, sin));
    if (height > 1) {
        nb_value *a = swap_last_axes(graph, real), *b = swap_last_axes(graph, imaginary);
        nb_value *c = basis(graph, height, height, cos), *s = basis(graph, height, height, sin);
        real = swap_last_axes(
            graph, NB_ARITHMETIC(graph, SUB, project(graph, a, c), project(graph, b, s)));
        imaginary = swap_last_axes(
            graph, NB_ARITHMETIC(graph, ADD, project(graph, a, s), project(graph, b, c)));
    }
    return tfl_noted(graph, real, (tfl_note){.imaginary = imaginary});
}

static nb_value *lower_imaginary(tfl_operator *op) {
    nb_value *imaginary = tfl_note_of(tfl_input(op, 0)).imaginary;
    if (!imaginary) nb_refuse(op->graph->session, "its input must be complex");
    return imaginary;
}

static nb_value *lower_real(tfl_operator *op) {
    return tfl_noted(op->graph, tfl_input(op, 0), (tfl_note){0});
}

static nb_value *lower_magnitude(tfl_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *a = tfl_input(op, 0), *b = lower_imaginary(op);
    nb_value *power =
        NB_ARITHMETIC(graph, ADD, NB_ARITHMETIC(graph, MUL, a, a), NB_ARITHMETIC(graph, MUL, b, b));
    return NB_EMIT(graph, SQRT, power, power);
}

const tfl_lowering tfl_spectral_lowerings[] = {
    {TFL_RFFT2D, lower_rfft, .flags = TFL_COMPLEX},
    {TFL_REAL, lower_real, .flags = TFL_COMPLEX},
    {TFL_IMAG, lower_imaginary, .flags = TFL_COMPLEX},
    {TFL_COMPLEX_ABS, lower_magnitude, .flags = TFL_COMPLEX},
    {0},
};
