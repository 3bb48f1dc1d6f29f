/* Shows how compile time grows with a graph's size, for graphs of three shapes. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <nnapid.h>

#include "runtime/model/control.h"

enum { CHANNELS = 8, ATTEMPTS = 7 };
typedef enum { CHAIN, RESIDUAL, FAN } topology;

static void require(int result) {
    if (!result) return;
    fprintf(stderr, "compile_time: %s\n", nnapid_last_error());
    exit(1);
}

typedef struct builder {
    ANeuralNetworksModel *model;
    uint32_t operands;
} builder;

static uint32_t add(builder *build, int32_t type, uint32_t rank, const uint32_t *dims,
                    const void *value, size_t bytes) {
    require(ANeuralNetworksModel_addOperand(build->model,
                                            &(ANeuralNetworksOperandType){type, rank, dims}));
    if (value)
        require(ANeuralNetworksModel_setOperandValue(build->model, (int32_t)build->operands, value,
                                                     bytes));
    return build->operands++;
}

static uint32_t add_floats(builder *build, uint32_t rank, const uint32_t *dims, bool is_constant) {
    static const float zeros[CHANNELS * CHANNELS];
    return add(build, ANEURALNETWORKS_TENSOR_FLOAT32, rank, dims, is_constant ? zeros : NULL,
               sizeof(float) * CHANNELS * (rank == 2 ? dims[0] : 1));
}

static uint32_t add_operation(builder *build, int32_t code, uint32_t count,
                              const uint32_t *inputs) {
    uint32_t output = add_floats(build, 2, (uint32_t[]){0, CHANNELS}, false);
    require(ANeuralNetworksModel_addOperation(build->model, code, count, inputs, 1, &output));
    return output;
}

/* Each layer is a fully connected one and a second operation. A fan's all stay alive to its end. */
static void build_graph(builder *build, topology shape, uint32_t operations) {
    uint32_t input = add_floats(build, 2, (uint32_t[]){4, CHANNELS}, false), last = input,
             layers = operations / 2;
    uint32_t zero = add(build, ANEURALNETWORKS_INT32, 0, NULL, &(int32_t){0}, sizeof(int32_t));
    uint32_t *results = calloc(layers + 1, sizeof *results);
    require(!results);
    for (uint32_t i = 0; i < layers; i++) {
        uint32_t filter = add_floats(build, 2, (uint32_t[]){CHANNELS, CHANNELS}, true);
        uint32_t bias = add_floats(build, 1, (uint32_t[]){CHANNELS}, true);
        uint32_t product = add_operation(build, ANEURALNETWORKS_FULLY_CONNECTED, 4,
                                         (uint32_t[]){last, filter, bias, zero});
        results[i] = last =
            shape == RESIDUAL
                ? add_operation(build, ANEURALNETWORKS_ADD, 3, (uint32_t[]){product, last, zero})
                : add_operation(build, ANEURALNETWORKS_TANH, 1, &product);
    }
    for (uint32_t i = layers; shape == FAN && i--;)
        last = add_operation(build, ANEURALNETWORKS_MAXIMUM, 2, (uint32_t[]){last, results[i]});
    free(results);
    require(ANeuralNetworksModel_identifyInputsAndOutputs(build->model, 1, &input, 1, &last));
}

/* From the first operand to the finished compilation. */
static uint64_t build_and_compile(topology shape, uint32_t operations) {
    builder build = {0};
    ANeuralNetworksCompilation *compilation;
    uint64_t start = nn_now_ns();
    require(ANeuralNetworksModel_create(&build.model));
    build_graph(&build, shape, shape == FAN ? operations * 2 / 3 : operations);
    require(ANeuralNetworksModel_finish(build.model));
    require(ANeuralNetworksCompilation_create(build.model, &compilation));
    require(ANeuralNetworksCompilation_finish(compilation));
    uint64_t taken = nn_now_ns() - start;
    ANeuralNetworksCompilation_free(compilation);
    ANeuralNetworksModel_free(build.model);
    return taken;
}

/* Each attempt has a process of its own, or small graphs alone would find their memory mapped. */
static double least_milliseconds(topology shape, uint32_t operations) {
    uint64_t best = UINT64_MAX, taken = 0;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        int ends[2];
        require(pipe(ends));
        if (fork() == 0) {
            taken = build_and_compile(shape, operations);
            _exit(write(ends[1], &taken, sizeof taken) < 0);
        }
        close(ends[1]);
        require(read(ends[0], &taken, sizeof taken) != sizeof taken || wait(NULL) < 0);
        close(ends[0]);
        if (taken < best) best = taken;
    }
    return (double)best / 1e6;
}

int main(void) {
    static const char *const names[] = {"chain", "residual", "all alive"};
    setenv("NNAPID_ADDRESS", "embedded", 1);
    build_and_compile(CHAIN, 2); /* Starts the engine. */
    puts("| Graph | 1,000 operations, ms | 10,000, ms | ratio |\n|---|--:|--:|--:|");
    for (topology shape = CHAIN; shape <= FAN; shape++) {
        double small = least_milliseconds(shape, 1000), large = least_milliseconds(shape, 10000);
        printf("| %s | %.2f | %.1f | %.1f |\n", names[shape], small, large, large / small);
    }
    return 0;
}
