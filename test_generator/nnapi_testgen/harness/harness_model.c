/* Describes a case's graphs to the library. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "harness_internal.h"

#pragma weak ANeuralNetworksModel_relaxComputationFloat32toFloat16
#pragma weak ANeuralNetworksModel_setOperandSymmPerChannelQuantParams
#pragma weak ANeuralNetworksModel_setOperandValueFromModel

enum { POOL_ALIGNMENT = 8 };

static size_t pooled_size(const Operand *operand) {
    if (operand->lifetime != CONSTANT_REFERENCE) return 0;
    return (operand->length + POOL_ALIGNMENT - 1) / POOL_ALIGNMENT * POOL_ALIGNMENT;
}

/* The pool holds every CONSTANT_REFERENCE value, graph after graph. */
static size_t pool_offset_of_graph(const TestCase *test, uint32_t number) {
    size_t offset = 0;
    for (const Graph *graph = test->graphs.items; graph < test->graphs.items + number; graph++)
        for (uint32_t i = 0; i < graph->operands.count; i++)
            offset += pooled_size(&graph->operands.items[i]);
    return offset;
}

static bool create_pool(const TestCase *test, Models *models, Failure *failure) {
    static const char padding[POOL_ALIGNMENT];
    size_t size = pool_offset_of_graph(test, test->graphs.count);
    if (!size) return true;
    models->pool = tmpfile();
    if (!models->pool) return fail(failure, "cannot make a temporary file: %s", strerror(errno));
    for (uint32_t number = 0; number < test->graphs.count; number++) {
        const Graph *graph = &test->graphs.items[number];
        for (uint32_t i = 0; i < graph->operands.count; i++) {
            const Operand *operand = &graph->operands.items[i];
            if (!pooled_size(operand)) continue;
            fwrite(operand->value, 1, operand->length, models->pool);
            fwrite(padding, 1, pooled_size(operand) - operand->length, models->pool);
        }
    }
    if (fflush(models->pool) || ferror(models->pool))
        return fail(failure, "cannot write a temporary file: %s", strerror(errno));
    return CALL(failure, ANeuralNetworksMemory_createFromFd, size, PROT_READ, fileno(models->pool),
                0, &models->memory);
}

static bool add_operand(const TestCase *test, ANeuralNetworksModel *model, int32_t index,
                        const Operand *operand, bool hides_dimensions, Failure *failure) {
    uint32_t *unknown = allocate(operand->dimensions.count, sizeof *unknown);
    ANeuralNetworksOperandType type = {operand->type, operand->dimensions.count,
                                       operand->dimensions.items, operand->scale,
                                       operand->zeroPoint};
    if (hides_dimensions && type.dimensionCount) type.dimensions = unknown;
    bool ok = CALL(failure, ANeuralNetworksModel_addOperand, model, &type);
    free(unknown);
    if (!ok || !operand->channels) return ok;
    if (operand->hasExtendedChannels)
        return CALL(failure, test->extensions->setChannels, model, index, operand->channels,
                    operand->channelZeroPoints);
    return CALL_IF_PRESENT(failure, ANeuralNetworksModel_setOperandSymmPerChannelQuantParams, model,
                           index, operand->channels);
}

static bool set_value(const Models *models, ANeuralNetworksModel *model, int32_t index,
                      const Operand *operand, size_t pool_offset, Failure *failure) {
    if (pooled_size(operand))
        return CALL(failure, ANeuralNetworksModel_setOperandValueFromMemory, model, index,
                    models->memory, pool_offset, operand->length);
    switch (operand->lifetime) {
    case SUBGRAPH:
        return CALL_IF_PRESENT(failure, ANeuralNetworksModel_setOperandValueFromModel, model, index,
                               models->models[operand->graph]);
    case CONSTANT_COPY:
    case CONSTANT_REFERENCE:
    case NO_VALUE:
        return CALL(failure, ANeuralNetworksModel_setOperandValue, model, index, operand->value,
                    operand->length);
    default: return true;
    }
}

static bool describe(const TestCase *test, uint32_t number, Models *models, Failure *failure) {
    const Graph *graph = &test->graphs.items[number];
    ANeuralNetworksModel *model = models->models[number];
    size_t pool_offset = pool_offset_of_graph(test, number);
    for (uint32_t i = 0; i < graph->operands.count; i++) {
        const Operand *operand = &graph->operands.items[i];
        bool hide = test->hasDynamicOutputs && number == 0 && operand->lifetime == SUBGRAPH_OUTPUT;
        if (!add_operand(test, model, (int32_t)i, operand, hide, failure) ||
            !set_value(models, model, (int32_t)i, operand, pool_offset, failure))
            return false;
        pool_offset += pooled_size(operand);
    }
    for (uint32_t i = 0; i < graph->operations.count; i++) {
        const Operation *operation = &graph->operations.items[i];
        if (!CALL(failure, ANeuralNetworksModel_addOperation, model, operation->type,
                  operation->inputs.count, operation->inputs.items, operation->outputs.count,
                  operation->outputs.items))
            return false;
    }
    /* NNAPI refuses NULL even for an empty list. */
    const uint32_t none = 0, *inputs = graph->inputs.count ? graph->inputs.items : &none;
    return CALL(failure, ANeuralNetworksModel_identifyInputsAndOutputs, model, graph->inputs.count,
                inputs, graph->outputs.count, graph->outputs.items);
}

/* Builds the models that this one refers to first. */
static bool build(const TestCase *test, uint32_t number, Models *models, Failure *failure) {
    const Graph *graph = &test->graphs.items[number];
    for (uint32_t i = 0; i < graph->operands.count; i++) {
        const Operand *operand = &graph->operands.items[i];
        if (operand->lifetime == SUBGRAPH && !models->models[operand->graph] &&
            !build(test, operand->graph, models, failure))
            return false;
    }
    if (!CALL(failure, ANeuralNetworksModel_create, &models->models[number])) return false;
    ANeuralNetworksModel *model = models->models[number];
    if (test->allowsExtensions && !CALL(failure, test->extensions->allow, model)) return false;
    if (!describe(test, number, models, failure)) {
        models->main_was_refused = number == 0;
        return false;
    }
    if (number == 0 && test->isRelaxed &&
        !CALL_IF_PRESENT(failure, ANeuralNetworksModel_relaxComputationFloat32toFloat16, model,
                         true))
        return false;
    return CALL(failure, ANeuralNetworksModel_finish, model);
}

bool build_models(const TestCase *test, Models *models, Failure *failure) {
    *models = (Models){allocate(test->graphs.count, sizeof(ANeuralNetworksModel *))};
    if (test->extensions && !(test->extensions->allow && test->extensions->setChannels))
        return fail(failure, "the library lacks nnapid's extensions");
    return create_pool(test, models, failure) && build(test, 0, models, failure);
}

void release_models(const TestCase *test, Models *models) {
    for (uint32_t i = 0; i < test->graphs.count; i++) ANeuralNetworksModel_free(models->models[i]);
    free((void *)models->models);
    ANeuralNetworksMemory_free(models->memory);
    if (models->pool) fclose(models->pool);
}
