#include "bindings/cli/model.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "bindings/cli/metadata.h"
#include "bindings/cli/progress.h"
#include "bindings/cli/text.h"

double cli_now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

typedef const nnapid_tflite_tensor *tensor_getter(const nnapid_tflite *, uint32_t);

static cli_tensors copy_tensors(const nnapid_tflite *file, tensor_getter *get) {
    cli_tensors list = {0};
    while (get(file, list.count)) list.count++;
    list.items = cli_allocate(list.count, sizeof *list.items);
    for (uint32_t i = 0; i < list.count; i++) {
        const nnapid_tflite_tensor *source = get(file, i);
        const ANeuralNetworksOperandType *type = &source->type;
        cli_tensor *tensor = &list.items[i];
        *tensor = (cli_tensor){.name = cli_decode_string(source->name),
                               .alias = source->alias ? cli_decode_string(source->alias) : NULL,
                               .element = cli_element_of(type->type),
                               .scale = type->scale,
                               .zero_point = type->zeroPoint,
                               .open_axes = source->shape_signature ? 0 : UINT32_MAX,
                               .is_dynamic = !source->is_settled};
        for (uint32_t axis = 0; source->shape_signature && axis < type->dimensionCount; axis++)
            tensor->open_axes |= (uint32_t)(source->shape_signature[axis] < 0) << axis;
        cli_reshape(tensor, type->dimensionCount, type->dimensions);
    }
    return list;
}

/* A folder numbers the states, so all that use it must count them alike. */
static void require_same_states(const nnapid_tflite *first, const nnapid_tflite *other) {
    for (uint32_t i = 0; nnapid_tflite_state(first, i) || nnapid_tflite_state(other, i); i++) {
        const nnapid_tflite_tensor *a = nnapid_tflite_state(first, i),
                                   *b = nnapid_tflite_state(other, i);
        if (!a || !b || strcmp(a->name, b->name) != 0)
            cli_fail(
                "this signature has other states than the model's first, so --state-dir cannot "
                "carry them");
    }
}

static int open_file(const cli_options *options, nnapid_tflite **file) {
    const cli_shapes *given = &options->shapes;
    ANeuralNetworksOperandType shapes[CLI_MOST_SHAPES];
    for (uint32_t i = 0; i < given->count; i++)
        shapes[i] = (ANeuralNetworksOperandType){.dimensionCount = given->ranks[i],
                                                 .dimensions = given->dimensions[i]};
    nnapid_tflite_sizes sizes = {options->batch, given->count, shapes};
    if (!options->signature) return nnapid_tflite_open(options->model, &sizes, file);
    nnapid_tflite *first;
    int code = nnapid_tflite_open(options->model, NULL, &first);
    if (!code) code = nnapid_tflite_open_signature(first, options->signature, &sizes, file);
    if (!code && options->state_directory) require_same_states(first, *file);
    nnapid_tflite_free(first);
    return code;
}

cli_model cli_open_model(const cli_options *options) {
    cli_model model = {options};
    cli_begin_stage(CLI_READING);
    cli_check(open_file(options, &model.file), options->model);
    cli_end_stage();
    model.signatures = json_object_new_array();
    for (const char *name;
         (name = nnapid_tflite_signature(model.file, (uint32_t)cli_length(model.signatures)));) {
        char *text = cli_decode_string(name);
        json_object_array_add(model.signatures, json_object_new_string(text));
        free(text);
    }
    model.inputs = copy_tensors(model.file, nnapid_tflite_input);
    model.outputs = copy_tensors(model.file, nnapid_tflite_output);
    model.metadata = cli_read_metadata(model.file, model.inputs, model.outputs);
    model.states = copy_tensors(model.file, nnapid_tflite_state);
    model.next_states = copy_tensors(model.file, nnapid_tflite_state);
    for (const cli_tensor *state = model.states.items;
         state < model.states.items + model.states.count; state++)
        for (size_t i = 0; i < cli_element_count(state); i++) cli_store_real(state, i, 0);
    return model;
}

const ANeuralNetworksDevice *cli_find_device(const char *wanted) {
    for (uint32_t index = 0;; index++) {
        ANeuralNetworksDevice *device;
        const char *name;
        cli_check(ANeuralNetworks_getDevice(index, &device), wanted);
        cli_check(ANeuralNetworksDevice_getName(device, &name), wanted);
        if (strcmp(name, wanted) == 0) return device;
    }
}

void cli_compile_model(cli_model *model) {
    const cli_options *options = model->options;
    const ANeuralNetworksDevice *device = cli_find_device(cli_devices[options->device]);
    cli_check(ANeuralNetworksCompilation_createForDevices(nnapid_tflite_model(model->file), &device,
                                                          1, &model->compilation),
              NULL);
    ANeuralNetworksCompilation *compilation = model->compilation;
    cli_check(nnapid_compilation_set_precision(compilation, options->precision), NULL);
    cli_check(nnapid_compilation_set_threads(compilation, options->threads), NULL);
    if (options->low_power)
        cli_check(
            ANeuralNetworksCompilation_setPreference(compilation, ANEURALNETWORKS_PREFER_LOW_POWER),
            NULL);
    cli_begin_stage(CLI_COMPILING);
    cli_check(ANeuralNetworksCompilation_finish(compilation), NULL);
    cli_end_stage();
    nnapid_tflite_free(model->file);
    model->file = NULL;
    if (options->burst) cli_check(ANeuralNetworksBurst_create(compilation, &model->burst), NULL);
}

static void prepare_execution(cli_model *model) {
    cli_check(ANeuralNetworksExecution_create(model->compilation, &model->execution), NULL);
    ANeuralNetworksExecution *execution = model->execution;
    cli_check(ANeuralNetworksExecution_setReusable(execution, true), NULL);
    cli_check(
        ANeuralNetworksExecution_setLoopTimeout(execution, ANeuralNetworks_getMaximumLoopTimeout()),
        NULL);
    cli_check(nnapid_execution_set_profiling(execution, model->is_profiling), NULL);
    for (uint32_t i = 0; i < model->inputs.count + model->states.count; i++) {
        const cli_tensor *input = cli_either(model->inputs, model->states, i);
        cli_check(
            nnapid_execution_set_input_shape(execution, (int32_t)i, input->rank, input->dimensions),
            input->name);
        cli_check(ANeuralNetworksExecution_setInput(execution, (int32_t)i, NULL, input->data,
                                                    input->bytes),
                  input->name);
    }
    for (uint32_t i = 0; i < model->outputs.count + model->states.count; i++) {
        const cli_tensor *output = cli_either(model->outputs, model->next_states, i);
        cli_check(ANeuralNetworksExecution_setOutput(execution, (int32_t)i, NULL, output->data,
                                                     output->open_axes ? output->capacity
                                                                       : output->bytes),
                  output->name);
        if (output->is_dynamic)
            cli_check(nnapid_execution_let_output_grow(execution, (int32_t)i), output->name);
    }
}

static void discard_execution(cli_model *model) {
    ANeuralNetworksExecution_free(model->execution);
    model->execution = NULL;
    model->has_stale_room = false;
}

/* True if the output has moved to larger room. */
static bool collect_output(const cli_model *model, int32_t index) {
    cli_tensor *output = &model->outputs.items[index];
    uint32_t rank, dimensions[CLI_MOST_RANK];
    const void *grown;
    size_t bytes;
    cli_check(ANeuralNetworksExecution_getOutputOperandRank(model->execution, index, &rank), NULL);
    cli_check(
        ANeuralNetworksExecution_getOutputOperandDimensions(model->execution, index, dimensions),
        NULL);
    cli_check(nnapid_execution_get_grown_output(model->execution, index, &grown, &bytes), NULL);
    cli_reshape(output, rank, dimensions);
    if (grown) memcpy(output->data, grown, bytes);
    return grown;
}

void cli_execute(cli_model *model) {
    if (model->has_stale_room) discard_execution(model);
    if (!model->execution) prepare_execution(model);
    if (!model->has_run) cli_begin_stage(CLI_FIRST_RUN);
    cli_check(model->burst ? ANeuralNetworksExecution_burstCompute(model->execution, model->burst)
                           : ANeuralNetworksExecution_compute(model->execution),
              NULL);
    cli_end_stage();
    model->has_run = true;
    for (uint32_t i = 0; i < model->outputs.count; i++)
        if (model->outputs.items[i].is_dynamic)
            model->has_stale_room |= collect_output(model, (int32_t)i);
}

void cli_start_profiling(cli_model *model) {
    discard_execution(model);
    model->is_profiling = true;
}

void cli_close_model(cli_model *model) {
    discard_execution(model);
    ANeuralNetworksBurst_free(model->burst);
    ANeuralNetworksCompilation_free(model->compilation);
    nnapid_tflite_free(model->file);
    json_object_put(model->signatures);
    json_object_put(model->metadata);
    cli_tensors lists[] = {model->inputs, model->outputs, model->states, model->next_states};
    for (size_t i = 0; i < CLI_COUNT(lists); i++) {
        for (uint32_t j = 0; j < lists[i].count; j++) {
            free(lists[i].items[j].name);
            free(lists[i].items[j].alias);
            free(lists[i].items[j].data);
        }
        free(lists[i].items);
    }
}

json_object *cli_describe_engine(void) {
    char *text;
    cli_check(nnapid_status(&text), NULL);
    json_object *status = cli_take_json(text), *engine = json_object_get(cli_get(status, "engine"));
    if (!engine) cli_fail("the status does not describe the engine");
    json_object_object_add(engine, "mode", json_object_get(cli_get(status, "mode")));
    json_object_put(status);
    return engine;
}

json_object *cli_describe_plan(const cli_model *model) {
    char *text;
    cli_check(nnapid_compilation_describe(model->compilation, &text), NULL);
    json_object *plan = cli_take_json(text), *steps = cli_get(plan, "steps");
    uint64_t total = 0;
    for (size_t i = 0; i < cli_length(steps); i++)
        total +=
            json_object_get_uint64(cli_get(json_object_array_get_idx(steps, i), "multiply_adds"));
    json_object_object_add(plan, "multiply_adds", json_object_new_uint64(total));
    return plan;
}
