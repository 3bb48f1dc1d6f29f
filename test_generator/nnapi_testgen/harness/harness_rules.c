#include "harness_rules.h"

static const uint32_t sum_length = SUM_LENGTH;
const ANeuralNetworksOperandType sum_vector = {ANEURALNETWORKS_TENSOR_FLOAT32, 1, &sum_length};

static void *kept(const void *bytes, size_t size) {
    return memcpy(borrow(size, 1), bytes, size);
}

#define KEEP(type, ...) ((type *)kept((type[]){__VA_ARGS__}, sizeof(type[]){__VA_ARGS__}))

#define VECTOR(name, lifetime) {name, ANEURALNETWORKS_TENSOR_FLOAT32, lifetime, {&sum_length, 1}}
static const Operand operands[] = {
    VECTOR("a", SUBGRAPH_INPUT),
    VECTOR("b", SUBGRAPH_INPUT),
    {"activation", ANEURALNETWORKS_INT32, CONSTANT_COPY, .value = VALUES(int32_t, 0), .length = 4},
    VECTOR("sum", SUBGRAPH_OUTPUT),
};
static const Operation addition = {ANEURALNETWORKS_ADD, INDEXES(SUM_A, SUM_B, SUM_ACTIVATION),
                                   INDEXES(SUM_RESULT), "ADD"};
static const Graph graph = {
    {operands, SUM_OPERAND_COUNT}, {&addition, 1}, INDEXES(SUM_A, SUM_B), INDEXES(SUM_RESULT)};
static const Dimensions shapes[] = {{0, {&sum_length, 1}}, {1, {&sum_length, 1}}};
static const ENTRY(float) terms[] = {{0, VALUES(float, 1, 2, 3, 4), SUM_LENGTH},
                                     {1, VALUES(float, 10, 20, 30, 40), SUM_LENGTH}};
static const ENTRY(float) result = {0, VALUES(float, 11, 22, 33, 44), SUM_LENGTH};
static const OutputCheck closeness = {.absolute = 0.01};

const TestCase sum = {
    .name = "sum",
    .graphs = {&graph, 1},
    .inputs = {.operandDimensions = {shapes, 2}, .float32Operands = {terms, 2}},
    .expected = {.operandDimensions = {shapes, 1}, .float32Operands = {&result, 1}},
    .checks = &closeness,
};

const TestCase *new_sum(uint32_t length, uint32_t declared_length, int seed, bool has_constant) {
    float *a = borrow(3 * (size_t)length, sizeof *a), *b = a + length, *total = b + length;
    for (uint32_t i = 0; i < length; i++) {
        a[i] = (float)((i + (uint32_t)seed) % 251);
        b[i] = (float)((3 * i + 7 * (uint32_t)seed) % 509);
        total[i] = a[i] + b[i];
    }
    Operand *own = kept(operands, sizeof operands);
    own[SUM_A].dimensions = own[SUM_B].dimensions = own[SUM_RESULT].dimensions =
        (Indexes){KEEP(uint32_t, declared_length), 1};
    Graph *own_graph = KEEP(Graph, graph);
    own_graph->operands.items = own;
    if (has_constant) {
        own[SUM_B].lifetime = CONSTANT_COPY;
        own[SUM_B].value = b;
        own[SUM_B].length = length * sizeof *b;
        own_graph->inputs.count = 1;
    }
    Indexes shape = {KEEP(uint32_t, length), 1};
    TestCase *test = KEEP(TestCase, sum);
    test->graphs.items = own_graph;
    test->inputs.operandDimensions.items = test->expected.operandDimensions.items =
        KEEP(Dimensions, {0, shape}, {1, shape});
    test->inputs.float32Operands.items = KEEP(ENTRY(float), {0, a, length}, {1, b, length});
    test->expected.float32Operands.items = KEEP(ENTRY(float), {0, total, length});
    return test;
}

Trial open_on_one_device(const TestCase *test) {
    Trial trial = {test, AS_WRITTEN, supported_model(test, AS_WRITTEN)};
    Devices devices = devices_under_test();
    FOR_EACH (device, devices)
        if (device_supports(trial, *device)) return reopen_trial(trial, *device);
    skip("the library lists no device");
}
