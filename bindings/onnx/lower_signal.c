/* Fourier transforms and their windows. A transform is a product with a matrix of sines, which is
 * made once for each length. */
#include "bindings/onnx/lowerings.h"
#include "runtime/builder/matmul.h"

/* 2 pi times 0, 1, .. count - 1, over `period`. */
static nb_value *angles(nb_graph *graph, nb_value *count, nb_value *period) {
    nb_value *steps = nb_cast(graph, nb_count_up(graph, count), NN_F64);
    return onnx_divide(graph, onnx_times(graph, steps, 2 * M_PI), nb_cast(graph, period, NN_F64));
}

typedef struct transform {
    nb_value *length; /* A list of one. */
    bool is_inverse, is_one_sided;
} transform;

/* Transforms the axis before the last, which holds real parts, or real and imaginary ones. */
static nb_value *transformed(nb_graph *graph, nb_value *x, transform kind) {
    nb_value *length = kind.length, *half = onnx_plus(graph, onnx_over(graph, length, 2), 1);
    bool gives_reals = kind.is_one_sided && kind.is_inverse;
    nb_value *reads = gives_reals ? half : length,
             *writes = kind.is_one_sided && !kind.is_inverse ? half : length;
    /* What is missing from the input is zero, and what is beyond the length is left out. */
    reads = NB_EMIT(graph, MINIMUM, reads, reads, nb_size_of(graph, x, -2));
    x = nb_slice_at(graph, x, -2, NB_INTS(graph, 0), reads);

    nb_value *turn = angles(graph, length, length);
    nb_value *cosines = NB_EXTENSION(graph, COS, turn, turn),
             *sines = NB_EMIT(graph, SIN, turn, turn);
    if (!kind.is_inverse) sines = NB_EMIT(graph, NEG, turn, sines);
    /* For each angle, the 2 x 2 matrix that turns a number; then the part of it that is needed. */
    nb_values entries = NB_VALUES(cosines, sines, NB_EMIT(graph, NEG, turn, sines), cosines);
    for (uint32_t i = 0; i < entries.count; i++)
        entries.items[i] = nb_expand(graph, entries.items[i], 1);
    nb_value *turns =
        ONNX_RESHAPE(graph, nb_concatenate(graph, entries, 1), length, NB_INTS(graph, 2, 2));
    if (kind.is_inverse) turns = onnx_divide(graph, turns, nb_cast(graph, length, NN_F64));
    nb_value *parts_in = nb_size_of(graph, x, -1), *parts_out = NB_INTS(graph, gives_reals ? 1 : 2);
    turns = nb_slice_at(graph, nb_slice_at(graph, turns, 1, NB_INTS(graph, 0), parts_in), 2,
                        NB_INTS(graph, 0), parts_out);

    nb_value *from = onnx_positions(graph, reads, 0, 2);
    nb_value *places = onnx_multiply(graph, from, onnx_positions(graph, writes, 1, 2));
    places = NB_EXTENSION(graph, FLOOR_MOD, places, places, length);
    nb_value *matrix = ONNX_TRANSPOSE(
        graph, onnx_gather(graph, nb_cast(graph, turns, x->tensor.type), 0, places), 0, 2, 1, 3);
    if (gives_reals) {
        /* Each frequency stands for its mirror image too, unless it is its own. */
        nb_value *twice = onnx_times(graph, from, 2);
        nb_value *has_image =
            ONNX_IS(graph, NB_EXTENSION(graph, FLOOR_MOD, twice, twice, length), NOT_EQUAL, 0);
        x = onnx_multiply(graph, x, onnx_plus(graph, nb_cast(graph, has_image, x->tensor.type), 1));
    }
    nb_value *outer = nb_sizes_of(graph, x, 0, nb_rank(graph, x) - 2),
             *inner = onnx_multiply(graph, reads, parts_in);
    matrix = ONNX_RESHAPE(graph, matrix, inner, onnx_multiply(graph, writes, parts_out));
    return ONNX_RESHAPE(graph, nb_matmul(graph, ONNX_RESHAPE(graph, x, outer, inner), matrix),
                        outer, writes, parts_out);
}

static nb_value *lower_transform(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0), *stated_axis = onnx_optional_input(op, 2);
    int32_t axis = op->version < 20 ? onnx_int(op, "axis", 1)
                   : stated_axis    ? nb_read_int(graph, stated_axis, "axis")
                                    : -2;
    if (nb_axis(graph, axis, nb_rank(graph, x)) + 1 == nb_rank(graph, x))
        ONNX_REFUSE(op, "its axis cannot be the last");
    transform kind = {onnx_optional_list(op, 1, "dft_length"), onnx_flag(op, "inverse", false),
                      onnx_flag(op, "onesided", false)};
    if (!kind.length) {
        kind.length = nb_size_of(graph, x, axis);
        if (kind.is_inverse && kind.is_one_sided)
            kind.length = onnx_plus(graph, onnx_times(graph, kind.length, 2), -2);
    }
    return nb_move_axis(graph, transformed(graph, nb_move_axis(graph, x, axis, -2), kind), -2,
                        axis);
}

static nb_value *lower_short_time_transform(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0), *window = onnx_optional_input(op, 2);
    if (nb_rank(graph, x) == 2) x = nb_expand(graph, x, 2);
    x = onnx_with_rank(graph, x, 3);
    nb_value *step = onnx_list(op, 1, "frame_step"), *samples = nb_size_of(graph, x, 1);
    transform kind = {onnx_optional_list(op, 3, "frame_length"),
                      .is_one_sided = onnx_flag(op, "onesided", true)};
    if (!kind.length) kind.length = window ? nb_size_of(graph, window, 0) : samples;
    nb_value *count =
        onnx_plus(graph, onnx_divide(graph, onnx_subtract(graph, samples, kind.length), step), 1);
    nb_value *places =
        onnx_add(graph, onnx_multiply(graph, onnx_positions(graph, count, 0, 2), step),
                 onnx_positions(graph, kind.length, 1, 2));
    nb_value *frames = onnx_gather(graph, x, 1, places);
    if (window)
        frames = onnx_multiply(graph, frames,
                               ONNX_RESHAPE(graph, window, kind.length, NB_INTS(graph, 1)));
    return transformed(graph, frames, kind);
}

/* The sum of weights[i] * cos(i * angle). */
static nb_value *cosine_window(onnx_operator *op, const double weights[3]) {
    nb_graph *graph = op->graph;
    nb_value *size = onnx_list(op, 0, "size");
    nb_value *turn =
        angles(graph, size, onnx_plus(graph, size, onnx_flag(op, "periodic", true) ? 0 : -1));
    nb_value *sum = nb_number(graph, turn, weights[0]);
    for (int i = 1; i < 3 && (i == 1 || weights[i] != 0); i++)
        sum = onnx_add(graph, sum,
                       onnx_times(graph, NB_EXTENSION(graph, COS, turn, onnx_times(graph, turn, i)),
                                  weights[i]));
    return nb_cast(graph, sum, onnx_type_attribute(op, "output_datatype", NN_F32));
}

static nb_value *lower_hann(onnx_operator *op) {
    return cosine_window(op, (double[3]){0.5, -0.5});
}

static nb_value *lower_hamming(onnx_operator *op) {
    if (op->version < 29) return cosine_window(op, (double[3]){25.0 / 46, -21.0 / 46});
    return cosine_window(
        op, (double[3]){onnx_float(op, "alpha", 0.54F), -onnx_float(op, "beta", 0.46F)});
}

static nb_value *lower_blackman(onnx_operator *op) {
    return cosine_window(op, (double[3]){0.42, -0.5, 0.08});
}

const onnx_lowering onnx_signal_lowerings[] = {
    {"BlackmanWindow", lower_blackman},
    {"DFT", lower_transform, .flags = ONNX_WIDE},
    {"HammingWindow", lower_hamming},
    {"HannWindow", lower_hann},
    {"STFT", lower_short_time_transform, .flags = ONNX_WIDE},
    {0},
};
