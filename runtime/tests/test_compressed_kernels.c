/* Products and look-ups that read weights as they are stored give the reference device's results.
 */
#include "runtime/builder/matmul.h"
#include "runtime/builder/quantization.h"
#include "runtime/ops/elements.h"
#include "runtime/tests/composed_graph.h"

#define CLOSE 2e-5
#define PICK(...)                                                                                  \
    ((uint32_t[]){__VA_ARGS__})[composed_random(NN_COUNT(((uint32_t[]){__VA_ARGS__})))]

typedef enum zeros { NO_ZEROS, ONE_ZERO, INTEGER_ZEROS, REAL_ZEROS, ZERO_KINDS } zeros;
enum { BY_TENSOR = -1, BY_CHANNEL };

typedef struct format {
    int32_t bits, block;
    zeros zeros;
    bool is_signed, has_half_scales, is_transposed;
} format;

static nb_graph *graph;

static nb_value *within(int32_t type, nn_shape shape, double lowest, double highest) {
    nb_value *constant = nb_new_constant(graph, nb_of_type(graph, type), shape);
    for (size_t i = 0; i < nn_element_count(&constant->tensor); i++) {
        double value = lowest + (highest - lowest) * composed_random(1024) / 1023;
        nn_store_raw(&constant->tensor, i, nn_type(type)->is_float ? value : round(value));
    }
    return constant;
}

/* [columns, depth] or its transpose, with weights below 0.1. */
static nb_value *weights_in(format stored, uint32_t columns, uint32_t depth, int32_t type) {
    nn_shape shape = stored.is_transposed ? SHAPE(depth, columns) : SHAPE(columns, depth);
    if (stored.bits == 16) return nb_cast(graph, within(NN_F16, shape, -0.1, 0.1), type);
    int32_t bytes = stored.is_signed ? NN_I8 : NN_U8,
            reals = stored.has_half_scales ? NN_F16 : NN_F32;
    int32_t axis = stored.block > 0 ? !stored.is_transposed : stored.is_transposed;
    double count = 1 << stored.bits, least = stored.is_signed ? -count / 2 : 0;
    nn_shape scales = stored.block > 0 ? shape : SHAPE(stored.block == BY_TENSOR ? 1 : columns);
    if (stored.block > 0) scales.dims[axis] = (depth - 1) / (uint32_t)stored.block + 1;
    nb_value *zero_points = nb_omitted(graph, bytes);
    if (stored.zeros)
        zero_points =
            within(stored.zeros == REAL_ZEROS ? reals : bytes,
                   stored.zeros == ONE_ZERO ? SHAPE(1) : scales, least, least + count - 1);
    return NB_EXTENSION(
        graph, DEQUANTIZE_BLOCKS, nb_of_type(graph, type),
        composed_constant(bytes, SHAPE((columns * depth * (uint32_t)stored.bits + 7) / 8)),
        nb_int_list(graph, 2, (const int32_t *)shape.dims), nb_int(graph, stored.bits),
        within(reals, scales, -0.1 / count, 0.1 / count), nb_int(graph, axis),
        nb_int(graph, stored.block > 0 ? stored.block : 0), zero_points);
}

static nb_value *product(nb_value *rows, format stored, uint32_t columns, uint32_t depth) {
    return NB_EMIT(graph, BATCH_MATMUL, rows, rows,
                   weights_in(stored, columns, depth, rows->tensor.type), nb_bool(graph, false),
                   nb_bool(graph, !stored.is_transposed));
}

static nb_value *rounded(nb_value *rows, int32_t block, bool is_symmetric) {
    return NB_EXTENSION(graph, FAKE_QUANTIZE_BLOCKS, rows, rows, nb_int(graph, block),
                        nb_bool(graph, is_symmetric));
}

/* Successive turns go through every width and kind of zero point. */
static format format_of(uint32_t turn) {
    return (format){2 << turn % 3,         (int32_t)PICK(0, 1, 17, 33, 49, 129) - 1,
                    turn / 3 % ZERO_KINDS, composed_random(2),
                    composed_random(2),    composed_random(2)};
}

/* Sizes around the steps, panels and tiles, of a matrix just too large to be folded. */
typedef struct sizes {
    uint32_t rows, depth, columns;
} sizes;

static sizes sizes_of(uint32_t rows) {
    uint32_t depth = PICK(48, 63, 64, 65, 81, 96, 127, 160);
    return (sizes){rows, depth, 8192 / depth + 1 + composed_random(64)};
}

/* Bias, residual and activation. */
static nb_value *finished(nb_value *sums) {
    nn_shape shape = sums->tensor.shape;
    sums = NB_ARITHMETIC(graph, ADD, sums, composed_constant(NN_F32, SHAPE(shape.dims[1])));
    sums = NB_ARITHMETIC(graph, ADD, sums, composed_input(NN_F32, shape, 0));
    return NB_EMIT(graph, RELU1, sums, sums);
}

static void rows_of_reals_meet_every_format(void) {
    for (uint32_t turn = 0; turn < 30; turn++) {
        graph = composed_begin(turn);
        format stored = format_of(turn);
        if (turn >= 24) stored.bits = 16;
        sizes size = sizes_of(turn / 12 == 1 || turn >= 27 ? 2 + composed_random(7) : 1);
        nb_value *x = composed_input(NN_F32, SHAPE(size.rows, size.depth), 0);
        nb_value *y = product(x, stored, size.columns, size.depth);
        composed_check_kernel(NB_VALUES(turn % 2 ? finished(y) : y), CLOSE, "f32_by_");
    }
}

static void rounded_rows_meet_every_format_in_every_tile(void) {
    for (uint32_t turn = 0; turn < 36; turn++) {
        graph = composed_begin(turn);
        format stored = format_of(turn);
        sizes size = sizes_of(turn < 12 ? 11 : turn == 35 ? 101 : 1 + composed_random(9));
        int32_t block = stored.block > 0 ? stored.block * (int32_t)composed_random(3) : 0;
        nb_value *x = composed_input(NN_F32, SHAPE(size.rows, size.depth), 0);
        nb_value *y = product(rounded(x, block, block || composed_random(2)), stored, size.columns,
                              size.depth);
        composed_check_kernel(NB_VALUES(turn % 2 ? finished(y) : y), CLOSE, "q8_by_");
    }
}

static void rows_of_bytes_meet_every_format(void) {
    for (uint32_t turn = 0; turn < 12; turn++) {
        graph = composed_begin(turn);
        sizes size = sizes_of(1 + composed_random(5));
        int32_t type = turn % 2 ? NN_I8 : NN_U8;
        nb_value *scale = NB_ARITHMETIC(graph, MUL, composed_input(NN_F32, (nn_shape){0}, 0),
                                        within(NN_F32, (nn_shape){0}, 0.005, 0.01));
        nb_value *x = nb_dequantize(
            graph, composed_input(type, SHAPE(size.rows, size.depth), 0),
            (nb_quantization){scale, turn % 4 < 2 ? composed_input(type, (nn_shape){0}, 0) : NULL});
        composed_check_kernel(NB_VALUES(product(x, format_of(turn), size.columns, size.depth)),
                              CLOSE, "q8_by_");
    }
}

/* Each product is at its greatest, which tries the sums in 16 bits and the cut in deep rows. */
static void extreme_sums_do_not_overflow(void) {
    for (uint32_t turn = 0; turn < 3; turn++) {
        graph = composed_begin(turn);
        uint32_t bits = turn == 1 ? 4 : 8, depth = turn == 2 ? 66400 : 256,
                 columns = turn == 2 ? 17 : 40;
        nb_value *x = composed_input(NN_F32, SHAPE(turn == 2 ? 1 : 9, depth), 0);
        x = NB_EMIT(graph, MINIMUM, x, x, within(NN_F32, SHAPE(1), -2, -2));
        nb_value *weights = NB_EXTENSION(
            graph, DEQUANTIZE_BLOCKS, x, within(NN_U8, SHAPE(columns * depth * bits / 8), 255, 255),
            NB_INTS(graph, (int32_t)depth, (int32_t)columns), nb_int(graph, (int32_t)bits),
            within(NN_F32, SHAPE(1), 1, 1), nb_int(graph, 0), nb_int(graph, 0));
        composed_check_kernel(NB_VALUES(nb_matmul(graph, rounded(x, 0, false), weights)), CLOSE,
                              "q8_by_");
    }
}

static void what_no_kernel_takes_is_still_right(void) {
    for (uint32_t turn = 0; turn < 4; turn++) {
        graph = composed_begin(turn);
        format stored = {4, turn ? 32 : 24, INTEGER_ZEROS};
        nb_value *x =
            rounded(composed_input(NN_F32, SHAPE(3, 100), 0), turn == 1 ? 7 : 32, turn < 2);
        /* Its scales change along the depth for every weight. */
        nb_value *y = turn == 3 ? nb_matmul(graph, x, weights_in(stored, 100, 96, NN_F32))
                                : product(x, stored, 96, 100);
        composed_check_kernel(NB_VALUES(y), CLOSE, "f32_round_");
    }
}

static void dynamic_quantization_is_one_product(void) {
    for (uint32_t turn = 0; turn < 8; turn++) {
        graph = composed_begin(turn);
        int32_t type = turn % 2 ? NN_I8 : NN_U8;
        nb_value **a =
            nb_quantize_dynamically(graph, composed_input(NN_F32, SHAPE(2, 3, 70), 2)).items;
        nb_value *sums = nb_matmul_integers(
            graph, a[0], composed_constant(type, SHAPE(70, 130)), a[2],
            turn == 7 ? NULL : composed_constant(type, SHAPE(turn & 2 ? 130 : 1)));
        nb_value *scale =
            NB_ARITHMETIC(graph, MUL, a[1], within(NN_F32, SHAPE(turn & 4 ? 130 : 1), 1e-4, 1e-3));
        composed_check_kernel(
            NB_VALUES(NB_ARITHMETIC(graph, MUL, nb_cast(graph, sums, NN_F32), scale)), CLOSE,
            "q8_by_i8");
    }
}

static void a_model_in_halves_keeps_its_integers(void) {
    graph = composed_begin(1);
    nb_value *y =
        product(composed_input(NN_F16, SHAPE(3, 96), 0), (format){4, 32, ONE_ZERO}, 90, 96);
    y = NB_ARITHMETIC(graph, ADD, y, composed_constant(NN_F16, SHAPE(90)));
    composed_check_kernel(NB_VALUES(y), 2e-3, "f32_by_i4");
}

static void pointwise_convolutions_are_products(void) {
    graph = composed_begin(1);
    nb_value *x = rounded(composed_input(NN_F32, SHAPE(2, 3, 2, 96), 0), 0, false),
             *one = nb_int(graph, 1);
    nb_value *filter = nb_reshape(graph, weights_in((format){8, .is_signed = true}, 90, 96, NN_F32),
                                  SHAPE(90, 1, 1, 96));
    nb_value *y = NB_EMIT(graph, CONV_2D, x, x, filter, composed_constant(NN_F32, SHAPE(90)),
                          nb_int(graph, ANEURALNETWORKS_PADDING_SAME), one, one,
                          nb_int(graph, ANEURALNETWORKS_FUSED_RELU));
    /* Folding this into the weights would expand them. */
    y = NB_ARITHMETIC(graph, MUL, product(y, (format){2}, 100, 90),
                      composed_constant(NN_F32, SHAPE(100)));
    composed_check(NB_VALUES(y), CLOSE, "FAKE_QUANTIZE_BLOCKS+CONV_2D FULLY_CONNECTED MUL");
}

static void look_ups_expand_only_their_rows(void) {
    for (uint32_t turn = 0; turn < 14; turn++) {
        graph = composed_begin(turn);
        format stored = format_of(turn);
        if (turn >= 12) stored.bits = 16;
        stored.is_transposed = false;
        sizes size = sizes_of(7);
        nb_value *table = weights_in(stored, size.columns, size.depth, turn == 5 ? NN_F16 : NN_F32);
        nb_value *rows =
            NB_EMIT(graph, GATHER, table, table, nb_int(graph, 0),
                    composed_input(NN_I8, SHAPE(2, 9), 0), nb_int(graph, 0),
                    nb_int(graph, turn % 2 ? NNAPID_INDEX_CLAMPED : NNAPID_INDEX_SKIPPED));
        /* Integers are packed unsigned, and moving a fractional zero point to match rounds it. */
        composed_check_kernel(NB_VALUES(rows),
                              stored.zeros == REAL_ZEROS && stored.is_signed ? 1e-7 : 0,
                              "compressed_lookup");
    }
}

static void a_table_that_is_also_a_layer_is_held_once(void) {
    enum { WORDS = 256, WIDTH = 128 };
    graph = composed_begin(1);
    nb_value *table = weights_in((format){4, 32, .is_signed = true}, WORDS, WIDTH, NN_F32);
    nb_value *rows =
        NB_EMIT(graph, GATHER, table, table, nb_int(graph, 0), composed_input(NN_U8, SHAPE(2), 0));
    nb_value *scores =
        nb_gemm(graph, rows, table, (nb_gemm_options){.alpha = 1, .transpose_b = true});
    size_t stored_bytes = WORDS * (WIDTH / 2 + WIDTH / 32 * sizeof(float));
    assert_in_range(composed_check_kernel(NB_VALUES(scores), CLOSE, "f32_by_i4"), stored_bytes,
                    stored_bytes * 11 / 10);
}

static void scales_are_packed_as_halves_only_if_that_loses_nothing(void) {
    enum { COLUMNS = 576, DEPTH = 256, BLOCK = 16, SCALES = COLUMNS * DEPTH / BLOCK };
    size_t bytes[2];
    for (int is_exact = 0; is_exact <= 1; is_exact++) {
        graph = composed_begin(1);
        nb_value *scales = within(NN_F32, SHAPE(COLUMNS, DEPTH / BLOCK), 0, 1023 * 0x1p-16);
        if (!is_exact) nn_store_raw(&scales->tensor, SCALES - 1, 0x1.001p-4);
        nb_value *table = NB_EXTENSION(graph, DEQUANTIZE_BLOCKS, scales,
                                       composed_constant(NN_I8, SHAPE(COLUMNS * DEPTH / 4)),
                                       NB_INTS(graph, COLUMNS, DEPTH), nb_int(graph, 2), scales,
                                       nb_int(graph, 1), nb_int(graph, BLOCK));
        nb_value *rows = NB_EMIT(graph, GATHER, table, table, nb_int(graph, 0),
                                 composed_input(NN_I16, SHAPE(9), 0), nb_int(graph, 0),
                                 nb_int(graph, NNAPID_INDEX_CLAMPED));
        bytes[is_exact] = composed_check_kernel(NB_VALUES(rows), 0, "compressed_lookup");
    }
    assert_int_equal(bytes[0] - bytes[1], SCALES * sizeof(uint16_t));
}

/* The last two rows have one odd number each, and the first is all but zero. */
static void a_row_that_is_not_finite_spoils_only_itself(void) {
    enum { ROWS = 4, DEPTH = 81 };
    for (uint32_t turn = 0; turn < 4; turn++) {
        graph = composed_begin(turn);
        nb_value *factors = within(NN_F32, SHAPE(ROWS, DEPTH), 1, 1);
        float *values = factors->tensor.data;
        for (size_t i = 0; i < DEPTH; i++) values[i] = turn % 2 ? 0 : 1e-38F;
        values[2 * DEPTH + turn * 26] = NAN;
        values[3 * DEPTH + turn * 25] = INFINITY;
        nb_value *x =
            NB_ARITHMETIC(graph, MUL, composed_input(NN_F32, SHAPE(ROWS, DEPTH), 0), factors);
        x = rounded(x, turn < 2 ? 32 : 0, turn < 2);
        composed_check_kernel(NB_VALUES(x, product(x, (format){4, 32}, 128, DEPTH)), CLOSE,
                              "q8_by_");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        COMPOSED_TEST(rows_of_reals_meet_every_format),
        COMPOSED_TEST(rounded_rows_meet_every_format_in_every_tile),
        COMPOSED_TEST(rows_of_bytes_meet_every_format),
        COMPOSED_TEST(extreme_sums_do_not_overflow),
        COMPOSED_TEST(what_no_kernel_takes_is_still_right),
        COMPOSED_TEST(dynamic_quantization_is_one_product),
        COMPOSED_TEST(a_model_in_halves_keeps_its_integers),
        COMPOSED_TEST(pointwise_convolutions_are_products),
        COMPOSED_TEST(look_ups_expand_only_their_rows),
        COMPOSED_TEST(scales_are_packed_as_halves_only_if_that_loses_nothing),
        COMPOSED_TEST(a_row_that_is_not_finite_spoils_only_itself),
        COMPOSED_TEST(a_table_that_is_also_a_layer_is_held_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
