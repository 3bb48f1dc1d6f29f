#include "bindings/c/tests/dense.h"

#include <stdlib.h>

#define LIST(...) sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t), ((uint32_t[]){__VA_ARGS__})

static void add_operand(ANeuralNetworksModel *model, int32_t code, uint32_t rank,
                        const uint32_t *dimensions) {
    ANeuralNetworksOperandType type = {code, rank, dimensions};
    MUST(ANeuralNetworksModel_addOperand(model, &type));
}

/* Frees the model. The compilation is not yet finished. */
static ANeuralNetworksCompilation *prepare(ANeuralNetworksModel *model, int priority) {
    const ANeuralNetworksDevice *device;
    ANeuralNetworksCompilation *compilation;
    MUST(ANeuralNetworksModel_finish(model));
    MUST(ANeuralNetworks_getDevice(0, (ANeuralNetworksDevice **)&device));
    MUST(ANeuralNetworksCompilation_createForDevices(model, &device, 1, &compilation));
    MUST(ANeuralNetworksCompilation_setPriority(compilation, priority));
    ANeuralNetworksModel_free(model);
    return compilation;
}

static void fill(float *values, size_t count, uint32_t seed) {
    for (size_t i = 0; i < count; i++) values[i] = (float)(rand_r(&seed) % 15 - 7);
}

int dense_try_compile(uint32_t size, uint32_t seed, int priority, dense *made) {
    size_t weight_count = (size_t)size * size;
    float *weights = malloc((weight_count + size) * sizeof *weights);
    if (!weights) err(1, "malloc");
    fill(weights, weight_count + size, seed);
    ANeuralNetworksModel *model;
    MUST(ANeuralNetworksModel_create(&model));
    add_operand(model, ANEURALNETWORKS_TENSOR_FLOAT32, LIST(1, size));
    add_operand(model, ANEURALNETWORKS_TENSOR_FLOAT32, LIST(size, size));
    add_operand(model, ANEURALNETWORKS_TENSOR_FLOAT32, LIST(size));
    add_operand(model, ANEURALNETWORKS_INT32, 0, NULL);
    add_operand(model, ANEURALNETWORKS_TENSOR_FLOAT32, LIST(1, size));
    MUST(ANeuralNetworksModel_setOperandValue(model, 1, weights, weight_count * sizeof(float)));
    MUST(ANeuralNetworksModel_setOperandValue(model, 2, weights + weight_count,
                                              size * sizeof(float)));
    MUST(ANeuralNetworksModel_setOperandValue(model, 3, &(int32_t){0}, sizeof(int32_t)));
    MUST(ANeuralNetworksModel_addOperation(model, ANEURALNETWORKS_FULLY_CONNECTED, LIST(0, 1, 2, 3),
                                           LIST(4)));
    MUST(ANeuralNetworksModel_identifyInputsAndOutputs(model, LIST(0), LIST(4)));
    *made = (dense){size, weights, prepare(model, priority)};
    return ANeuralNetworksCompilation_finish(made->compilation);
}

dense dense_compile(uint32_t size, uint32_t seed, int priority) {
    dense made;
    MUST(dense_try_compile(size, seed, priority, &made));
    return made;
}

void dense_free(dense *model) {
    ANeuralNetworksCompilation_free(model->compilation);
    free(model->weights);
}

void dense_fill_input(const dense *model, uint32_t seed, float *input) {
    fill(input, model->size, seed);
}

bool dense_is_right(const dense *model, const float *input, const float *output) {
    size_t size = model->size;
    for (size_t unit = 0; unit < size; unit++) {
        float sum = model->weights[size * size + unit];
        for (size_t i = 0; i < size; i++) sum += model->weights[unit * size + i] * input[i];
        if (output[unit] != sum) return false;
    }
    return true;
}

int dense_run(const dense *model, uint32_t seed, ANeuralNetworksBurst *burst) {
    float input[DENSE_MAX_SIZE], output[DENSE_MAX_SIZE] = {0};
    dense_fill_input(model, seed, input);
    ANeuralNetworksExecution *execution;
    MUST(ANeuralNetworksExecution_create(model->compilation, &execution));
    MUST(ANeuralNetworksExecution_setInput(execution, 0, NULL, input, model->size * sizeof(float)));
    MUST(ANeuralNetworksExecution_setOutput(execution, 0, NULL, output,
                                            model->size * sizeof(float)));
    MUST(ANeuralNetworksExecution_setTimeout(execution, model->timeout_ns));
    int code = burst ? ANeuralNetworksExecution_burstCompute(execution, burst)
                     : ANeuralNetworksExecution_compute(execution);
    ANeuralNetworksExecution_free(execution);
    if (!code && !dense_is_right(model, input, output)) errx(1, "a wrong answer");
    return code;
}
