/* Derives invalid models from a valid case, each by one change to its main graph. */
#include "harness_run.h"

enum { UNKNOWN_CODE = 9999, MOST_OPERATIONS_TRIED = 4 };

/* A copy of a case, with room for one more operand and operation. */
typedef struct Mutant {
    TestCase test;
    Graph *graph;
    Operand *operands;
    Operation *operations;
    size_t mark;
} Mutant;

static void *copy_with_room(const void *items, size_t count, size_t size) {
    void *copy = borrow(count + 1, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

static Mutant mutant_of(const TestCase *test) {
    Mutant mutant = {*test, .mark = mark_deferred()};
    Graph *graph = copy_with_room(test->graphs.items, test->graphs.count, sizeof(Graph));
    mutant.test.graphs.items = mutant.graph = graph;
    graph->operands.items = mutant.operands =
        copy_with_room(graph->operands.items, graph->operands.count, sizeof(Operand));
    graph->operations.items = mutant.operations =
        copy_with_room(graph->operations.items, graph->operations.count, sizeof(Operation));
    return mutant;
}

/* `position` may be one past the end. */
static void replace(Indexes *list, uint32_t position, uint32_t value) {
    uint32_t *items = copy_with_room(list->items, list->count, sizeof *items);
    items[position] = value;
    *list = (Indexes){items, list->count + (position == list->count)};
}

static uint32_t last_of(Indexes list) {
    return list.items[list.count - 1];
}

static uint32_t add_temporary(Mutant *mutant, Operand operand) {
    operand.lifetime = TEMPORARY_VARIABLE;
    operand.length = 0;
    mutant->operands[mutant->graph->operands.count] = operand;
    return mutant->graph->operands.count++;
}

static void describe_only(const void *test) {
    describe_model(test, AS_WRITTEN);
    fail("it was accepted");
}

/* For a call whose own arguments are wrong, and which must therefore be the one to fail. */
static void refuse_at(const char *function, Mutant *mutant) {
    Outcome outcome;
    attempt(describe_only, &mutant->test, &outcome);
    if (!outcome.function || strcmp(outcome.function, function) != 0)
        fail("%s did not return BAD_DATA, and %s", function, outcome.text);
    expect_code(CODE(BAD_DATA), function, "...", outcome.code);
    release_since(mutant->mark);
}

static void refuse_operation(Mutant *mutant) {
    refuse_at("ANeuralNetworksModel_addOperation", mutant);
}

static void refuse_lists(Mutant *mutant) {
    refuse_at("ANeuralNetworksModel_identifyInputsAndOutputs", mutant);
}

static void finish_only(const void *test) {
    MUST(Model_finish, describe_model(test, AS_WRITTEN));
    fail("ANeuralNetworksModel_finish accepted it");
}

/* For a graph that is wrong as a whole, which any call up to the last may notice. */
static void refuse_graph(Mutant *mutant) {
    Outcome outcome;
    attempt(finish_only, &mutant->test, &outcome);
    if (!outcome.function) fail("%s", outcome.text);
    expect_code(CODE(BAD_DATA), outcome.function, "...", outcome.code);
    release_since(mutant->mark);
}

static int level_of_type(int32_t type) {
    if (type <= ANEURALNETWORKS_TENSOR_QUANT8_ASYMM) return 1;
    return type < ANEURALNETWORKS_TENSOR_QUANT8_ASYMM_SIGNED ? 3 : 4;
}

static Operand retyped(const Operand *like, int32_t type) {
    static const uint32_t one = 1;
    Operand operand = {like->name, type};
    if (is_tensor(type))
        operand.dimensions = like->dimensions.count ? like->dimensions : (Indexes){&one, 1};
    bool is_quantized = type == ANEURALNETWORKS_TENSOR_QUANT8_ASYMM ||
                        type == ANEURALNETWORKS_TENSOR_QUANT16_SYMM ||
                        type >= ANEURALNETWORKS_TENSOR_QUANT16_ASYMM;
    if (is_quantized) operand.scale = like->scale > 0 ? like->scale : 1;
    return operand;
}

static void try_types(const TestCase *test, uint32_t number) {
    const Operation *original = &test->graphs.items->operations.items[number];
    for (uint32_t i = 0; i < original->wrongTypes.count; i++) {
        bool is_input = i < original->inputs.count;
        uint32_t position = is_input ? i : i - original->inputs.count;
        for (int32_t type = 0; type < ANEURALNETWORKS_MODEL; type++) {
            if (!(original->wrongTypes.items[i] >> type & 1) ||
                level_of_type(type) > feature_level())
                continue;
            during("%s with the type %d for %s %u", original->name, type,
                   is_input ? "input" : "output", position);
            Mutant mutant = mutant_of(test);
            Operation *operation = &mutant.operations[number];
            Indexes *list = is_input ? &operation->inputs : &operation->outputs;
            Operand wrong = retyped(&mutant.operands[list->items[position]], type);
            replace(list, position, add_temporary(&mutant, wrong));
            refuse_operation(&mutant);
        }
    }
}

static void try_count(const TestCase *test, uint32_t number, bool of_inputs, uint32_t count) {
    Mutant mutant = mutant_of(test);
    Operation *operation = &mutant.operations[number];
    Indexes *list = of_inputs ? &operation->inputs : &operation->outputs;
    during("%s with %u %s", operation->name, count, of_inputs ? "inputs" : "outputs");
    if (count > list->count)
        replace(list, list->count, add_temporary(&mutant, mutant.operands[last_of(*list)]));
    list->count = count;
    refuse_operation(&mutant);
}

static void try_operation(const TestCase *test, uint32_t number) {
    const Graph *graph = test->graphs.items;
    const Operation *original = &graph->operations.items[number];
    if (original->isVendors) return; /* Its rules are the vendor's. */
    during("an unknown code in place of %s", original->name);
    Mutant mutant = mutant_of(test);
    mutant.operations[number].type = UNKNOWN_CODE;
    refuse_operation(&mutant);
    if (original->inputs.count) {
        during("%s with an input that is no operand", original->name);
        mutant = mutant_of(test);
        replace(&mutant.operations[number].inputs, original->inputs.count - 1,
                graph->operands.count);
        refuse_operation(&mutant);
    }
    during("%s with an output that is no operand", original->name);
    mutant = mutant_of(test);
    replace(&mutant.operations[number].outputs, 0, graph->operands.count);
    refuse_operation(&mutant);
    if (feature_level() < 2) return; /* The first level left signatures to the drivers. */
    FOR_EACH (count, original->wrongInputCounts) try_count(test, number, true, *count);
    FOR_EACH (count, original->wrongOutputCounts) try_count(test, number, false, *count);
    try_types(test, number);
}

static void try_lists(const TestCase *test) {
    const Graph *graph = test->graphs.items;
    during("a model output that is no operand");
    Mutant mutant = mutant_of(test);
    replace(&mutant.graph->outputs, graph->outputs.count, graph->operands.count);
    refuse_lists(&mutant);
    during("a model input that is no operand");
    mutant = mutant_of(test);
    replace(&mutant.graph->inputs, graph->inputs.count, graph->operands.count);
    refuse_lists(&mutant);
    during("a model output that is listed twice");
    mutant = mutant_of(test);
    replace(&mutant.graph->outputs, graph->outputs.count, graph->outputs.items[0]);
    refuse_lists(&mutant);
    if (!graph->inputs.count) return;
    during("a model input that is listed twice");
    mutant = mutant_of(test);
    replace(&mutant.graph->inputs, graph->inputs.count, graph->inputs.items[0]);
    refuse_lists(&mutant);
    during("a model output that is also an input");
    mutant = mutant_of(test);
    replace(&mutant.graph->inputs, graph->inputs.count, graph->outputs.items[0]);
    refuse_lists(&mutant);
}

static void try_operands(const TestCase *test) {
    const Graph *graph = test->graphs.items;
    for (uint32_t i = 0; i < graph->operands.count; i++) {
        const Operand *operand = &graph->operands.items[i];
        if (!operand->channels || operand->hasExtendedChannels) continue;
        during("operand %s without its channels' scales", operand->name);
        Mutant mutant = mutant_of(test);
        mutant.operands[i].channels = NULL;
        refuse_graph(&mutant);
        break;
    }
    for (uint32_t i = 0; i < graph->operands.count; i++) {
        if (!graph->operands.items[i].length) continue;
        during("the constant %s as a model input", graph->operands.items[i].name);
        Mutant mutant = mutant_of(test);
        replace(&mutant.graph->inputs, graph->inputs.count, i);
        refuse_graph(&mutant);
        break;
    }
}

static void try_wiring(const TestCase *test) {
    const Graph *graph = test->graphs.items;
    uint32_t last = graph->operations.count - 1;
    const Operation *operation = &graph->operations.items[last];
    during("two operations that write the same operand");
    Mutant mutant = mutant_of(test);
    mutant.operations[mutant.graph->operations.count++] = *operation;
    refuse_graph(&mutant);
    during("a model output that nothing writes");
    mutant = mutant_of(test);
    replace(&mutant.graph->outputs, graph->outputs.count,
            add_temporary(&mutant, *output_operand(test, 0)));
    refuse_graph(&mutant);
    during("a model with no output");
    mutant = mutant_of(test);
    mutant.graph->outputs.count = 0;
    refuse_graph(&mutant);
    if (!operation->inputs.count) return;
    during("%s reading an operand that nothing writes", operation->name);
    mutant = mutant_of(test);
    replace(&mutant.operations[last].inputs, 0,
            add_temporary(&mutant, mutant.operands[operation->inputs.items[0]]));
    refuse_graph(&mutant);
    during("%s reading its own output", operation->name);
    mutant = mutant_of(test);
    replace(&mutant.operations[last].inputs, 0, operation->outputs.items[0]);
    refuse_graph(&mutant);
}

static void run_with_a_longer_output(const void *test) {
    Trial trial = compiled_trial(test, AS_WRITTEN);
    Buffers buffers = plan_buffers(test);
    buffers.outputs[0].length *= 2;
    place_buffers(&buffers, OWN_MEMORY);
    compute(bound_execution(trial, buffers));
    fail("it ran, though output 0 was declared twice too long");
}

/* A device that calls such a model unsupported has refused it too. */
static void expect_misfit(const void *test) {
    expect_refusal(run_with_a_longer_output, test);
}

static void try_output_shape(const TestCase *test) {
    Indexes shape = output_operand(test, 0)->dimensions;
    if (!shape.count || !has_fixed_outputs(test) || test->checks[0].isIgnored ||
        output_operand(test, 0)->channels)
        return;
    during("an output of the wrong shape");
    Mutant mutant = mutant_of(test);
    replace(&mutant.operands[mutant.graph->outputs.items[0]].dimensions, shape.count - 1,
            2 * last_of(shape));
    Outcome outcome;
    attempt(expect_misfit, &mutant.test, &outcome);
    if (outcome.verdict == FAILED) fail("%s", outcome.text);
}

void try_invalid_graphs(const TestCase *test) {
    supported_model(test, AS_WRITTEN);
    uint32_t count = test->graphs.items->operations.count;
    if (!count) inapplicable();
    for (uint32_t i = 0; i < count && i < MOST_OPERATIONS_TRIED; i++) try_operation(test, i);
    try_lists(test);
    if (feature_level() < 3) return; /* Earlier levels left the graph to the drivers. */
    try_operands(test);
    try_wiring(test);
    try_output_shape(test);
}
