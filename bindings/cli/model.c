#include "bindings/cli/model.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "bindings/cli/text.h"

enum { TENSOR_ALIGNMENT = 64, FIRST_DYNAMIC_CAPACITY = 1 << 16 };

double cli_now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void reserve(cli_tensor *tensor, size_t capacity) {
    free(tensor->data);
    tensor->capacity = capacity;
    if (posix_memalign(&tensor->data, TENSOR_ALIGNMENT, capacity + 1)) cli_fail("out of memory");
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
        *tensor = (cli_tensor){cli_decode_string(source->name),
                               cli_element_of(type->type),
                               type->dimensionCount,
                               .scale = type->scale,
                               .zero_point = type->zeroPoint,
                               .is_dynamic = !source->bytes,
                               .bytes = source->bytes};
        memcpy(tensor->dimensions, type->dimensions, tensor->rank * sizeof(uint32_t));
        reserve(tensor, tensor->is_dynamic ? FIRST_DYNAMIC_CAPACITY : tensor->bytes);
    }
    return list;
}

static int open_file(const cli_options *options, nnapid_tflite **file) {
    const cli_shapes *given = &options->shapes;
    ANeuralNetworksOperandType shapes[CLI_MOST_SHAPES];
    for (uint32_t i = 0; i < given->count; i++)
        shapes[i] = (ANeuralNetworksOperandType){.dimensionCount = given->ranks[i],
                                                 .dimensions = given->dimensions[i]};
    nnapid_tflite_sizes sizes = {options->batch, given->count, shapes};
    return nnapid_tflite_open(options->model, &sizes, file);
}

cli_model cli_open_model(const cli_options *options) {
    cli_model model = {options};
    cli_check(open_file(options, &model.file), options->model);
    model.inputs = copy_tensors(model.file, nnapid_tflite_input);
    model.outputs = copy_tensors(model.file, nnapid_tflite_output);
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
    if (options->cache_directory) {
        /* Entries are matched by content, so the token need not tell models apart. */
        static const uint8_t token[ANEURALNETWORKS_BYTE_SIZE_OF_CACHE_TOKEN];
        cli_check(
            ANeuralNetworksCompilation_setCaching(compilation, options->cache_directory, token),
            NULL);
    }
    cli_check(ANeuralNetworksCompilation_finish(compilation), NULL);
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
        cli_check(ANeuralNetworksExecution_setInput(execution, (int32_t)i, NULL, input->data,
                                                    input->bytes),
                  input->name);
    }
    for (uint32_t i = 0; i < model->outputs.count + model->states.count; i++) {
        const cli_tensor *output = cli_either(model->outputs, model->next_states, i);
        cli_check(ANeuralNetworksExecution_setOutput(execution, (int32_t)i, NULL, output->data,
                                                     output->capacity),
                  output->name);
    }
}

static void discard_execution(cli_model *model) {
    ANeuralNetworksExecution_free(model->execution);
    model->execution = NULL;
}

/* Learns the shapes that depend on the data. True if some output needed more room. */
static bool fit_outputs(cli_model *model) {
    bool grew = false;
    for (int32_t i = 0; i < (int32_t)model->outputs.count; i++) {
        cli_tensor *output = &model->outputs.items[i];
        if (!output->is_dynamic) continue;
        /* These answer OUTPUT_INSUFFICIENT_SIZE along with the shape. */
        ANeuralNetworksExecution_getOutputOperandRank(model->execution, i, &output->rank);
        if (output->rank)
            ANeuralNetworksExecution_getOutputOperandDimensions(model->execution, i,
                                                                output->dimensions);
        output->bytes = output->element->size;
        for (uint32_t axis = 0; axis < output->rank; axis++)
            output->bytes *= output->dimensions[axis];
        if (output->bytes <= output->capacity) continue;
        reserve(output, output->bytes);
        grew = true;
    }
    return grew;
}

void cli_execute(cli_model *model) {
    for (;;) {
        if (!model->execution) prepare_execution(model);
        int result = model->burst
                         ? ANeuralNetworksExecution_burstCompute(model->execution, model->burst)
                         : ANeuralNetworksExecution_compute(model->execution);
        if (result != ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE) cli_check(result, NULL);
        if (!fit_outputs(model)) {
            cli_check(result, NULL);
            return;
        }
        discard_execution(model);
    }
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
    cli_tensors lists[] = {model->inputs, model->outputs, model->states, model->next_states};
    for (size_t i = 0; i < CLI_COUNT(lists); i++) {
        for (uint32_t j = 0; j < lists[i].count; j++) {
            free(lists[i].items[j].name);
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
