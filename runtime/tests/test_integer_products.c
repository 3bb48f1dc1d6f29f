/* INTEGER_MATMUL and INTEGER_CONVOLUTION, as dynamic quantization leaves them, on vector kernels.
 */
#include "runtime/builder/convolution.h"
#include "runtime/builder/matmul.h"
#include "runtime/builder/quantization.h"
#include "runtime/tests/composed_graph.h"

static int32_t random_type(void) {
    return composed_random(2) ? NN_U8 : NN_I8;
}

static nb_value *random_operand(int32_t type, nn_shape shape) {
    return composed_random(2) ? composed_constant(type, shape) : composed_input(type, shape, 0);
}

/* None, one, or `count`. */
static nb_value *random_zero_points(const nb_value *bytes, uint32_t count) {
    uint32_t kind = composed_random(3);
    return kind ? random_operand(bytes->tensor.type, SHAPE(kind == 1 ? 1 : count)) : NULL;
}

static void matrix_products_are_exact(void) {
    for (uint32_t seed = 0; seed < 60; seed++) {
        nb_graph *graph = composed_begin(seed);
        uint32_t rows = 1 + composed_random(14), depth = 1 + composed_random(300);
        uint32_t columns = 1 + composed_random(140);
        nb_value *a = composed_input(random_type(), SHAPE(2, rows, depth), 0);
        nb_value *b = random_operand(random_type(), SHAPE(1 + seed % 2, depth, columns));
        nb_value *a_zero_point = random_zero_points(a, 1);
        nb_value *sums =
            nb_matmul_integers(graph, a, b, a_zero_point, random_zero_points(b, columns));
        composed_check(NB_VALUES(sums), 0, "INTEGER_MATMUL");
    }
}

static nb_value *random_list(nb_graph *graph, uint32_t count, int32_t least) {
    int32_t numbers[3];
    for (uint32_t i = 0; i < count; i++) numbers[i] = least + (int32_t)composed_random(2);
    return nb_int_list(graph, count, numbers);
}

static void convolutions_are_exact(void) {
    for (uint32_t seed = 0; seed < 90; seed++) {
        nb_graph *graph = composed_begin(seed);
        uint32_t axes = 1 + seed % 3, groups = 1 + composed_random(3),
                 depth = 1 + composed_random(3);
        uint32_t outputs = groups * (1 + composed_random(3));
        nn_shape image = {2 + axes, {2, groups * depth}}, taps = {2 + axes, {outputs, depth}};
        for (uint32_t axis = 2; axis < image.rank; axis++)
            image.dims[axis] = 5 + composed_random(3), taps.dims[axis] = 1 + composed_random(3);
        nb_value *x = composed_input(random_type(), image, 0);
        nb_value *filter = random_operand(random_type(), taps);
        nb_convolution options = {{true}, 0, 1, (int32_t)groups};
        options.window.strides = random_list(graph, axes, 1);
        options.window.dilations = random_list(graph, axes, 1);
        options.window.padding_before = random_list(graph, axes, 0);
        options.window.padding_after = random_list(graph, axes, 0);
        nb_value *zero_point = random_zero_points(x, 1);
        nb_value *sums = nb_convolve_integers(graph, x, filter, zero_point,
                                              random_zero_points(filter, outputs), options);
        composed_check(NB_VALUES(sums), 0, NULL);
    }
}

static nb_value *dynamic_layer(nb_graph *graph, nb_value *x, nn_shape filter, int32_t groups) {
    nb_value **rounded = nb_quantize_dynamically(graph, x).items;
    nb_convolution options = {{true, .padding = NNAPID_PADDING_SAME_LOWER}, 0, 1, groups};
    nb_value *sums = nb_convolve_integers(graph, rounded[0], composed_constant(NN_I8, filter),
                                          rounded[2], NULL, options);
    nb_value *scale = NB_ARITHMETIC(graph, MUL, rounded[1], nb_number(graph, x, 1.0 / 256));
    return NB_ARITHMETIC(graph, MUL, nb_cast(graph, sums, NN_F32), scale);
}

static void a_dynamic_network_keeps_its_channels_last(void) {
    nb_graph *graph = composed_begin(1);
    nb_value *x =
        nb_transpose(graph, composed_input(NN_F32, SHAPE(1, 6, 5, 16), 0), (int32_t[]){0, 3, 1, 2});
    x = nb_convolve(graph, x, composed_constant(NN_F32, SHAPE(16, 16, 1, 1)),
                    (nb_convolution){{true}, 0, 1});
    x = dynamic_layer(graph, dynamic_layer(graph, x, SHAPE(16, 1, 3, 3), 16), SHAPE(64, 16, 3, 3),
                      1);
    composed_check(
        NB_VALUES(nb_transpose(graph, x, (int32_t[]){0, 2, 3, 1})), 2e-5,
        "CONV_2D QUANTIZE_DYNAMICALLY DEQUANTIZE_LINEAR CONV_2D MUL MUL QUANTIZE_DYNAMICALLY "
        "PAD+GATHER MUL DEQUANTIZE_LINEAR+FULLY_CONNECTED");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        COMPOSED_TEST(matrix_products_are_exact),
        COMPOSED_TEST(convolutions_are_exact),
        COMPOSED_TEST(a_dynamic_network_keeps_its_channels_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
