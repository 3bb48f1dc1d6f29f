/* Spoils one argument at a time: of a valid case's operands, and of its execution's buffers. */
#include "harness_run.h"

#include <sys/mman.h>

enum { UNKNOWN_CODE = 9999, MOST_TRIED = 8 };

/* A new model each time, because NNAPI does not say that one is of use after a refusal. */
static void refuse_type(const Operand *operand, ANeuralNetworksOperandType type, const char *flaw) {
    during("operand %s with %s", operand->name, flaw);
    size_t mark = mark_deferred();
    ANeuralNetworksModel *model = new_model();
    EXPECT(BAD_DATA, Model_addOperand, model, &type);
    release_since(mark);
}

#define REFUSE_WITH(field, value, flaw)                                                            \
    do {                                                                                           \
        ANeuralNetworksOperandType type = type_of(operand);                                        \
        type.field = value;                                                                        \
        refuse_type(operand, type, flaw);                                                          \
    } while (0)

static void refuse_quantization(const Operand *operand, int32_t lowest, int32_t highest) {
    REFUSE_WITH(zeroPoint, lowest - 1, "a zero point below its range");
    REFUSE_WITH(zeroPoint, highest + 1, "a zero point above its range");
    REFUSE_WITH(scale, -1, "a negative scale");
    if (feature_level() >= 3) REFUSE_WITH(scale, 0, "a scale of 0");
}

static void try_types(const Operand *operand) {
    REFUSE_WITH(type, -1, "the type -1");
    REFUSE_WITH(type, UNKNOWN_CODE, "an unknown type");
    if (feature_level() < 2) return; /* The first level checked no more. */
    if (!is_tensor(operand->type) && operand->type != ANEURALNETWORKS_MODEL)
        refuse_type(operand, (ANeuralNetworksOperandType){operand->type, 1, (uint32_t[]){1}},
                    "dimensions, though it is a scalar");
    switch (operand->type) {
    case ANEURALNETWORKS_TENSOR_QUANT8_ASYMM: refuse_quantization(operand, 0, UINT8_MAX); break;
    case ANEURALNETWORKS_TENSOR_QUANT16_ASYMM: refuse_quantization(operand, 0, UINT16_MAX); break;
    case ANEURALNETWORKS_TENSOR_QUANT8_ASYMM_SIGNED:
        refuse_quantization(operand, INT8_MIN, INT8_MAX);
        break;
    case ANEURALNETWORKS_TENSOR_QUANT8_SYMM:
    case ANEURALNETWORKS_TENSOR_QUANT16_SYMM: refuse_quantization(operand, 0, 0); break;
    case ANEURALNETWORKS_FLOAT32:
    case ANEURALNETWORKS_INT32:
    case ANEURALNETWORKS_TENSOR_FLOAT32:
    case ANEURALNETWORKS_TENSOR_FLOAT16:
    case ANEURALNETWORKS_TENSOR_BOOL8:
    case ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL:
        REFUSE_WITH(scale, 1, "a scale that its type cannot have");
        REFUSE_WITH(zeroPoint, 1, "a zero point that its type cannot have");
        break;
    default: break;
    }
}

static ANeuralNetworksModel *model_of(const Operand *operand, const char *flaw) {
    during("operand %s with %s", operand->name, flaw);
    ANeuralNetworksModel *model = new_model();
    ANeuralNetworksOperandType type = type_of(operand);
    MUST(Model_addOperand, model, &type);
    return model;
}

static void refuse_channels(const Operand *operand, uint32_t axis, uint32_t count,
                            const float *scales, const char *flaw) {
    ANeuralNetworksModel *model = model_of(operand, flaw);
    ANeuralNetworksSymmPerChannelQuantParams channels = {axis, count, scales};
    EXPECT(BAD_DATA, Model_setOperandSymmPerChannelQuantParams, model, 0, &channels);
}

static void try_channels(const Operand *operand) {
    uint32_t axis = operand->channels->channelDim, count = operand->channels->scaleCount;
    float *scales = borrow(count + 1, sizeof *scales);
    for (uint32_t i = 0; i <= count; i++) scales[i] = 1;
    refuse_channels(operand, axis, count + 1, scales, "a scale too many");
    if (count > 1) refuse_channels(operand, axis, count - 1, scales, "a scale too few");
    refuse_channels(operand, operand->dimensions.count, count, scales, "channels past its rank");
    scales[count - 1] = 0;
    refuse_channels(operand, axis, count, scales, "a channel's scale of 0");
    scales[count - 1] = -1;
    refuse_channels(operand, axis, count, scales, "a channel's negative scale");
}

static void refuse_length(const Operand *operand, Pool pool, size_t length, const char *flaw) {
    ANeuralNetworksModel *model = model_of(operand, flaw);
    EXPECT(BAD_DATA, Model_setOperandValue, model, 0, pool.bytes, length);
    model = model_of(operand, flaw);
    EXPECT(BAD_DATA, Model_setOperandValueFromMemory, model, 0, pool.memory, 0, length);
}

static void try_value(const Operand *operand, Pool pool, size_t pool_size) {
    size_t length = operand->length, offset = pool_size - length + 1;
    refuse_length(operand, pool, length + 1, "a value a byte too long");
    refuse_length(operand, pool, 2 * length, "a value twice too long");
    if (length > 1) refuse_length(operand, pool, length - 1, "a value a byte too short");
    ANeuralNetworksModel *model = model_of(operand, "a value that ends past its memory");
    EXPECT(BAD_DATA, Model_setOperandValueFromMemory, model, 0, pool.memory, offset, length);
}

static bool is_first_of_its_kind(const Graph *graph, const Operand *operand) {
    for (const Operand *other = graph->operands.items; other < operand; other++)
        if (other->type == operand->type && !other->length == !operand->length) return false;
    return true;
}

void try_invalid_operands(const TestCase *test) {
    supported_model(test, AS_WRITTEN);
    const Graph *graph = test->graphs.items;
    size_t pool_size = 0;
    FOR_EACH (operand, graph->operands)
        if (2 * operand->length > pool_size) pool_size = 2 * operand->length;
    Pool pool = pool_size ? new_pool(pool_size, PROT_READ) : (Pool){NULL};
    FOR_EACH (operand, graph->operands) {
        if (!is_first_of_its_kind(graph, operand)) continue;
        try_types(operand);
        if (operand->channels && !operand->hasExtendedChannels) try_channels(operand);
        if (operand->length && has_fixed_shape(operand)) try_value(operand, pool, pool_size);
    }
}

typedef struct Port {
    Trial trial;
    bool is_output;
    int32_t index;
    Pool pool;
} Port;

static ANeuralNetworksExecution *execution_for(Port port, const char *flaw) {
    during("%s %d with %s", port.is_output ? "output" : "input", port.index, flaw);
    return new_execution(port.trial);
}

static void refuse_region(Port port, size_t offset, size_t length, const char *flaw) {
    ANeuralNetworksExecution *execution = execution_for(port, flaw);
    ANeuralNetworksMemory *memory = port.pool.memory;
    int32_t index = port.index;
    if (port.is_output)
        EXPECT(BAD_DATA, Execution_setOutputFromMemory, execution, index, NULL, memory, offset,
               length);
    else
        EXPECT(BAD_DATA, Execution_setInputFromMemory, execution, index, NULL, memory, offset,
               length);
}

static void refuse_buffer(Port port, size_t length, const char *flaw) {
    ANeuralNetworksExecution *execution = execution_for(port, flaw);
    void *buffer = port.pool.bytes;
    int32_t index = port.index;
    if (port.is_output)
        EXPECT(BAD_DATA, Execution_setOutput, execution, index, NULL, buffer, length);
    else
        EXPECT(BAD_DATA, Execution_setInput, execution, index, NULL, buffer, length);
    refuse_region(port, 0, length, flaw);
}

static void try_lengths(Port port, size_t length, size_t pool_size) {
    refuse_buffer(port, length + 1, "a byte too many");
    refuse_buffer(port, 2 * length, "twice its length");
    if (length > 1) refuse_buffer(port, length - 1, "a byte too few");
    refuse_region(port, pool_size - length + 1, length, "an end past its memory's");
}

static void refuse_unset(Trial trial, Buffers buffers, uint32_t unset) {
    ANeuralNetworksExecution *execution = new_execution(trial);
    for (uint32_t i = 0; i < buffers.input_count; i++)
        if (i != unset) bind_input(trial, execution, buffers, i);
    for (uint32_t i = 0; i < buffers.output_count; i++)
        if (buffers.input_count + i != unset) bind_output(execution, buffers, i);
    compute_expecting(CODE(BAD_DATA), execution);
}

void try_invalid_buffers(const TestCase *test) {
    Trial trial = compiled_trial(test, AS_WRITTEN);
    Buffers buffers = new_buffers(test, OWN_MEMORY);
    uint32_t inputs = buffers.input_count, outputs = buffers.output_count;
    size_t pool_size = 1;
    for (uint32_t i = 0; i < inputs + outputs; i++)
        if (2 * buffers.inputs[i].length > pool_size) pool_size = 2 * buffers.inputs[i].length;
    Pool pool = new_pool(pool_size, PROT_READ | PROT_WRITE);
    for (uint32_t i = 0; i < inputs && i < MOST_TRIED; i++)
        if (buffers.inputs[i].length && has_fixed_shape(input_operand(test, i)))
            try_lengths((Port){trial, false, (int32_t)i, pool}, buffers.inputs[i].length,
                        pool_size);
    for (uint32_t i = 0; i < outputs && i < MOST_TRIED && has_fixed_outputs(test); i++)
        try_lengths((Port){trial, true, (int32_t)i, pool}, buffers.outputs[i].length, pool_size);
    size_t length = buffers.outputs[outputs - 1].length;
    refuse_buffer((Port){trial, true, (int32_t)outputs, pool}, length, "no such index");
    during("with the last output never set");
    refuse_unset(trial, buffers, inputs + outputs - 1);
    if (!inputs) return;
    length = buffers.inputs[inputs - 1].length;
    if (length) refuse_buffer((Port){trial, false, (int32_t)inputs, pool}, length, "no such index");
    during("with the last input never set");
    refuse_unset(trial, buffers, inputs - 1);
}
