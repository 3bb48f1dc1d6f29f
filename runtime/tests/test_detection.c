#include "runtime/tests/operation_checks.h"

static uint32_t floats(test_graph *g, nn_shape shape, const float *values) {
    return graph_input(g, (nn_tensor){NN_F32, shape}, values);
}

static test_result suppress(test_graph *g, int32_t kernel, int32_t limit) {
    /* Each row has a background, then two classes. The first two boxes overlap by a half. */
    uint32_t scores = floats(g, SHAPE(3, 3), FLOATS(1, 0.5F, 0, 1, 0.75F, 0.875F, 1, 0.25F, 0));
    float boxes[3][3][4];
    for (int i = 0; i < 36; i++)
        boxes[i / 12][i / 4 % 3][i % 4] = i % 4 < 2 ? 0 : i == 18 || i == 22 ? 4 : 2;
    return run_operation(g, ANEURALNETWORKS_BOX_WITH_NMS_LIMIT,
                         OPERANDS(scores, floats(g, SHAPE(3, 12), &boxes[0][0][0]),
                                  INT_LIST(g, 2, 2, 5), graph_float(g, 0.25F), graph_int(g, limit),
                                  graph_int(g, kernel), graph_float(g, 0.5F), graph_float(g, 1),
                                  graph_float(g, 0.125F)),
                         LIKE({NN_F32}, {NN_F32}, {NN_I32}, {NN_I32}));
}

static void suppression_gives_exact_classes_and_batches(void **state) {
    enum { HARD, LINEAR };
    test_graph *g = *state;
    test_result result = suppress(g, HARD, -1);
    EXPECT_VALUES(&result.outputs[0], 0.75, 0.875, 0.25);
    EXPECT_VALUES(&result.outputs[2], 1, 2, 1);
    EXPECT_VALUES(&result.outputs[3], 2, 2, 5);
    next_case(g, &result);
    result = suppress(g, LINEAR, -1);
    EXPECT_VALUES(&result.outputs[0], 0.75, 0.25, 0.875, 0.25);
    next_case(g, &result);
    result = suppress(g, LINEAR, 1);
    EXPECT_VALUES(&result.outputs[1], 0, 0, 4, 2, 0, 0, 2, 2);
    EXPECT_VALUES(&result.outputs[2], 2, 1);
    next_case(g, &result);
}

static test_result postprocess(test_graph *g, bool per_class, nn_shape declared) {
    uint32_t scores =
        floats(g, SHAPE(1, 3, 3), FLOATS(1, 0.5F, 0.75F, 1, 0.625F, 0.25F, 1, 0.375F, 0.125F));
    uint32_t deltas = floats(g, SHAPE(1, 3, 4), (const float[12]){0});
    uint32_t anchors = floats(g, SHAPE(3, 4), FLOATS(1, 2, 2, 4, 1, 2, 2, 4, 9, 9, 2, 2));
    uint32_t one = graph_float(g, 1), two = graph_int(g, 2);
    return run_operation(g, ANEURALNETWORKS_DETECTION_POSTPROCESSING,
                         OPERANDS(scores, deltas, anchors, one, one, one, one,
                                  graph_bool(g, per_class), two, two, two, graph_float(g, 0.125F),
                                  graph_float(g, 0.5F), graph_bool(g, false)),
                         LIKE({NN_F32, declared}, {NN_F32}, {NN_I32}, {NN_I32}));
}

static void postprocessing_gives_exact_labels_and_counts(void **state) {
    test_graph *g = *state;
    test_result result = postprocess(g, true, (nn_shape){0});
    EXPECT_VALUES(&result.outputs[0], 0.75, 0.625);
    EXPECT_VALUES(&result.outputs[1], 0, 0, 2, 4, 0, 0, 2, 4);
    EXPECT_VALUES(&result.outputs[2], 1, 0);
    EXPECT_VALUES(&result.outputs[3], 2);
    next_case(g, &result);
    result = postprocess(g, false, (nn_shape){0});
    EXPECT_VALUES(&result.outputs[0], 0.75, 0.5);
    next_case(g, &result);
    result = postprocess(g, false, SHAPE(1, 4));
    EXPECT_VALUES(&result.outputs[0], 0.75, 0.5, 0.375, 0.125);
    EXPECT_VALUES(&result.outputs[2], 1, 0, 0, 1);
    EXPECT_VALUES(&result.outputs[3], 4);
    next_case(g, &result);
}

/* The inputs of ROI_ALIGN or ROI_POOLING, for one bin of one box on a 2 by 2 map. */
static nn_index_list region(test_graph *g, bool aligned, const float *box, int32_t batch) {
    static uint32_t inputs[10];
    inputs[0] = floats(g, SHAPE(1, 2, 2, 1), FLOATS(1, 2, 3, 4));
    inputs[1] = floats(g, SHAPE(1, 4), box);
    inputs[2] = graph_input(g, (nn_tensor){NN_I32, SHAPE(1)}, &batch);
    inputs[3] = inputs[4] = graph_int(g, 1);
    inputs[5] = inputs[6] = graph_float(g, 1);
    inputs[7] = inputs[8] = graph_int(g, 0);
    inputs[aligned ? 9 : 7] = graph_bool(g, false);
    return (nn_index_list){inputs, aligned ? 10 : 8};
}

static void regions_may_reach_outside_the_map(void **state) {
    test_graph *g = *state;
    test_result result = run_operation(g, ANEURALNETWORKS_ROI_ALIGN,
                                       region(g, true, FLOATS(-9, 5, -2, 50), 0), LIKE({NN_F32}));
    EXPECT_NEAR(&result.outputs[0], 1e-6, 3);
    next_case(g, &result);
    result = run_operation(g, ANEURALNETWORKS_ROI_POOLING,
                           region(g, false, FLOATS(-1e9F, -1e9F, 1e30F, 0), 0), LIKE({NN_F32}));
    EXPECT_VALUES(&result.outputs[0], 2);
    next_case(g, &result);
}

static void refuses_bad_boxes_and_batches(void **state) {
    test_graph *g = *state;
    for (int aligned = 0; aligned < 2; aligned++) {
        int32_t code = aligned ? ANEURALNETWORKS_ROI_ALIGN : ANEURALNETWORKS_ROI_POOLING;
        expect_refusal(g, "(batch_indices) holds 1", code,
                       region(g, aligned, FLOATS(0, 0, 1, 1), 1), LIKE({NN_F32}));
        expect_refusal(g, "(batch_indices) holds -1", code,
                       region(g, aligned, FLOATS(0, 0, 1, 1), -1), LIKE({NN_F32}));
        expect_refusal(g, "x1 <= x2", code, region(g, aligned, FLOATS(1, 0, 0, 1), 0),
                       LIKE({NN_F32}));
        expect_refusal(g, "must be finite", code,
                       region(g, aligned, FLOATS(0, NAN, 1, INFINITY), 0), LIKE({NN_F32}));
    }
    expect_refusal(g, "the limit", ANEURALNETWORKS_ROI_ALIGN,
                   region(g, true, FLOATS(0, 0, 1e30F, 1), 0), LIKE({NN_F32}));
    uint32_t box = floats(g, SHAPE(1, 4), FLOATS(0, 0, 1, 1));
    expect_refusal(g, "out of range", ANEURALNETWORKS_AXIS_ALIGNED_BBOX_TRANSFORM,
                   OPERANDS(box, box, INT_LIST(g, 1), floats(g, SHAPE(1, 2), NULL)),
                   LIKE({NN_F32}));
    uint32_t maps = graph_input(g, (nn_tensor){NN_QU8, SHAPE(1, 2, 2, 1), 1}, NULL);
    box = graph_input(g, (nn_tensor){NN_QU16, SHAPE(1, 4), 0.25F}, NULL);
    expect_refusal(g, "input 1 (boxes) must have scale 0.125", ANEURALNETWORKS_HEATMAP_MAX_KEYPOINT,
                   OPERANDS(maps, box, graph_bool(g, false)),
                   LIKE({NN_QU8, .scale = 1}, {NN_QU16, .scale = 0.125F}));
}

static void a_flat_heatmap_peaks_at_its_first_pixel(void **state) {
    test_graph *g = *state;
    test_result result =
        run_operation(g, ANEURALNETWORKS_HEATMAP_MAX_KEYPOINT,
                      OPERANDS(floats(g, SHAPE(1, 2, 2, 1), FLOATS(3, 3, 3, 3)),
                               floats(g, SHAPE(1, 4), FLOATS(0, 0, 4, 8)), graph_bool(g, false)),
                      LIKE({NN_F32}, {NN_F32}));
    EXPECT_VALUES(&result.outputs[0], 3);
    EXPECT_VALUES(&result.outputs[1], 1, 2);
    next_case(g, &result);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(suppression_gives_exact_classes_and_batches),
        GRAPH_TEST(postprocessing_gives_exact_labels_and_counts),
        GRAPH_TEST(regions_may_reach_outside_the_map),
        GRAPH_TEST(refuses_bad_boxes_and_batches),
        GRAPH_TEST(a_flat_heatmap_peaks_at_its_first_pixel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
