#include "runtime/builder/batch.h"

#include "runtime/builder/samples_apart.h"
#include "runtime/builder/shapes.h"
#include "runtime/model/call.h"

/* What has become of one of the model's operands. It is common to all samples, or else has one or
 * both of the other forms. */
typedef struct operand_forms {
    nb_value *common;
    nb_value *whole;   /* The samples end to end on the first axis. */
    nb_value **pieces; /* One for each sample. */
    bool is_ragged;    /* Its shape may differ from sample to sample. */
} operand_forms;

typedef struct batcher {
    nb_graph *graph;
    const nn_model *model;
    nb_batching batching;
    operand_forms *forms;
    /* The operation at hand. */
    const nn_operation *operation;
    nn_call call;
    bool *differs; /* For each of its inputs: from sample to sample. */
} batcher;

static const nn_shape *shape_of(const batcher *self, uint32_t operand) {
    return &self->model->operands[operand].tensor.shape;
}

static nn_shape whole_shape(const batcher *self, uint32_t operand) {
    nn_shape shape = *shape_of(self, operand);
    uint32_t samples = self->batching.samples, first = shape.rank ? shape.dims[0] : 1;
    if (shape.unranked || (first != NN_UNKNOWN_SIZE && first % samples))
        nb_refuse(self->graph->session, "a tensor of shape %s does not divide into samples",
                  nn_shape_text(&shape).text);
    if (!shape.rank) shape.rank = 1;
    if (first != NN_UNKNOWN_SIZE)
        shape.dims[0] =
            (uint32_t)nb_narrow(self->graph, (int64_t)(first / samples) * self->batching.count);
    return shape;
}

static operand_forms *forms_of(const batcher *self, uint32_t index) {
    operand_forms *forms = &self->forms[index];
    const nn_operand *operand = &self->model->operands[index];
    if (!forms->common && operand->lifetime >= NN_CONSTANT)
        forms->common = nb_stored_constant(self->graph, operand->tensor, operand->keeper);
    return forms;
}

static nb_value *piece_of(const batcher *self, uint32_t operand, uint32_t sample) {
    operand_forms *forms = forms_of(self, operand);
    if (forms->common) return forms->common;
    if (!forms->pieces) {
        nb_graph *graph = self->graph;
        nb_values pieces = nb_split(graph, forms->whole, 0, nb_narrow(graph, self->batching.count));
        nn_shape shape = *shape_of(self, operand);
        for (uint32_t i = 0; i < pieces.count; i++)
            pieces.items[i] = shape.rank ? nb_refine(graph, pieces.items[i], shape)
                                         : nb_reshape(graph, pieces.items[i], shape);
        forms->pieces = pieces.items;
    }
    return forms->pieces[sample];
}

static nb_value *whole_of(const batcher *self, uint32_t operand) {
    nb_graph *graph = self->graph;
    operand_forms *forms = forms_of(self, operand);
    if (forms->whole) return forms->whole;
    if (forms->is_ragged)
        nb_refuse(graph->session,
                  "an output's size depends on the data, so samples cannot share it");
    nn_shape shape = whole_shape(self, operand);
    nb_values pieces = nb_new_values(graph, self->batching.count);
    for (uint32_t i = 0; i < pieces.count; i++) {
        pieces.items[i] = piece_of(self, operand, i);
        if (!shape_of(self, operand)->rank) pieces.items[i] = nb_expand(graph, pieces.items[i], 0);
    }
    return forms->whole = nb_refine(graph, nb_concatenate(graph, pieces, 0), shape);
}

static nb_values emit(const batcher *self, nb_values inputs) {
    nb_values like = nb_new_values(self->graph, self->call.output_count);
    for (uint32_t i = 0; i < like.count; i++)
        like.items[i] = nb_new_value(self->graph, self->call.outputs[i]);
    return nb_emit_many(self->graph, self->call.definition->code, inputs, like);
}

static nb_values emit_for_sample(const batcher *self, uint32_t sample) {
    const nn_operation *operation = self->operation;
    nb_values inputs = nb_new_values(self->graph, operation->inputs.count);
    for (uint32_t i = 0; i < inputs.count; i++)
        inputs.items[i] = piece_of(self, operation->inputs.items[i], sample);
    nb_values outputs = emit(self, inputs);
    for (uint32_t i = 0; i < outputs.count; i++)
        nb_refine(self->graph, outputs.items[i], self->call.outputs[i].shape);
    return outputs;
}

static void take_turns(const batcher *self, bool is_ragged) {
    const nn_index_list *outputs = &self->operation->outputs;
    for (uint32_t sample = 0; sample < self->batching.count; sample++) {
        nb_values results = emit_for_sample(self, sample);
        for (uint32_t i = 0; i < outputs->count; i++) {
            operand_forms *forms = &self->forms[outputs->items[i]];
            if (!sample) forms->pieces = nb_new_values(self->graph, self->batching.count).items;
            forms->pieces[sample] = results.items[i];
            forms->is_ragged = is_ragged && !nb_is_known(results.items[i]);
        }
    }
}

static void take_all_at_once(void *context) {
    const batcher *self = context;
    nb_graph *graph = self->graph;
    const nn_index_list *reads = &self->operation->inputs, *writes = &self->operation->outputs;
    nb_values inputs = nb_new_values(graph, reads->count), results;
    for (uint32_t i = 0; i < inputs.count; i++)
        inputs.items[i] =
            self->differs[i] ? whole_of(self, reads->items[i]) : piece_of(self, reads->items[i], 0);
    if (nb_only_reshapes(&self->call)) {
        results = nb_new_values(graph, 1);
        results.items[0] = nb_reshape(graph, inputs.items[0], whole_shape(self, writes->items[0]));
    } else {
        results = emit(self, inputs);
    }
    for (uint32_t i = 0; i < results.count; i++)
        nb_refine(graph, results.items[i], whole_shape(self, writes->items[i]));
    for (uint32_t i = 0; i < results.count; i++)
        self->forms[writes->items[i]].whole = results.items[i];
}

static void rewrite(batcher *self, const nn_operation *operation) {
    nb_session *session = self->graph->session;
    size_t count = (size_t)operation->inputs.count + operation->outputs.count;
    nn_tensor *tensors = nb_allocate(session, count, sizeof *tensors);
    self->operation = operation;
    self->call = nn_model_call(self->model, operation, tensors, &session->error);
    self->differs = nb_allocate(session, count, sizeof *self->differs);
    bool any_differs = operation->definition->is_random;
    bool is_ragged = operation->definition->shapes_depend_on_data;
    for (uint32_t i = 0; i < operation->inputs.count; i++) {
        const operand_forms *forms = forms_of(self, operation->inputs.items[i]);
        bool is_shape_only = nn_input_rule(&self->call, i)->flags & NN_SHAPE_ONLY;
        self->differs[i] = !forms->common && (forms->is_ragged || !is_shape_only);
        any_differs |= self->differs[i];
        is_ragged |= forms->is_ragged || (self->differs[i] && nn_input_steers(&self->call, i));
    }
    if (!any_differs) {
        nb_values results = emit_for_sample(self, 0);
        for (uint32_t i = 0; i < results.count; i++)
            self->forms[operation->outputs.items[i]].common = results.items[i];
        return;
    }
    if (!is_ragged && nb_keeps_samples_apart(&self->call, self->differs) &&
        nb_attempt(session, take_all_at_once, self))
        return;
    if (session->fatal) nb_unwind(session);
    if (!self->batching.may_take_turns)
        nb_refuse(session, "its %s may mix the samples", operation->definition->name);
    take_turns(self, is_ragged);
}

static bool counts_samples(const batcher *self, uint32_t operand) {
    const nn_shape *shape = shape_of(self, operand);
    return !shape->rank || shape->dims[0] == self->batching.samples;
}

static void declare_input(const batcher *self, uint32_t operand, bool takes_batch) {
    nb_graph *graph = self->graph;
    nn_tensor tensor = self->model->operands[operand].tensor;
    if (!takes_batch) {
        self->forms[operand].common = nb_input(graph, &tensor);
        return;
    }
    nn_shape whole = whole_shape(self, operand), sample = tensor.shape;
    tensor.shape = whole;
    if (!counts_samples(self, operand)) {
        sample.dims[0] /= self->batching.samples;
        tensor.shape = nb_with_axis(graph, sample, 0, self->batching.count);
    }
    nb_value *input = nb_input(graph, &tensor);
    self->forms[operand].whole =
        counts_samples(self, operand) ? input : nb_reshape(graph, input, whole);
}

static nb_value *give_output(const batcher *self, uint32_t operand) {
    nb_graph *graph = self->graph;
    uint32_t samples = self->batching.samples, first = shape_of(self, operand)->dims[0];
    if (forms_of(self, operand)->common && samples > 1)
        nb_refuse(graph->session, "one of its outputs does not follow from the samples");
    nb_value *whole = whole_of(self, operand);
    if (counts_samples(self, operand)) return whole;
    nn_shape shape = nb_with_axis(graph, whole->tensor.shape, 0, self->batching.count);
    shape.dims[1] = first == NN_UNKNOWN_SIZE ? first : first / samples;
    nb_value *sizes = NB_JOIN(graph, nb_int_list(graph, 2, (const int32_t *)shape.dims),
                              nb_sizes_of(graph, whole, 1, shape.rank - 1));
    return nb_refine(graph, nb_reshape_to(graph, whole, sizes), shape);
}

nb_values nb_batch(nb_graph *graph, const nn_model *model, nb_batching batching) {
    batcher self = {graph, model, batching,
                    nb_allocate(graph->session, model->operand_count, sizeof *self.forms)};
    for (uint32_t i = 0; i < model->inputs.count; i++)
        declare_input(&self, model->inputs.items[i], batching.takes_batch[i]);
    for (uint32_t i = 0; i < model->order.count; i++)
        rewrite(&self, &model->operations[model->order.items[i]]);
    nb_values outputs = nb_new_values(graph, model->outputs.count);
    for (uint32_t i = 0; i < outputs.count; i++)
        outputs.items[i] = give_output(&self, model->outputs.items[i]);
    return outputs;
}
