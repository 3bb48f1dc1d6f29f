/* A model built by hand: two fully connected layers that compute exclusive or. xor.mjs is its twin.
 *
 *   cc xor.c $(pkg-config --cflags --libs nnapid) && ./a.out
 */
#include <NeuralNetworks.h>
#include <nnapid.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 4 };

typedef struct builder {
    ANeuralNetworksModel *model;
    uint32_t operand_count;
} builder;

static void check(int result) {
    if (result == ANEURALNETWORKS_NO_ERROR) return;
    fprintf(stderr, "%s: %s\n", nnapid_result_name(result), nnapid_last_error());
    exit(EXIT_FAILURE);
}

/* NNAPI copies only values of up to 128 bytes; a larger one must outlive the executions. */
static uint32_t add_operand(builder *graph, ANeuralNetworksOperandType type, const void *value,
                            size_t size) {
    uint32_t index = graph->operand_count++;
    check(ANeuralNetworksModel_addOperand(graph->model, &type));
    if (value) check(ANeuralNetworksModel_setOperandValue(graph->model, index, value, size));
    return index;
}

static ANeuralNetworksOperandType tensor(uint32_t rank, const uint32_t *dimensions) {
    return (ANeuralNetworksOperandType){ANEURALNETWORKS_TENSOR_FLOAT32, rank, dimensions, 0, 0};
}

/* Each unit has two weights and a bias. */
static uint32_t add_layer(builder *graph, uint32_t input, uint32_t units, const float *weights,
                          const float *biases) {
    const int32_t activation = ANEURALNETWORKS_FUSED_RELU;
    const ANeuralNetworksOperandType scalar = {.type = ANEURALNETWORKS_INT32};
    uint32_t inputs[4] = {input};
    inputs[1] =
        add_operand(graph, tensor(2, (uint32_t[]){units, 2}), weights, sizeof(float) * 2 * units);
    inputs[2] = add_operand(graph, tensor(1, &units), biases, sizeof(float) * units);
    inputs[3] = add_operand(graph, scalar, &activation, sizeof activation);
    uint32_t output = add_operand(graph, tensor(2, (uint32_t[]){ROWS, units}), NULL, 0);
    check(ANeuralNetworksModel_addOperation(graph->model, ANEURALNETWORKS_FULLY_CONNECTED, 4,
                                            inputs, 1, &output));
    return output;
}

int main(void) {
    builder graph = {0};
    check(ANeuralNetworksModel_create(&graph.model));
    uint32_t input = add_operand(&graph, tensor(2, (uint32_t[]){ROWS, 2}), NULL, 0);
    uint32_t hidden = add_layer(&graph, input, 2, (float[]){1, 1, 1, 1}, (float[]){0, -1});
    uint32_t output = add_layer(&graph, hidden, 1, (float[]){1, -2}, (float[]){0});
    check(ANeuralNetworksModel_identifyInputsAndOutputs(graph.model, 1, &input, 1, &output));
    check(ANeuralNetworksModel_finish(graph.model));

    ANeuralNetworksCompilation *compilation;
    check(ANeuralNetworksCompilation_create(graph.model, &compilation));
    check(ANeuralNetworksCompilation_finish(compilation));

    const float pairs[ROWS][2] = {{0, 0}, {0, 1}, {1, 0}, {1, 1}};
    float results[ROWS];
    ANeuralNetworksExecution *execution;
    check(ANeuralNetworksExecution_create(compilation, &execution));
    check(ANeuralNetworksExecution_setInput(execution, 0, NULL, pairs, sizeof pairs));
    check(ANeuralNetworksExecution_setOutput(execution, 0, NULL, results, sizeof results));
    check(ANeuralNetworksExecution_compute(execution));
    for (int i = 0; i < ROWS; i++) printf("%g xor %g = %g\n", pairs[i][0], pairs[i][1], results[i]);

    ANeuralNetworksExecution_free(execution);
    ANeuralNetworksCompilation_free(compilation);
    ANeuralNetworksModel_free(graph.model);
    return EXIT_SUCCESS;
}
