/* Operators that draw random numbers. */
#include "bindings/tflite/import.h"

static nb_value *seeds_of(const tfl_operator *op) {
    enum { SEED, SECOND_SEED };
    uint64_t seeds[] = {fb_long(op->options, SEED), fb_long(op->options, SECOND_SEED)};
    void *copy = nb_duplicate(op->graph->session, seeds, NN_COUNT(seeds), sizeof *seeds);
    return nb_new_value(op->graph, (nn_tensor){NN_I64, {1, {NN_COUNT(seeds)}}, .data = copy});
}

static nb_value *lower_multinomial(tfl_operator *op) {
    return NB_EMIT(op->graph, RANDOM_MULTINOMIAL, nb_of_type(op->graph, NN_I32), tfl_input(op, 0),
                   tfl_parameter(op, 1), nb_cast(op->graph, seeds_of(op), NN_I32));
}

static nb_value *lower_random(tfl_operator *op) {
    return nb_emit(op->graph, op->code, tfl_output_type(op, 0),
                   NB_VALUES(tfl_integers(op, 0), seeds_of(op)));
}

const tfl_lowering tfl_random_lowerings[] = {
    {TFL_MULTINOMIAL, lower_multinomial},
    TFL_OURS(RANDOM_UNIFORM, lower_random),
    {TFL_RANDOM_STANDARD_NORMAL, lower_random, NNAPID_RANDOM_NORMAL},
    {0},
};
