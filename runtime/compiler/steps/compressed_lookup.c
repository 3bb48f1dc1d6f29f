/* The step that picks rows of a compressed table, and expands only those. */
#include <string.h>

#include "runtime/compiler/lowering.h"
#include "runtime/compiler/steps/compressed_matrix.h"
#include "runtime/model/half.h"
#include "runtime/ops/indexes.h"
#include "runtime/ops/pace.h"

typedef struct lookup {
    nn_call call;
    nn_compressed_matrix matrix;
    uint32_t axes; /* The table's first, which an index has a coordinate for each of. */
} lookup;

static int run_lookup(const nn_step_run *run) {
    const lookup *self = run->parameters;
    nn_call call = nn_bind_call(&self->call, run);
    const nn_tensor *table = nn_input(&call, "input"), *output = call.outputs;
    size_t length = self->matrix.layout.depth, count = nn_element_count(output) / length;
    float *floats = output->type == NN_F16 ? nn_scratch(&call, length, sizeof *floats) : NULL;
    if (output->type == NN_F16 && !floats) return call.error->code;
    nn_indexes indexes;
    NN_TRY(nn_read_indexes(&call, &indexes));
    for (size_t i = 0, unpolled = 0; i < count; i++) {
        uint32_t row;
        NN_TRY(nn_pace(&call, &unpolled, length));
        NN_TRY(nn_locate(&indexes, i * self->axes, &table->shape, 0, self->axes, &row));
        float *to = floats ? floats : (float *)output->data + i * length;
        if (row == NN_SKIPPED)
            memset(to, 0, length * sizeof *to);
        else
            nn_read_compressed_column(&self->matrix, run->weights[0], row, to);
        for (size_t j = 0; floats && j < length; j++)
            ((uint16_t *)output->data)[i * length + j] = nn_half_from_float(floats[j]);
    }
    return 0;
}

static bool lower_lookup(nn_graph *graph, nn_node *node) {
    nn_call call = nn_node_glance(graph, node);
    const nn_value *table = nn_node_input(node, "input");
    const nn_shape *shape = &table->tensor.shape, *indices = &nn_input(&call, "indices")->shape;
    int32_t axis = nn_int(&call, "axis"), type = table->tensor.type;
    lookup self = {.axes =
                       nn_node_is(node, NNAPID_GATHER_ND) ? indices->dims[indices->rank - 1] : 1};
    if ((type != NN_F32 && type != NN_F16) || (axis && axis != -(int32_t)shape->rank) ||
        nn_int(&call, "batch_dims") ||
        !nn_find_compressed_matrix(graph, table, nn_shape_span(shape, 0, self.axes), &self.matrix))
        return false;
    node->step = (nn_step){.kernel = "compressed_lookup",
                           .run = run_lookup,
                           .recipes = {self.matrix.recipe},
                           .packed_inputs = UINT64_C(1) << nn_node_input_index(node, "input")};
    self.call = nn_keep_call(graph, node);
    node->step.parameters = nn_graph_keep(graph, &self, sizeof self);
    return true;
}

NN_LOWERING(ANEURALNETWORKS_GATHER, lower_lookup);
NN_LOWERING(ANEURALNETWORKS_EMBEDDING_LOOKUP, lower_lookup);
NN_LOWERING(NNAPID_GATHER_ND, lower_lookup);
