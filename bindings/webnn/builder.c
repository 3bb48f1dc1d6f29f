/* The calls of nnapid_webnn.h. */
#include <nnapid.h>
#include <nnapid_webnn.h>
#include <stdlib.h>
#include <string.h>

#include "bindings/c/last_error.h"
#include "bindings/webnn/table.h"
#include "runtime/builder/quantization.h"
#include "server/protocol/message.h"
#include "server/protocol/report.h"

enum { NIBBLE_BITS = 4 };

typedef struct stand_in {
    const nb_value *value;
    const char *reason;
    const struct stand_in *next;
} stand_in;

struct nnapid_webnn_builder {
    nb_session session;
    nb_graph *graph; /* Made by the first call that needs it. */
    nb_values operands;
    const stand_in *stand_ins;
};

/* What nb_attempt hands to one of the functions below. */
typedef struct task {
    nnapid_webnn_builder *builder;
    webnn_call call;
    void (*work)(struct task *self);
    const char *method;
    const void *data;
    size_t size;
    nb_values results;
    nn_index_list inputs, outputs;
    const nn_model *model;
} task;

static void run_task(void *context) {
    task *self = context;
    nnapid_webnn_builder *builder = self->builder;
    if (!builder->graph) builder->graph = nb_new_graph(&builder->session);
    nb_check(&builder->session,
             nn_model_check_open(builder->graph->model, &builder->session.error));
    self->call.graph = builder->graph;
    self->call.operands = builder->operands;
    self->work(self);
}

static int attempt(task *self, const char *arguments) {
    self->call.arguments = json_tokener_parse(arguments);
    nb_session *session = &self->builder->session;
    int result = 0;
    if (!json_object_is_type(self->call.arguments, json_type_object))
        result = NN_REFUSE(BAD_DATA, "the arguments are not a JSON object");
    else if (!nb_attempt(session, run_task, self))
        result = nn_repeat_error(nn_last_error(), &session->error);
    json_object_put(self->call.arguments);
    return result;
}

/* An input, or a constant with the task's bytes. */
static nb_value *make_source(task *self, bool is_input) {
    webnn_call *call = &self->call;
    nb_graph *graph = call->graph;
    const webnn_type *type = webnn_data_type(call, "dataType");
    call->gives_nibbles = type->is_nibble;
    if (!is_input && webnn_argument(call, "value")) {
        if (type->is_nibble) WEBNN_REFUSE(call, "a constant of %s needs a buffer", type->name);
        return webnn_number(call, "value", type->code);
    }
    nn_shape shape = webnn_shape(call, "shape", type);
    size_t bytes = webnn_byte_length(type, &shape);
    if (!is_input && bytes != self->size)
        WEBNN_REFUSE(call, "it takes %zu bytes, not %zu", bytes, self->size);
    nn_tensor stored = type->is_nibble ? (nn_tensor){NN_U8, {1, {(uint32_t)bytes}}}
                                       : (nn_tensor){type->code, shape};
    nb_value *source = is_input
                           ? nb_input(graph, &stored)
                           : nb_new_constant(graph, nb_of_type(graph, stored.type), stored.shape);
    if (!is_input) memcpy(source->tensor.data, self->data, bytes);
    if (!type->is_nibble) return source;
    return nb_unpack_bits(graph, source, NIBBLE_BITS, type->code,
                          nb_int_list(graph, shape.rank, (const int32_t *)shape.dims));
}

static void add_operands(task *self) {
    webnn_call *call = &self->call;
    nb_session *session = call->graph->session;
    bool is_input = strcmp(self->method, "input") == 0;
    if (is_input || strcmp(self->method, "constant") == 0)
        nb_append(call->graph, &self->results, make_source(self, is_input));
    else
        self->results = webnn_apply(call, self->method);
    for (uint32_t i = 0; i < self->results.count; i++) {
        nb_value *result = self->results.items[i];
        const webnn_type *type = webnn_type_of(result->tensor.type, call->gives_nibbles);
        if (webnn_check_shape(type, &result->tensor.shape, &session->error))
            nb_check(session, nn_add_context(&session->error, "its result cannot be made"));
        result->note = (void *)type;
        nb_append(call->graph, &self->builder->operands, result);
    }
    if (!call->lacks_meaning) return;
    stand_in added = {self->results.items[0], call->lacks_meaning, self->builder->stand_ins};
    self->builder->stand_ins = nb_duplicate(session, &added, 1, sizeof added);
}

static json_object *describe_results(const task *self) {
    json_object *list = json_object_new_array();
    for (uint32_t i = 0; i < self->results.count; i++) {
        const nb_value *result = self->results.items[i];
        json_object *entry = json_object_new_object();
        nn_json_put_number(entry, "id", self->call.operands.count + i);
        nn_json_put_text(entry, "dataType", webnn_operand_type(result)->name);
        json_object *shape = nn_json_put(entry, "shape", json_object_new_array());
        for (uint32_t axis = 0; axis < result->tensor.shape.rank; axis++)
            nn_json_append(shape, json_object_new_int64(result->tensor.shape.dims[axis]));
        nn_json_append(list, entry);
    }
    return list;
}

int nnapid_webnn_add(nnapid_webnn_builder *builder, const char *method, const char *arguments,
                     const void *data, size_t size, char **results) {
    NN_NOT_NULL(builder);
    NN_NOT_NULL(method);
    NN_NOT_NULL(arguments);
    NN_NOT_NULL(results);
    if (size) NN_NOT_NULL(data);
    task self = {builder, .work = add_operands, .method = method, .data = data, .size = size};
    NN_TRY(attempt(&self, arguments));
    return nn_report_text(describe_results(&self), results, nn_last_error());
}

static void finish(task *self) {
    const webnn_call *call = &self->call;
    nb_graph *graph = call->graph;
    nb_values inputs = {0}, outputs = {0};
    for (uint32_t i = 0; i < self->inputs.count; i++) {
        nb_value *input = webnn_operand_with_id(call, self->inputs.items[i]);
        nb_value *packed = nb_operand_of(input, NNAPID_UNPACK_BITS, 0);
        nb_append(graph, &inputs, packed ? packed : input);
    }
    for (uint32_t i = 0; i < self->outputs.count; i++) {
        nb_value *output = webnn_operand_with_id(call, self->outputs.items[i]);
        bool is_nibble = webnn_operand_type(output)->is_nibble;
        nb_append(graph, &outputs, is_nibble ? nb_pack_bits(graph, output, NIBBLE_BITS) : output);
    }
    nb_drop_unused(graph, outputs);
    for (const stand_in *each = self->builder->stand_ins; each; each = each->next)
        for (uint32_t i = 0; i < graph->inputs.count; i++)
            if (graph->inputs.items[i] == each->value) WEBNN_REFUSE(call, "%s", each->reason);
    graph->inputs = inputs;
    self->model = nb_finish(graph, outputs);
}

int nnapid_webnn_finish(nnapid_webnn_builder *builder, uint32_t input_count, const uint32_t *inputs,
                        uint32_t output_count, const uint32_t *outputs,
                        ANeuralNetworksModel **model) {
    NN_NOT_NULL(model);
    *model = NULL;
    NN_NOT_NULL(builder);
    if (input_count) NN_NOT_NULL(inputs);
    NN_NOT_NULL(outputs);
    task self = {builder, .work = finish, .inputs = {(uint32_t *)inputs, input_count},
                 .outputs = {(uint32_t *)outputs, output_count}};
    NN_TRY(attempt(&self, "{}"));
    *model = (ANeuralNetworksModel *)nn_model_retain(self.model);
    return 0;
}

int nnapid_webnn_create(nnapid_webnn_builder **builder) {
    NN_NOT_NULL(builder);
    *builder = malloc(sizeof **builder);
    if (!*builder) return nn_out_of_memory(nn_last_error());
    /* The caller's own program decides how large the graph grows, and no file does. */
    **builder = (nnapid_webnn_builder){.session.budget = SIZE_MAX};
    return 0;
}

void nnapid_webnn_free(nnapid_webnn_builder *builder) {
    if (builder) nb_end_session(&builder->session);
    free(builder);
}

static void measure(task *self) {
    const webnn_type *type = webnn_data_type(&self->call, "dataType");
    nn_shape shape = webnn_shape(&self->call, "shape", type);
    self->size = webnn_byte_length(type, &shape);
}

int nnapid_webnn_measure(const char *descriptor, size_t *bytes) {
    NN_NOT_NULL(descriptor);
    NN_NOT_NULL(bytes);
    nnapid_webnn_builder builder = {.session.budget = SIZE_MAX};
    task self = {&builder, .work = measure};
    int result = attempt(&self, descriptor);
    nb_end_session(&builder.session);
    *bytes = self.size;
    return result;
}

int nnapid_webnn_limits(char **json) {
    NN_NOT_NULL(json);
    return nn_report_text(webnn_limits(), json, nn_last_error());
}
