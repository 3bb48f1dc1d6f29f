#include "harness_model.h"

#include <sys/mman.h>

#include "harness_buffers.h"

/* NULL unless the library is nnapid. */
__attribute__((weak)) int nnapid_capabilities(char **json);
/* How Samsung ONE takes operations of its own. */
__attribute__((
    weak)) __typeof__(ANeuralNetworksModel_addOperation) ANeuralNetworksModel_addOperationEx;

enum { POOL_ALIGNMENT = 8, SCRIBBLE = 0x5A };

typedef struct Builder {
    const TestCase *test;
    Form form;
    ANeuralNetworksModel **models; /* One for each graph. */
    Pool pool;
    size_t pool_used;
} Builder;

static const Operation *latest_operation;

bool is_tensor(int32_t type) {
    return type != ANEURALNETWORKS_FLOAT32 && type != ANEURALNETWORKS_FLOAT16 &&
           type != ANEURALNETWORKS_INT32 && type != ANEURALNETWORKS_UINT32 &&
           type != ANEURALNETWORKS_BOOL && type != ANEURALNETWORKS_MODEL;
}

bool has_fixed_shape(const Operand *operand) {
    FOR_EACH (size, operand->dimensions)
        if (!*size) return false;
    return operand->dimensions.count || !is_tensor(operand->type);
}

ANeuralNetworksOperandType type_of(const Operand *operand) {
    return (ANeuralNetworksOperandType){operand->type, operand->dimensions.count,
                                        operand->dimensions.items, operand->scale,
                                        operand->zeroPoint};
}

const Operand *input_operand(const TestCase *test, uint32_t index) {
    return &test->graphs.items->operands.items[test->graphs.items->inputs.items[index]];
}

const Operand *output_operand(const TestCase *test, uint32_t index) {
    return &test->graphs.items->operands.items[test->graphs.items->outputs.items[index]];
}

bool hides_input_shape(const TestCase *test, uint32_t index, Form form) {
    const Operand *input = input_operand(test, index);
    return form == HIDDEN_INPUT_SHAPES && input->dimensions.count && has_fixed_shape(input) &&
           !input->channels && values_at(&test->inputs, index).count;
}

static bool hides_shape(const Builder *builder, uint32_t index) {
    const Graph *graph = builder->test->graphs.items;
    if (graph->operands.items[index].lifetime == SUBGRAPH_OUTPUT)
        return builder->test->hasDynamicOutputs || builder->form == HIDDEN_OUTPUT_SHAPES;
    for (uint32_t i = 0; builder->form == HIDDEN_INPUT_SHAPES && i < graph->inputs.count; i++)
        if (graph->inputs.items[i] == index)
            return hides_input_shape(builder->test, i, builder->form);
    return false;
}

static bool is_pooled(const Builder *builder, const Operand *operand) {
    return operand->length && (operand->lifetime == CONSTANT_REFERENCE ||
                               (builder->form == SHARED_CONSTANTS && is_tensor(operand->type)));
}

static size_t take_from_pool(Builder *builder, const Operand *operand) {
    size_t used = builder->pool_used;
    size_t offset = builder->form == SHARED_CONSTANTS
                        ? used | 1
                        : (used + POOL_ALIGNMENT - 1) / POOL_ALIGNMENT * POOL_ALIGNMENT;
    builder->pool_used = offset + operand->length;
    return offset;
}

static void create_pool(Builder *builder) {
    FOR_EACH (graph, builder->test->graphs)
        FOR_EACH (operand, graph->operands)
            if (is_pooled(builder, operand)) take_from_pool(builder, operand);
    /* The graphs are described in another order, which may take more padding. */
    size_t slack = (size_t)POOL_ALIGNMENT * (builder->test->graphs.count - 1);
    if (builder->pool_used) builder->pool = new_pool(builder->pool_used + slack, PROT_READ);
    builder->pool_used = 0;
}

/* The library must copy what small arguments point to, so each is spoiled after its call. */
static void *copy_of(const void *bytes, size_t size) {
    return size ? memcpy(borrow(size, 1), bytes, size) : NULL;
}

static void spoil(const void *copy, size_t size) {
    if (size) memset((void *)copy, SCRIBBLE, size);
}

/* An empty list still has an address, so that it is not taken for a missing one. */
static Indexes copy_of_indexes(Indexes indexes) {
    if (!indexes.count) return (Indexes){borrow(1, sizeof(uint32_t)), 0};
    return (Indexes){copy_of(indexes.items, indexes.count * sizeof(uint32_t)), indexes.count};
}

static void spoil_indexes(Indexes copy) {
    spoil(copy.items, copy.count * sizeof(uint32_t));
}

static void set_channels(const TestCase *test, ANeuralNetworksModel *model, int32_t index,
                         const Operand *operand) {
    ANeuralNetworksSymmPerChannelQuantParams channels = *operand->channels;
    channels.scales = copy_of(channels.scales, channels.scaleCount * sizeof(float));
    if (operand->hasExtendedChannels)
        expect_code(
            CODE(NO_ERROR), "nnapid_model_set_channel_quantization", NULL,
            test->extensions->setChannels(model, index, &channels, operand->channelZeroPoints));
    else
        MUST(Model_setOperandSymmPerChannelQuantParams, model, index, &channels);
    spoil(channels.scales, channels.scaleCount * sizeof(float));
}

static void add_operand(ANeuralNetworksModel *model, const Operand *operand, bool is_hidden) {
    Indexes dimensions = copy_of_indexes(operand->dimensions);
    if (is_hidden && dimensions.count)
        memset((void *)dimensions.items, 0, dimensions.count * sizeof(uint32_t));
    ANeuralNetworksOperandType type = type_of(operand);
    type.dimensions = dimensions.count ? dimensions.items : NULL;
    MUST(Model_addOperand, model, &type);
    spoil_indexes(dimensions);
}

static void set_value(Builder *builder, ANeuralNetworksModel *model, int32_t index,
                      const Operand *operand) {
    size_t length = operand->length;
    if (is_pooled(builder, operand)) {
        size_t offset = take_from_pool(builder, operand);
        memcpy(builder->pool.bytes + offset, operand->value, length);
        MUST(Model_setOperandValueFromMemory, model, index, builder->pool.memory, offset, length);
    } else if (operand->lifetime == SUBGRAPH) {
        MUST(Model_setOperandValueFromModel, model, index, builder->models[operand->graph]);
    } else if (length > ANEURALNETWORKS_MAX_SIZE_OF_IMMEDIATELY_COPIED_VALUES) {
        MUST(Model_setOperandValue, model, index, operand->value, length);
    } else if (operand->lifetime == CONSTANT_COPY || operand->lifetime == CONSTANT_REFERENCE ||
               operand->lifetime == NO_VALUE) {
        void *copy = copy_of(operand->value, length);
        MUST(Model_setOperandValue, model, index, copy, length);
        spoil(copy, length);
    }
}

static void add_operation(ANeuralNetworksModel *model, const Operation *operation) {
    Indexes in = copy_of_indexes(operation->inputs), out = copy_of_indexes(operation->outputs);
    latest_operation = operation;
    if (operation->isVendors && ANeuralNetworksModel_addOperationEx)
        MUST(Model_addOperationEx, model, operation->type, in.count, in.items, out.count,
             out.items);
    else
        MUST(Model_addOperation, model, operation->type, in.count, in.items, out.count, out.items);
    spoil_indexes(in);
    spoil_indexes(out);
}

static void identify(ANeuralNetworksModel *model, const Graph *graph) {
    Indexes in = copy_of_indexes(graph->inputs), out = copy_of_indexes(graph->outputs);
    MUST(Model_identifyInputsAndOutputs, model, in.count, in.items, out.count, out.items);
    spoil_indexes(in);
    spoil_indexes(out);
}

ANeuralNetworksModel *new_model(void) {
    ANeuralNetworksModel *model = NULL;
    MUST(Model_create, &model);
    OWN(Model, model);
    return model;
}

/* Finishes the models that this one refers to first. */
static ANeuralNetworksModel *describe(Builder *builder, uint32_t number) {
    const TestCase *test = builder->test;
    const Graph *graph = &test->graphs.items[number];
    FOR_EACH (operand, graph->operands)
        if (operand->lifetime == SUBGRAPH && !builder->models[operand->graph])
            MUST(Model_finish, describe(builder, operand->graph));
    ANeuralNetworksModel *model = builder->models[number] = new_model();
    if (test->allowsExtensions)
        expect_code(CODE(NO_ERROR), "nnapid_model_allow_extensions", NULL,
                    test->extensions->allow(model));
    for (uint32_t i = 0; i < graph->operands.count; i++) {
        const Operand *operand = &graph->operands.items[i];
        add_operand(model, operand, number == 0 && hides_shape(builder, i));
        if (operand->channels) set_channels(test, model, (int32_t)i, operand);
        set_value(builder, model, (int32_t)i, operand);
    }
    FOR_EACH (operation, graph->operations) add_operation(model, operation);
    identify(model, graph);
    if (number == 0 && test->isRelaxed) MUST(Model_relaxComputationFloat32toFloat16, model, true);
    return model;
}

ANeuralNetworksModel *describe_model(const TestCase *test, Form form) {
    const Extensions *extensions = test->extensions;
    if (extensions && !(extensions->allow && extensions->setChannels && extensions->setPrecision))
        skip("needs nnapid's extensions, which the library lacks");
    require_level(test->featureLevel);
    Builder builder = {test, form,
                       (ANeuralNetworksModel **)borrow(test->graphs.count, sizeof(void *))};
    create_pool(&builder);
    return describe(&builder, 0);
}

ANeuralNetworksModel *supported_model(const TestCase *test, Form form) {
    ANeuralNetworksModel *model = describe_model(test, form);
    MUST(Model_finish, model);
    require_support(model, test->graphs.items);
    return model;
}

static void only_describe(const void *test) {
    describe_model(test, AS_WRITTEN);
}

static bool has_operation(const TestCase *test, int32_t type) {
    FOR_EACH (graph, test->graphs)
        FOR_EACH (operation, graph->operations)
            if (operation->type == type) return true;
    return false;
}

static bool is_ever_accepted(int32_t type) {
    for (const Spec *spec = registered_specs(); spec; spec = spec->next) {
        for (const TestCase *test = spec->cases; test < spec->cases + spec->count; test++) {
            if (test->expectsFailure || !has_operation(test, type)) continue;
            Outcome outcome;
            attempt(only_describe, test, &outcome);
            if (outcome.verdict == PASSED) return true;
        }
    }
    return false;
}

/* A runtime outside Android may have no other way to say that it lacks an operation than to refuse
 * it in every form. nnapid has every one. */
bool shows_unknown_operation(const Outcome *refusal, const char **name) {
    if (nnapid_capabilities || refusal->code != ANEURALNETWORKS_BAD_DATA ||
        !strstr(refusal->function, "Model_addOperation"))
        return false;
    int32_t type = latest_operation->type;
    *name = latest_operation->name;
    static int32_t known_absent = -1; /* An operation's cases mostly come together. */
    if (type != known_absent && is_ever_accepted(type)) return false;
    known_absent = type;
    return true;
}
