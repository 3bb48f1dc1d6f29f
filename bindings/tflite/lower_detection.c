/* The decoding and suppression of boxes at the end of a detector. */
#include "bindings/tflite/import.h"

static int32_t count_option(const fb_bytes *options, const char *key, int32_t otherwise) {
    double number = fb_flexible_number(options, key, otherwise);
    if (!(number >= 1 && number <= INT32_MAX))
        nb_refuse(options->session, "option %s must be a positive count", key);
    return (int32_t)number;
}

static nb_value *real_option(nb_graph *graph, const fb_bytes *options, const char *key) {
    return nb_float(graph, (float)fb_flexible_number(options, key, 0));
}

static nb_value *lower_postprocess(tfl_operator *op) {
    nb_graph *graph = op->graph;
    fb_bytes options = tfl_custom_options(op);
    nb_value *deltas = tfl_input(op, 0), *scores = tfl_input(op, 1), *anchors = tfl_input(op, 2);
    bool is_per_class = fb_flexible_number(&options, "use_regular_nms", 0) != 0;
    /* NNAPI always skips a background class. */
    if (nb_size(graph, scores, 2) == count_option(&options, "num_classes", 0))
        scores = nb_pad(graph, scores, 2, 1, 0);
    nb_value *real = nb_of_type(graph, NN_F32), *whole = nb_of_type(graph, NN_I32);
    nb_values inputs =
        NB_VALUES(scores, deltas, anchors, real_option(graph, &options, "y_scale"),
                  real_option(graph, &options, "x_scale"), real_option(graph, &options, "h_scale"),
                  real_option(graph, &options, "w_scale"), nb_bool(graph, is_per_class),
                  nb_int(graph, count_option(&options, "max_detections", 0)),
                  nb_int(graph, count_option(&options, "max_classes_per_detection", 1)),
                  nb_int(graph, count_option(&options, "detections_per_class", 100)),
                  real_option(graph, &options, "nms_score_threshold"),
                  real_option(graph, &options, "nms_iou_threshold"), nb_bool(graph, false),
                  nb_bool(graph, true));
    enum { SCORES, BOXES, CLASSES, COUNT };
    nb_value **found = nb_emit_many(graph, ANEURALNETWORKS_DETECTION_POSTPROCESSING, inputs,
                                    NB_VALUES(real, real, whole, whole))
                           .items;
    return tfl_set_outputs(op,
                           NB_VALUES(found[BOXES], found[CLASSES], found[SCORES], found[COUNT]));
}

/* op->code says which version: the later has soft suppression, and gives the scores too. */
static nb_value *lower_suppression(tfl_operator *op) {
    nb_graph *graph = op->graph;
    bool is_soft = op->code == TFL_NON_MAX_SUPPRESSION_V5;
    nb_value *real = nb_of_type(graph, NN_F32), *whole = nb_of_type(graph, NN_I32);
    nb_values inputs =
        NB_VALUES(tfl_input(op, 0), tfl_input(op, 1), tfl_input(op, 2), tfl_input(op, 3),
                  tfl_input(op, 4), is_soft ? tfl_input(op, 5) : nb_number(graph, real, 0));
    for (uint32_t i = 2; i < inputs.count; i++)
        inputs.items[i] = nb_reshape(graph, inputs.items[i], (nn_shape){1, {1}});
    nb_values found =
        nb_emit_many(graph, NNAPID_NON_MAX_SUPPRESSION, inputs, NB_VALUES(whole, real, whole));
    found.items[2] = nb_reshape(graph, found.items[2], (nn_shape){0});
    return tfl_set_outputs(op, is_soft ? found : NB_VALUES(found.items[0], found.items[2]));
}

const tfl_lowering tfl_detection_lowerings[] = {
    {TFL_NON_MAX_SUPPRESSION_V4, lower_suppression, TFL_NON_MAX_SUPPRESSION_V4},
    {TFL_NON_MAX_SUPPRESSION_V5, lower_suppression, TFL_NON_MAX_SUPPRESSION_V5},
    {TFL_CUSTOM, lower_postprocess, .custom_name = "TFLite_Detection_PostProcess"},
    {0},
};
