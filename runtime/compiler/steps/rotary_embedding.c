/* The step of ROTARY_EMBEDDING. */
#include "runtime/compiler/steps/math_step.h"
#include "runtime/ops/walk.h"

typedef struct rotation_step {
    nn_math_step base;
    nn_rotation_parameters parameters;
    nn_walk angles; /* From a row of the input to a row of the cosines. */
} rotation_step;

static void run_rows(const nn_step_run *run, size_t index, void *scratch) {
    (void)scratch;
    const rotation_step *step = run->parameters;
    const nn_format *format = &step->parameters.format;
    nn_tile tile = nn_tile_of(&step->base.tiling, index);
    for (size_t row = tile.first_column; row < tile.first_column + tile.columns; row++) {
        size_t first = row * step->parameters.length;
        size_t angle = nn_walk_offset(&step->angles, 0, row) * step->parameters.pairs;
        step->base.kernels->rotate(&step->parameters,
                                   nn_element_address(format, run->inputs[0], first),
                                   nn_element_address(format, run->inputs[1], angle),
                                   nn_element_address(format, run->inputs[2], angle),
                                   nn_element_address(format, run->outputs[0], first));
    }
}

static bool lower_rotation(nn_graph *graph, nn_node *node) {
    nn_call call = nn_node_glance(graph, node);
    nn_shape rows = call.inputs->shape, angles = nn_input(&call, "cosines")->shape;
    size_t length = rows.dims[--rows.rank], pairs = angles.dims[--angles.rank];
    rotation_step step = {.base.tiling =
                              nn_plan_tiles(graph, 1, nn_shape_span(&rows, 0, rows.rank), 1,
                                            (double)(length + NN_BLOCK) * NN_SIMPLE_ELEMENT_NS),
                          .parameters = {.length = length,
                                         .pairs = pairs,
                                         .interleaved = nn_flag(&call, "interleaved")},
                          .angles = nn_broadcast_walk(&angles, &rows, &rows)};
    if (!nn_format_of(call.inputs, NN_UNBOUNDED, &step.parameters.format)) return false;
    nn_set_math_step(graph, node, "rotate", step.parameters.format.storage, &step, sizeof step,
                     run_rows);
    node->step.overwritable_inputs = 1;
    return true;
}

NN_LOWERING(NNAPID_ROTARY_EMBEDDING, lower_rotation);
