#include "runtime/compiler/passes/arrangement.h"

#include "runtime/compiler/lowering.h"

/* The runs of axis i are those from starts[i] to starts[i + 1]. */
typedef struct by_axis {
    nn_run_of_elements runs[NN_MOST_RUNS + NN_MAX_RANK];
    uint32_t starts[NN_MAX_RANK + 1];
} by_axis;

static bool split(const nn_arrangement *arrangement, const nn_shape *shape, by_axis *parts) {
    uint32_t next = 0, count = 0;
    nn_run_of_elements rest = {1};
    for (uint32_t axis = 0; axis < shape->rank; axis++) {
        parts->starts[axis] = count;
        for (size_t missing = shape->dims[axis]; missing > 1;) {
            if (rest.count == 1 && next == arrangement->count) return false;
            if (rest.count == 1) rest = arrangement->runs[next++];
            size_t taken = nn_min(missing, rest.count);
            if (nn_max(missing, rest.count) % taken) return false;
            rest.count /= taken, missing /= taken;
            parts->runs[count++] = (nn_run_of_elements){taken, rest.stride * rest.count};
        }
    }
    parts->starts[shape->rank] = count;
    return rest.count == 1 && next == arrangement->count;
}

/* Joins the run to the one before it, if they step evenly. */
static bool append(nn_arrangement *arrangement, nn_run_of_elements run) {
    if (run.count == 1) return true;
    if (arrangement->count &&
        arrangement->runs[arrangement->count - 1].stride == run.count * run.stride)
        run.count *= arrangement->runs[--arrangement->count].count;
    if (arrangement->count == NN_MOST_RUNS) return false;
    arrangement->runs[arrangement->count++] = run;
    return true;
}

static bool append_axis(nn_arrangement *arrangement, const by_axis *parts, uint32_t axis) {
    for (uint32_t i = parts->starts[axis]; i < parts->starts[axis + 1]; i++)
        if (!append(arrangement, parts->runs[i])) return false;
    return true;
}

bool nn_transpose_arrangement(nn_arrangement *arrangement, const nn_shape *shape, nn_order order) {
    by_axis parts;
    if (!split(arrangement, shape, &parts)) return false;
    arrangement->count = 0;
    for (uint32_t axis = 0; axis < order.rank; axis++)
        if (!append_axis(arrangement, &parts, order.from[axis])) return false;
    return true;
}

bool nn_broadcast_arrangement(nn_arrangement *arrangement, const nn_shape *shape,
                              const nn_shape *wider) {
    by_axis parts;
    if (shape->rank > wider->rank || !split(arrangement, shape, &parts)) return false;
    arrangement->count = 0;
    for (uint32_t axis = 0, added = wider->rank - shape->rank; axis < wider->rank; axis++) {
        bool repeats = axis < added || shape->dims[axis - added] == 1;
        if (!(repeats ? append(arrangement, (nn_run_of_elements){wider->dims[axis]})
                      : append_axis(arrangement, &parts, axis - added)))
            return false;
    }
    return true;
}

nn_value *nn_scaled_operand(const nn_node *node, double *factor) {
    bool divides = nn_node_is(node, ANEURALNETWORKS_DIV);
    if ((!divides && !nn_node_is(node, ANEURALNETWORKS_MUL)) || nn_node_clamps(node)) return NULL;
    bool is_first = !divides && nn_is_constant(node->inputs[0]);
    double number;
    if (!nn_is_number(node->inputs[!is_first], &number)) return NULL;
    *factor *= divides ? 1 / number : number;
    return node->inputs[is_first];
}

nn_arrangement nn_arrangement_of(nn_graph *graph, nn_value *value, int steps, bool scales) {
    const nn_node *node = value->producer;
    nn_arrangement dense = {value, 1};
    append(&dense, (nn_run_of_elements){nn_element_count(&value->tensor), 1});
    if (!steps || !node || nn_is_constant(value)) return dense;
    double factor = 1;
    nn_value *input = scales ? nn_scaled_operand(node, &factor) : NULL;
    bool transposes = nn_node_is(node, ANEURALNETWORKS_TRANSPOSE),
         broadcasts = nn_node_is(node, NNAPID_BROADCAST_TO);
    if (transposes || broadcasts || nn_node_is_view(node)) input = node->inputs[0];
    if (!input || input->tensor.type != value->tensor.type) return dense;
    nn_arrangement found = nn_arrangement_of(graph, input, steps - 1, scales);
    found.factor *= factor;
    if (transposes &&
        !nn_transpose_arrangement(&found, &input->tensor.shape, nn_order_of(graph, node)))
        return dense;
    if (broadcasts && !nn_broadcast_arrangement(&found, &input->tensor.shape, &value->tensor.shape))
        return dense;
    return found;
}

bool nn_arrange_axes(const nn_arrangement *arrangement, const nn_shape *shape, uint32_t shared_axis,
                     nn_run_of_elements *axes) {
    by_axis parts;
    if (!split(arrangement, shape, &parts)) return false;
    for (uint32_t axis = 0; axis < shape->rank; axis++) {
        uint32_t first = parts.starts[axis], count = parts.starts[axis + 1] - first;
        if (axis == shared_axis && count && !parts.runs[first + count - 1].stride) count--;
        if (count > 1 || (count && !parts.runs[first].stride)) return false;
        axes[axis] = count ? parts.runs[first] : (nn_run_of_elements){1, SIZE_MAX};
    }
    return true;
}

nn_value *nn_arranged(nn_cursor at, nn_value *source, uint32_t rank,
                      const nn_run_of_elements *axes) {
    nn_shape stored = {rank}, wanted = {rank};
    nn_order order = {rank};
    bool is_in_order = true;
    for (uint32_t axis = 0; axis < rank; axis++) {
        for (uint32_t other = 0; other < rank; other++) {
            order.from[axis] += axes[other].stride > axes[axis].stride ||
                                (axes[other].stride == axes[axis].stride && other < axis);
            is_in_order &=
                other <= axis || axes[other].count == 1 || axes[other].stride < axes[axis].stride;
        }
        stored.dims[order.from[axis]] = wanted.dims[axis] = (uint32_t)axes[axis].count;
    }
    return is_in_order ? nn_reshaped(at, source, wanted)
                       : nn_transposed(at, nn_reshaped(at, source, stored), order);
}
