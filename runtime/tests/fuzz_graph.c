/* libFuzzer on graphs through validation, compilation and execution on both devices.
 *
 * Each graph first runs with unknown result shapes, as a client may leave them, and then with the
 * shapes that this revealed, so that the compiler plans and fuses it. A graph with no floating
 * point must give the same bytes on both devices. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "runtime/executor/engine.h"
#include "runtime/ops/table.h"
#include "runtime/tests/sketch.h"

enum { ALLOWANCE_BYTES = 32 << 20, UNKNOWN_OUTPUT_BYTES = 1 << 16 };
enum { MOST_TABLE_ENTRIES = 256, MOST_ROWS = 32 };
static const uint64_t DEADLINE_NS = 30000000, LOOP_TIMEOUT_NS = 1000000;
/* Of processor time, which a busy machine does not stretch. */
static const clock_t LONGEST_RUN = 2 * CLOCKS_PER_SEC;

static nn_engine *engine;
static bool has_run[MOST_TABLE_ENTRIES];

/* Many operations share their code, so coverage alone would not reward reaching each in each type.
 */
__attribute__((
    used,
    section("__libfuzzer_extra_counters"))) static uint8_t successes[MOST_TABLE_ENTRIES][MOST_ROWS];

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

typedef struct outcome {
    nn_argument outputs[SKETCH_MOST_OPERANDS];
    void *rooms[SKETCH_MOST_OPERANDS];
    uint32_t count;
    int status;
} outcome;

static void require(bool condition, const char *what) {
    if (condition) return;
    fprintf(stderr, "fuzz_graph: %s\n", what);
    abort();
}

/* Every buffer ends where its allocation does, so that AddressSanitizer guards it. */
static void make_outputs(const sketch *graph, const nn_model *model, outcome *result) {
    result->count = model->outputs.count;
    for (uint32_t i = 0; i < result->count; i++) {
        const nn_tensor *declared = &model->operands[model->outputs.items[i]].tensor;
        size_t length = nn_shape_is_known(&declared->shape) ? nn_tensor_bytes(declared) : SIZE_MAX;
        if (length > UNKNOWN_OUTPUT_BYTES) length = UNKNOWN_OUTPUT_BYTES;
        result->rooms[i] = calloc(1, length + graph->misaligned);
        result->outputs[i] = (nn_argument){(char *)result->rooms[i] + graph->misaligned, length};
    }
}

static int execute(const sketch *graph, const nn_model *model, nn_compilation *compilation,
                   outcome *result, nn_error *error) {
    nn_argument inputs[SKETCH_MOST_OPERANDS];
    for (uint32_t i = 0; i < model->inputs.count; i++) {
        const sketch_operand *input = &graph->operands[model->inputs.items[i]];
        inputs[i] = (nn_argument){input->tensor.data, input->bytes, .shape = input->tensor.shape};
        if (input->tensor.omitted) inputs[i] = (nn_argument){.omitted = true};
    }
    make_outputs(graph, model, result);
    nn_control control = {.deadline_ns = nn_deadline_after(DEADLINE_NS)};
    nn_request request = {inputs,        result->outputs, model->inputs.count,
                          result->count, LOOP_TIMEOUT_NS, &control};
    return nn_execute(compilation, &request, error);
}

static void run(const sketch *graph, const nn_model *model, nn_device device, outcome *result) {
    nn_allowance allowance = {.limit = ALLOWANCE_BYTES};
    nn_compile_options options = {device, graph->low_power, graph->precision, graph->threads,
                                  .allowance = &allowance};
    nn_control control = {.deadline_ns = nn_deadline_after(DEADLINE_NS)};
    nn_compilation *compilation = NULL;
    nn_error error = {0};
    clock_t start = clock();
    result->count = 0;
    result->status = nn_compile(engine, model, &options, &control, &compilation, &error);
    if (result->status == 0) {
        result->status = execute(graph, model, compilation, result, &error);
        nn_compilation_release(compilation);
    }
    require(result->status == 0 || error.message[0], "a failure has no message");
    require(clock() - start < LONGEST_RUN, "the work went on long after its deadline");
    require(atomic_load(&allowance.used) == 0, "part of the allowance was never returned");
}

static void discard(outcome *result) {
    for (uint32_t i = 0; i < result->count; i++) free(result->rooms[i]);
}

static void compare(const nn_model *model, const outcome *expected, const outcome *actual) {
    bool exact = true;
    for (uint32_t i = 0; i < model->operand_count; i++) {
        const nn_type_traits *type = nn_type(model->operands[i].tensor.type);
        if (type->is_tensor && type->is_float) exact = false;
    }
    for (uint32_t i = 0; exact && i < expected->count; i++) {
        const nn_argument *a = &expected->outputs[i], *b = &actual->outputs[i];
        nn_tensor output = {model->operands[model->outputs.items[i]].tensor.type, a->shape};
        require(nn_shape_equal(&a->shape, &b->shape), "the devices give different shapes");
        require(memcmp(a->data, b->data, nn_tensor_bytes(&output)) == 0,
                "the devices give different integers");
    }
}

/* Notes the shapes that the reference device found, and gives whether it succeeded. */
static bool run_on_both(sketch *graph) {
    static outcome reference, tuned;
    nn_error error = {0};
    nn_model *model = nn_model_create();
    if (sketch_describe(graph, model, &error) != 0) {
        require(error.message[0], "a refusal has no message");
        nn_model_release(model);
        return false;
    }
    run(graph, model, NN_DEVICE_REFERENCE, &reference);
    run(graph, model, NN_DEVICE_CPU, &tuned);
    if (reference.status == 0 && tuned.status == 0) compare(model, &reference, &tuned);
    for (uint32_t i = 0; reference.status == 0 && i < reference.count; i++)
        graph->operands[model->outputs.items[i]].tensor.shape = reference.outputs[i].shape;
    discard(&reference);
    discard(&tuned);
    nn_model_release(model);
    return reference.status == 0;
}

static void report_operations_never_run(void) {
    size_t count, missed = 0;
    const nn_definition *const *table = nn_operations(&count);
    for (size_t i = 0; i < count; i++) {
        if (has_run[i]) continue;
        fprintf(stderr, "fuzz_graph: %s never ran to its end\n", table[i]->name);
        missed++;
    }
    fprintf(stderr, "fuzz_graph: %zu of %zu operations ran to their end\n", count - missed, count);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc;
    (void)argv;
    nn_error error;
    require(nn_engine_create(&(nn_engine_options){.threads = 2}, &engine, &error) == 0,
            error.message);
    return atexit(report_operations_never_run);
}

/* Mostly adds or removes whole triples, since any other change of length garbles all that follows.
 */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    size = size / SKETCH_TRIPLE * SKETCH_TRIPLE;
    size_t at = rand_r(&seed) % (size / SKETCH_TRIPLE + 1) * SKETCH_TRIPLE;
    int kind = rand_r(&seed) % 8;
    if (kind < 4 && size + SKETCH_TRIPLE <= most) {
        if (size && !at) at = size;
        memmove(data + at + SKETCH_TRIPLE, data + at, size - at);
        for (int i = 0; i < SKETCH_TRIPLE; i++) data[at + i] = rand_r(&seed) >> 8;
        return size + SKETCH_TRIPLE;
    }
    if (at == size) return LLVMFuzzerMutate(data, size, most);
    if (kind == 4) {
        memmove(data + at, data + at + SKETCH_TRIPLE, size - at - SKETCH_TRIPLE);
        return size - SKETCH_TRIPLE;
    }
    data[at + 1 + (kind > 5)] = rand_r(&seed) >> 8;
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static sketch graph;
    sketch_decode(&graph, data, size);
    if (run_on_both(&graph)) {
        for (uint32_t i = 0; i < graph.operation_count; i++) {
            const sketch_operation *operation = &graph.operations[i];
            has_run[operation->table_index] = true;
            successes[operation->table_index][operation->row_index % MOST_ROWS] = 1;
        }
        graph.hides_temporaries = true;
        run_on_both(&graph);
    }
    sketch_clear(&graph);
    return 0;
}
