#include "runtime/compiler/steps/math_step.h"

bool nn_format_of(const nn_tensor *tensor, nn_range activation, nn_format *format) {
    if (tensor->type == NN_F32 || tensor->type == NN_F16) {
        *format = (nn_format){tensor->type == NN_F32 ? NN_STORED_F32 : NN_STORED_F16,
                              .lowest = activation.lowest, .highest = activation.highest};
        return true;
    }
    if (tensor->type != NN_QU8 && tensor->type != NN_QS8 && tensor->type != NN_QS8_SYMM &&
        tensor->type != NN_QS16)
        return false;
    nn_quantized_bounds bounds = nn_bounds_of(tensor, activation);
    bool is_wide = tensor->type == NN_QS16;
    uint8_t flip = is_wide || tensor->type == NN_QU8 ? 0 : 0x80;
    *format = (nn_format){is_wide ? NN_STORED_Q16 : NN_STORED_Q8, flip, bounds.zero_point + flip,
                          (float)(bounds.lowest - bounds.zero_point),
                          (float)(bounds.highest - bounds.zero_point)};
    return true;
}

void nn_set_math_step(nn_graph *graph, nn_node *node, const char *job, nn_encoding storage,
                      const void *parameters, size_t size, nn_task *task) {
    static const char *const names[] = {[NN_STORED_F32] = "f32",
                                        [NN_STORED_F16] = "f16",
                                        [NN_STORED_Q8] = "q8",
                                        [NN_STORED_Q16] = "q16",
                                        [NN_STORED_I32] = "i32"};
    nn_math_step *kept = nn_graph_keep(graph, parameters, size);
    kept->kernels = graph->target.kernels->math;
    node->step = (nn_step){
        .kernel = nn_graph_text(graph, "%s_%s_%s", names[storage], job, kept->kernels->isa),
        .parameters = kept,
        .task = task,
        .task_count = kept->tiling.task_count,
    };
}
