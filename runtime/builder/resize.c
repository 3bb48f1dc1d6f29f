#include "runtime/builder/resize.h"

#include "runtime/builder/numbers.h"

static nb_value *real_list(nb_graph *graph, nb_value *list) {
    return list ? nb_cast(graph, list, NN_F32) : nb_omitted(graph, NN_F32);
}

nb_value *nb_resize(nb_graph *graph, nb_value *input, nb_resizing options) {
    nb_value *axes = options.axes;
    if (!axes) axes = nb_count_up(graph, NB_INTS(graph, (int32_t)nb_rank(graph, input)));
    bool crops = options.coordinates == NNAPID_COORDINATES_CROP;
    return NB_EXTENSION(
        graph, RESIZE, input, input, axes,
        options.sizes ? nb_to_int32(graph, options.sizes) : nb_omitted(graph, NN_I32),
        real_list(graph, options.scales), nb_int(graph, options.interpolation),
        nb_int(graph, options.coordinates), nb_bool(graph, options.rounds_scales),
        nb_int(graph, options.aspect), nb_bool(graph, options.antialias),
        nb_bool(graph, options.excludes_outside), nb_float(graph, options.cubic_coefficient),
        real_list(graph, crops ? options.region : NULL), nb_float(graph, options.outside));
}
