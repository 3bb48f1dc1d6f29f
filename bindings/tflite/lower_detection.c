/* The decoding and suppression of boxes at the end of a detector. */
#include "bindings/tflite/import.h"

static int32_t count_option(const fb_bytes *options, const char *key, int32_t otherwise) {
    double number = fb_flexible_number(options, key, otherwise);
    if (!(number >= 1 && number <= INT32_MAX))
        tfl_refuse(options->session, "option %s must be a positive count", key);
    return (int32_t)number;
}

static tfl_value *real_option(tfl_graph *graph, const fb_bytes *options, const char *key) {
    return tfl_float(graph, (float)fb_flexible_number(options, key, 0));
}

static tfl_value *lower_postprocess(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    fb_bytes options = tfl_custom_options(op);
    tfl_value *deltas = tfl_input(op, 0), *scores = tfl_input(op, 1), *anchors = tfl_input(op, 2);
    bool is_per_class = fb_flexible_number(&options, "use_regular_nms", 0) != 0;
    if (count_option(&options, "max_classes_per_detection", 1) > 1 && !is_per_class)
        tfl_refuse(graph->session, "more than one class for each detection is not supported");
    /* NNAPI always skips a background class. */
    if (tfl_size(graph, scores, 2) == count_option(&options, "num_classes", 0))
        scores = tfl_pad(graph, scores, 2, 1, 0);
    tfl_value *real = tfl_of_type(graph, NN_F32), *whole = tfl_of_type(graph, NN_I32);
    tfl_values inputs =
        TFL_VALUES(scores, deltas, anchors, real_option(graph, &options, "y_scale"),
                   real_option(graph, &options, "x_scale"), real_option(graph, &options, "h_scale"),
                   real_option(graph, &options, "w_scale"), tfl_bool(graph, is_per_class),
                   tfl_int(graph, count_option(&options, "max_detections", 0)), tfl_int(graph, 1),
                   tfl_int(graph, count_option(&options, "detections_per_class", 100)),
                   real_option(graph, &options, "nms_score_threshold"),
                   real_option(graph, &options, "nms_iou_threshold"), tfl_bool(graph, false));
    enum { SCORES, BOXES, CLASSES, COUNT };
    tfl_value **found = tfl_emit_many(graph, ANEURALNETWORKS_DETECTION_POSTPROCESSING, inputs,
                                      TFL_VALUES(real, real, whole, whole))
                            .items;
    tfl_value *count = tfl_convert(graph, found[COUNT], tfl_output_type(op, 3));
    count->is_vector = true;
    return tfl_set_outputs(op, TFL_VALUES(found[BOXES], found[CLASSES], found[SCORES], count));
}

/* op->code says which version: the later has soft suppression, and gives the scores too. */
static tfl_value *lower_suppression(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    bool is_soft = op->code == TFL_NON_MAX_SUPPRESSION_V5;
    tfl_value *real = tfl_of_type(graph, NN_F32), *whole = tfl_of_type(graph, NN_I32);
    tfl_values found = tfl_emit_many(
        graph, NNAPID_NON_MAX_SUPPRESSION,
        TFL_VALUES(tfl_input(op, 0), tfl_input(op, 1), tfl_input(op, 2), tfl_input(op, 3),
                   tfl_input(op, 4), is_soft ? tfl_input(op, 5) : tfl_number(graph, real, 0)),
        TFL_VALUES(whole, real, whole));
    return tfl_set_outputs(op, is_soft ? found : TFL_VALUES(found.items[0], found.items[2]));
}

const tfl_lowering tfl_detection_lowerings[] = {
    {TFL_NON_MAX_SUPPRESSION_V4, lower_suppression, TFL_NON_MAX_SUPPRESSION_V4},
    {TFL_NON_MAX_SUPPRESSION_V5, lower_suppression, TFL_NON_MAX_SUPPRESSION_V5},
    {TFL_CUSTOM, lower_postprocess, .custom_name = "TFLite_Detection_PostProcess"},
    {0},
};
